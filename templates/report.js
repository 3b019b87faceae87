"use strict";

function makeSortable(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    const words = header.classList.contains("words");
    const numeric = !words || rows.every((row) => row.cells[column].dataset.order);
    const keyOf = (row) => (numeric ? Number(row.cells[column].dataset.order) : row.cells[column].textContent);
    // A third press restores the report's own order. Rows with no value always come last.
    button.addEventListener("click", () => {
      const orders = [null, ...(words ? ["ascending", "descending"] : ["descending", "ascending"]), null];
      const order = orders[orders.indexOf(header.getAttribute("aria-sort")) + 1];
      headers.forEach((each) => each.removeAttribute("aria-sort"));
      if (order) header.setAttribute("aria-sort", order);
      const sign = { ascending: 1, descending: -1, null: 0 }[order];
      const compare = (a, b) => (numeric ? a - b : a.localeCompare(b, undefined, { numeric: true }));
      const known = rows.filter((row) => !order || !Number.isNaN(keyOf(row)));
      known.sort((a, b) => sign && sign * compare(keyOf(a), keyOf(b)));
      body.append(...known, ...rows.filter((row) => !known.includes(row)));
    });
  });
}

function showCounts(matrix, [rule, tp, fp]) {
  const [positives, negatives] = JSON.parse(matrix.dataset.totals);
  const counts = [[tp, positives], [positives - tp, positives], [fp, negatives], [negatives - fp, negatives]];
  matrix.querySelectorAll("td:not(.words)").forEach((cell, place) => {
    const [count, total] = counts[place];
    const share = total ? Math.max(count, 0) / total : 0;
    const small = cell.querySelector("small");
    small.textContent = `${(100 * share).toFixed(share > 0 && share < 1 && Math.abs(share - 0.5) > 0.4 ? 1 : 0)}%`;
    cell.replaceChildren(Math.max(count, 0).toLocaleString("en", { maximumFractionDigits: 2 }), " ", small);
    cell.style.setProperty("--heat", 0.04 + 0.86 * share);
    cell.classList.toggle("dark", share > 0.6);
  });
  matrix.querySelector(".caption").textContent = rule;
}

function addSlider(matrices) {
  const control = document.querySelector("#slider").content.firstElementChild.cloneNode(true);
  const slider = control.querySelector("input");
  const stops = matrices.map((matrix) => JSON.parse(matrix.dataset.stops));
  const asReported = matrices.map((matrix) => matrix.cloneNode(true));
  slider.addEventListener("input", () => {
    matrices.forEach((matrix, model) => showCounts(matrix, stops[model][slider.value]));
    slider.setAttribute("aria-valuetext", stops[0][slider.value][0]);
  });
  control.querySelector("button").addEventListener("click", () => {
    matrices.forEach((matrix, model) => matrix.replaceChildren(...asReported[model].cloneNode(true).childNodes));
    slider.value = slider.defaultValue;
    slider.removeAttribute("aria-valuetext");
  });
  matrices[0].closest(".panels").before(control);
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
const matrices = [...document.querySelectorAll("[data-stops]")];
if (matrices.length) addSlider(matrices);

// In a notebook's frame, a plain link to a section would load the notebook's own address.
document.querySelectorAll("nav a").forEach((link) => {
  link.addEventListener("click", (event) => {
    if (location.protocol !== "about:") return;
    event.preventDefault();
    document.getElementById(link.hash.slice(1)).scrollIntoView();
  });
});
