// Charts that give their values to a pointer, a finger or the arrow keys.

import { day, exact, least } from "./numbers.js";

/** How far along an axis a value lies, from 0 to 1. What is beyond it is at the edge. */
function along([, [low, high], log], value) {
  const scaled = log ? Math.log : Number;
  return Math.min(Math.max((scaled(value) - scaled(low)) / (scaled(high) - scaled(low)), 0), 1);
}

export function axesOf(canvas) {
  return JSON.parse(canvas.dataset.axes);
}

/** Puts an element at some values of a chart. */
export function place(element, axes, x, y) {
  element.style.left = `${100 * along(axes.x, x)}%`;
  element.style.top = `${100 * (1 - along(axes.y, y))}%`;
}

export function addTo(parent, tag, className = "", textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
}

/** The points of a line, or the one of a mark. */
function pointsOf(series, axes) {
  const [xs, ys, thresholds] = ["x", "y", "thresholds"].map((key) => series.dataset[key]?.split(" ").map(Number));
  return xs.map((x, index) => {
    const y = ys[index];
    return { series, x, y, threshold: thresholds?.[index], across: along(axes.x, x), up: along(axes.y, y) };
  });
}

function describe(readout, axes, point) {
  const facts = new Map([
    axes.dated ? ["Date", day(point.x)] : [axes.x[0], exact(point.x)],
    [axes.y[0], exact(point.y)],
  ]);
  if (point.threshold !== undefined) facts.set("Threshold", exact(point.threshold));
  readout.replaceChildren();
  addTo(readout, "bdi", "", point.series.dataset.name);
  for (const [label, value] of facts) addTo(addTo(readout, "p", "", `${label} `), "b", "", value);
}

/** Where a key leads from a point: along its line or from mark to mark, or to the nearest point of the next. */
function afterKey(key, point, lines) {
  const line = lines.findIndex((points) => points.includes(point));
  const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity }[key];
  const marks = () => lines.filter((points) => points.length === 1).flat().toSorted((a, b) => a.across - b.across);
  const path = lines[line].length > 1 ? lines[line] : marks();
  if (step) return path[Math.min(Math.max(path.indexOf(point) + step, 0), path.length - 1)];
  const turn = { ArrowUp: -1, ArrowDown: 1 }[key];
  const distance = (other) => 10 * Math.abs(other.across - point.across) + Math.abs(other.up - point.up);
  return turn && least(lines.at((line + turn) % lines.length), distance);
}

export function answerQuestions(canvas) {
  // The best model's line is painted last.
  const series = [...[...canvas.querySelectorAll("g[data-x]")].reverse(), ...canvas.querySelectorAll("svg[data-x]")];
  const axes = axesOf(canvas);
  const every = series.filter((each) => each.dataset.x).map((each) => pointsOf(each, axes));
  if (!every.length) return;
  const shown = () => every.filter(([point]) => !point.series.matches(".off"));
  const cursor = addTo(canvas, "i", "cursor");
  const readout = addTo(canvas, "div", "readout");
  let current;

  function show(point) {
    if (point === current) return;
    current = point;
    canvas.classList.toggle("answering", Boolean(point));
    if (!point) return readout.replaceChildren();
    describe(readout, axes, point);
    place(cursor, axes, point.x, point.y);
    cursor.style.color = point.series.getAttribute("color");
    // Above the point, where no finger covers it, and within the window.
    const box = canvas.getBoundingClientRect();
    const left = box.left + point.across * box.width - readout.offsetWidth / 2;
    const room = document.documentElement.clientWidth - readout.offsetWidth - 4;
    readout.style.left = `${Math.max(Math.min(left, room), 4) - box.left}px`;
    const top = (1 - point.up) * box.height;
    readout.style.top = `${box.top + top > readout.offsetHeight + 64 ? top - readout.offsetHeight - 14 : top + 14}px`;
  }

  function showNearest(event) {
    const box = canvas.getBoundingClientRect();
    // A mark wins over the line that it lies on.
    const distance = ({ across, up, series }) =>
      Math.hypot(box.left + across * box.width - event.clientX, box.bottom - up * box.height - event.clientY) -
      (series.matches("svg") ? 2 : 0);
    if (shown().length) show(least(shown().flat(), distance));
  }

  function start() {
    const [points] = shown();
    return points?.[Math.floor(points.length / 2)];
  }

  function onKey(event) {
    if (event.key === "Escape") return show(undefined);
    const from = current && !current.series.matches(".off") ? current : start();
    const next = from && !event.altKey && afterKey(event.key, from, shown());
    if (!next) return;
    event.preventDefault();
    show(next);
  }

  canvas.tabIndex = 0;
  canvas.setAttribute("role", "application");
  canvas.setAttribute("aria-roledescription", "chart, read with the arrow keys");
  readout.setAttribute("role", "status");
  canvas.addEventListener("pointerdown", showNearest);
  canvas.addEventListener("pointermove", showNearest);
  // A finger leaves as soon as it lifts, so its answer stays until the next touch.
  canvas.addEventListener("pointerleave", (event) => event.pointerType === "touch" || show(undefined));
  document.addEventListener("pointerdown", (event) => canvas.contains(event.target) || show(undefined));
  canvas.addEventListener("focus", () => show(current ?? start()));
  canvas.addEventListener("blur", () => show(undefined));
  canvas.addEventListener("keydown", onKey);
}
