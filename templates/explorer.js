// The threshold explorer: a dial for each model, which its rates, its rings and its confusion matrix follow.

import { addTo, axesOf, place } from "./charts.js";
import { exact, least, percentage, rate, tallied, typedNumber } from "./numbers.js";

function alike(one, other) {
  return one.tp === other.tp && one.fp === other.fp;
}

/** A model's counts at each stop, from the strictest. */
function stopsOf({ thresholds, tp, fp }) {
  return thresholds.map((threshold, at) => {
    return { threshold, tp: tp[at], fp: fp[at], fn: tp.at(-1) - tp[at], tn: fp.at(-1) - fp[at] };
  });
}

/** The counts at a threshold if the stops on both sides of it agree, and otherwise the nearest stop. */
function stopAt(stops, threshold, lower) {
  const reached = (stop) => (lower ? stop.threshold >= threshold : stop.threshold <= threshold);
  const looser = stops.find(reached) ?? stops.at(-1);
  const stricter = stops.findLast((stop) => !reached(stop)) ?? { tp: 0, fp: 0 };
  if (alike(looser, stricter)) return { ...looser, threshold };
  return least(stops, (stop) => Math.abs(stop.threshold - threshold));
}

function ratesAt(stop, beta, ofNegatives = false) {
  const [tp, fp, fn, tn] = ofNegatives ? [stop.tn, stop.fn, stop.fp, stop.tp] : [stop.tp, stop.fp, stop.fn, stop.tn];
  return {
    threshold: stop.threshold,
    precision: tp / (tp + fp),
    recall: tp / (tp + fn),
    fpr: fp / (fp + tn),
    fbeta: ((1 + beta ** 2) * tp) / (tp + fp + beta ** 2 * (tp + fn)),
    flagged: (tp + fp) / (tp + fp + fn + tn),
    count: tp + fp,
  };
}

/** A function that moves a model's ring on every chart that has its curve. */
function rings(model, beta) {
  const all = [...document.querySelectorAll(`.paths > [data-model="${model}"]`)].flatMap((line) => {
    const canvas = line.closest(".canvas");
    const axes = axesOf(canvas);
    if (!axes.rates) return [];
    const ring = addTo(canvas, "i", line.matches(".off") ? "ring off" : "ring");
    ring.dataset.model = model;
    ring.style.color = line.getAttribute("color");
    return { ring, axes, beside: Boolean(canvas.closest("section").querySelector("#explorer")) };
  });
  return (stop, moved) => {
    for (const { ring, axes, beside } of all) {
      const rates = ratesAt(stop, beta, axes.ofNegatives);
      const [x, y] = axes.rates.map((name) => rates[name]);
      ring.hidden = Number.isNaN(y) || !(moved || beside);
      place(ring, axes, x, y);
    }
  };
}

/** A function that fills in a model's confusion matrix, or with no stop restores it. */
function matrix(model) {
  const block = document.querySelector(`[data-follows="${model}"]`);
  if (!block) return () => {};
  const parts = () => [block.querySelector("tbody"), block.querySelector(".caption")];
  const asReported = parts().map((part) => part.cloneNode(true));
  return (stop, rule) => {
    parts().forEach((part, at) => part.replaceWith(asReported[at].cloneNode(true)));
    if (!stop) return;
    const { tp, fn, fp, tn } = stop;
    const counts = [[tp, fn], [fn, tp], [fp, tn], [tn, fp]];
    block.querySelectorAll("td:not(.words)").forEach((cell, at) => {
      const [count, rest] = counts[at];
      const share = count / (count + rest);
      cell.replaceChildren(tallied(count), " ");
      addTo(cell, "small", "", percentage(share));
      cell.style.setProperty("--heat", 0.04 + 0.86 * share);
      cell.classList.toggle("dark", share > 0.6);
    });
    block.querySelector(".caption").textContent = `By ${rule}, as set in the explorer.`;
  };
}

