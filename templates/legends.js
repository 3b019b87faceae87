// Legends that switch a model on and off, throughout the page.

const MOST_UNFOLDED = 5;

function switchModel(number, on) {
  for (const part of document.querySelectorAll(`[data-model="${number}"], .bars .p${number}`)) {
    part.classList.toggle("off", !on);
  }
  for (const button of document.querySelectorAll(`[data-switch="${number}"] button`)) {
    button.setAttribute("aria-pressed", on);
  }
}

function makeSwitch(key) {
  const button = document.createElement("button");
  button.append(...key.childNodes);
  button.setAttribute("aria-pressed", !key.hidden);
  button.addEventListener("click", () => switchModel(key.dataset.switch, button.ariaPressed === "false"));
  key.append(button);
}

export function addSwitches(legend) {
  legend.querySelectorAll("[data-switch]").forEach(makeSwitch);
  const waiting = legend.querySelectorAll("[hidden]");
  const unfold = () => waiting.forEach((each) => (each.hidden = false));
  if (waiting.length <= MOST_UNFOLDED) return unfold();
  const more = Object.assign(document.createElement("button"), { className: "more" });
  more.textContent = `${legend.querySelectorAll("[data-switch][hidden]").length} more models`;
  more.addEventListener("click", () => {
    unfold();
    more.remove();
    waiting[0].querySelector("button").focus();
  });
  legend.append(more);
}
