// Turns a group of tabs, which without a script is a row of titled sections, into a tab list with panels.

import { element } from "./site.js";

const buttons = new Map(); // by panel

function show(panel) {
  for (const each of panel.parentElement.querySelectorAll(":scope > .tab")) {
    buttons.get(each).setAttribute("aria-selected", each === panel);
    buttons.get(each).tabIndex = each === panel ? 0 : -1;
    // With this value, the browser's own search still finds the text.
    if (each === panel) each.removeAttribute("hidden");
    else each.setAttribute("hidden", "until-found");
  }
}

/** A reader who picks "Windows" in one group wants it in the others too. The button stays where it is on the screen. */
function choose(button) {
  const top = button.getBoundingClientRect().top;
  for (const [panel, other] of buttons) if (other.textContent === button.textContent) show(panel);
  show(document.getElementById(button.getAttribute("aria-controls")));
  scrollBy({ top: button.getBoundingClientRect().top - top, behavior: "instant" });
}

function moveByKey(event) {
  const all = [...event.currentTarget.children];
  const at = all.indexOf(event.target);
  const right = event.target.matches(":dir(rtl)") ? -1 : 1;
  const to = { ArrowRight: at + right, ArrowLeft: at - right, Home: 0, End: -1 }[event.key];
  if (to === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  const button = all.at(to % all.length);
  button.focus();
  choose(button);
}

function addButton(panel) {
  const id = `-tab:${buttons.size}`;
  panel.id ||= `${id}:panel`;
  const attributes = { id, type: "button", role: "tab", "aria-controls": panel.id };
  const button = element("button", attributes, panel.querySelector(".tab-title").textContent);
  button.addEventListener("click", () => choose(button));
  panel.addEventListener("beforematch", () => show(panel));
  panel.setAttribute("role", "tabpanel");
  panel.setAttribute("aria-labelledby", id);
  buttons.set(panel, button);
  return button;
}

export function enhanceTabs(group) {
  const panels = [...group.querySelectorAll(":scope > .tab:has(> .tab-title)")];
  const list = element("div", { role: "tablist" }, ...panels.map(addButton));
  list.addEventListener("keydown", moveByKey);
  group.prepend(list);
  show(panels.find((panel) => "selected" in panel.dataset) ?? panels[0]);
}
