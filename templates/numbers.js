// Numbers as the rest of the report writes them.

function withTrueMinus(text) {
  return text.replace(/^-/, "−");
}

/** The number that some text starts with, or NaN. */
export function leadingNumber(text) {
  return parseFloat(text.replaceAll(",", "").replace("−", "-").replace(/^\s*</, ""));
}

/** The number that the reader typed, or NaN. */
export function typedNumber(text) {
  const number = Number(text.replace("−", "-").trim() || NaN);
  return Number.isFinite(number) ? number : NaN;
}

/** In all its digits. */
export function exact(value) {
  return withTrueMinus(String(value));
}

/** In some decimals, or as many more as tell a share from none and from all. */
function share(value, whole, decimals) {
  const distance = Math.min(value, whole - value);
  const needed = distance > 0 ? -Math.floor(Math.log10(distance)) : 0;
  return value.toFixed(Math.min(Math.max(decimals, needed), 10));
}

export function rate(value) {
  return Number.isNaN(value) ? "—" : share(value, 1, 3);
}

export function percentage(value) {
  return `${share(100 * (value || 0), 100, 1)}%`;
}

/** A count, which weights can make fractional. */
export function tallied(count) {
  return count.toLocaleString("en", count >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

/** From the number of a day, where 1 January of the year 1 is 1. */
export function day(ordinal) {
  const date = new Date((Math.floor(ordinal) - 719163) * 86400000);
  return date.toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });
}

/** The item with the least of some measure, and the first of equals. */
export function least(items, measure) {
  return items.reduce((best, item) => (measure(item) < measure(best) ? item : best));
}
