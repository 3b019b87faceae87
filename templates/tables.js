// Tables that sort, and that say so when they are cut.

import { leadingNumber, typedNumber } from "./numbers.js";

const collator = new Intl.Collator("en", { numeric: true });

/** What each cell of a column sorts by: a number, with NaN for no value, or else its text. */
function sortKeys(cells) {
  if (cells.some((cell) => cell.dataset.order)) return cells.map((cell) => Number(cell.dataset.order));
  const texts = cells.map((cell) => (cell.querySelector("bdi") ?? cell).textContent);
  if (!cells[0].matches(".words")) return texts.map(leadingNumber);
  const numbers = texts.map(typedNumber);
  return numbers.some(Number.isNaN) ? texts : numbers;
}

/** Rows with no value come last either way. */
function sorted(rows, keys, sign) {
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  const places = [...rows.keys()];
  const known = places.filter((place) => !Number.isNaN(keys[place]));
  known.sort((a, b) => sign * compare(keys[a], keys[b]));
  return [...known, ...places.filter((place) => Number.isNaN(keys[place]))].map((place) => rows[place]);
}

/** A row that continues the one above needs its name once the two can part. */
function nameContinuedRows(rows) {
  rows.forEach((row, place) => {
    if (place && row.matches(".continued")) row.cells[0].replaceWith(rows[place - 1].cells[0].cloneNode(true));
  });
}

export function makeSortable(table) {
  const body = table.tBodies[0];
  // Rows that sum up the others stay above or below them.
  const rows = [...body.rows].filter((row) => !row.matches(".shaded, .summary"));
  const below = [...body.rows].slice(rows.at(-1).sectionRowIndex + 1);
  const headers = [...table.tHead.rows[0].cells];

  function sortBy(header, column) {
    if (!table.matches(".sorted")) nameContinuedRows(rows);
    const orders = header.matches(".words") ? ["ascending", "descending"] : ["descending", "ascending"];
    // A third press restores the report's own order.
    const order = orders[orders.indexOf(header.getAttribute("aria-sort")) + 1];
    headers.forEach((each) => each.removeAttribute("aria-sort"));
    if (order) header.setAttribute("aria-sort", order);
    table.classList.toggle("sorted", Boolean(order));
    const keys = sortKeys(rows.map((row) => row.cells[column]));
    body.append(...(order ? sorted(rows, keys, order === "ascending" ? 1 : -1) : rows), ...below);
  }

  let columns = 0;
  for (const header of headers) {
    const column = columns;
    columns += header.colSpan;
    const label = header.querySelector("p") ?? header;
    if (header.matches(".plot") || !label.textContent) continue;
    const button = document.createElement("button");
    button.append(...label.childNodes);
    button.addEventListener("click", () => sortBy(header, column));
    label.append(button);
  }
}

export function signWhenCut(scroller) {
  const sign = Object.assign(document.createElement("p"), { className: "cut-sign", hidden: true });
  scroller.before(sign);

  function update() {
    const hidden = scroller.scrollWidth - scroller.clientWidth;
    const more = scroller.scrollLeft < hidden - 1;
    sign.hidden = hidden <= 1;
    sign.textContent = more ? "Scroll for more columns ›" : "‹ Scroll back";
    scroller.classList.toggle("cut", more);
    scroller.classList.toggle("scrolled", scroller.scrollLeft > 0);
  }

  new ResizeObserver(update).observe(scroller);
  scroller.addEventListener("scroll", update);
}