/** Wires up a slider and a box. It gives a function that shows a threshold in them, and a note below. */
function inputs(row, thresholds, choose) {
  const [slider, box] = row.querySelectorAll("input");
  const note = row.querySelector(".rule");
  const ascending = thresholds.toSorted((a, b) => a - b);
  slider.max = ascending.length - 1;
  slider.addEventListener("input", () => choose(ascending[slider.value]));
  box.addEventListener("change", () => {
    const typed = typedNumber(box.value);
    if (!Number.isNaN(typed)) return choose(typed);
    box.setAttribute("aria-invalid", true);
    note.textContent = `That is not a number, such as 0.25. Nothing has changed. ${note.dataset.said}`;
  });
  return (threshold, said, slideTo = threshold) => {
    box.value = threshold ?? "";
    box.removeAttribute("aria-invalid");
    slider.value = ascending.indexOf(least(ascending, (each) => Math.abs(each - slideTo)));
    slider.setAttribute("aria-valuetext", box.value || "Each model’s own");
    note.textContent = note.dataset.said = said;
  };
}

function makeDial(row, beta, onChoice) {
  const { start, standing, lower, ...counts } = JSON.parse(row.dataset.stops);
  const stops = stopsOf(counts);
  const first = stopAt(stops, start, lower);
  // Each step of the slider changes the counts, and one of them is the start.
  const steps = stops.filter((stop, at) => !at || !alike(stop, stops[at - 1]))
    .map((stop) => (alike(stop, first) ? first : stop));
  const [moveRings, fillMatrix] = [rings(row.dataset.model, beta), matrix(row.dataset.model)];
  const showInputs = inputs(row, steps.map((step) => step.threshold), (threshold) => {
    set(threshold);
    onChoice();
  });
  const dial = { set, start, threshold: start };

  function set(wanted) {
    const stop = stopAt(stops, wanted, lower);
    const moved = stop.threshold !== start;
    const rule = `a score of at ${lower ? "most" : "least"} ${exact(stop.threshold)}`;
    const snapped = stop.threshold === wanted ? "" : ` That is the nearest stop to ${exact(wanted)}.`;
    const said = `Flags ${rule}${moved ? "" : `, ${standing}`}.${snapped}`;
    showInputs(stop.threshold, said, steps.find((step) => alike(step, stop)).threshold);
    const rates = ratesAt(stop, beta);
    for (const cell of row.querySelectorAll("[data-rate]")) {
      cell.textContent = (cell.dataset.rate === "count" ? tallied : rate)(rates[cell.dataset.rate]);
    }
    moveRings(stop, moved);
    fillMatrix(moved && stop, rule);
    dial.threshold = stop.threshold;
  }

  // A model that starts switched off has its curves switched off.
  row.classList.toggle("off", Boolean(document.querySelector(`.ring.off[data-model="${row.dataset.model}"]`)));
  return dial;
}

export function addExplorer(template) {
  const explorer = template.content.firstElementChild;
  template.replaceWith(explorer);
  const beta = Number(explorer.dataset.beta);
  const dials = [...explorer.querySelectorAll("[data-stops]")].map((row) => makeDial(row, beta, showShared));
  const shared = explorer.querySelector(".shared");
  const showInputs = shared && inputs(shared, JSON.parse(shared.dataset.thresholds), (wanted) => setAll(() => wanted));

  function showShared() {
    const [{ threshold }] = dials;
    const same = dials.every((dial) => dial.threshold === threshold);
    showInputs?.(same ? threshold : undefined, same ? "" : "Each model is at its own threshold.", threshold);
  }

  function setAll(thresholdOf) {
    dials.forEach((dial) => dial.set(thresholdOf(dial)));
    showShared();
  }

  const reset = () => setAll((dial) => dial.start);
  explorer.querySelector("h3 button").addEventListener("click", reset);
  reset();
  const link = Object.assign(document.createElement("a"), { href: "#explorer", textContent: "Threshold explorer" });
  document.querySelector(`nav a[href="#${explorer.closest("section").id}"]`)?.after(link);
}
