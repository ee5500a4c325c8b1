import { openModal, placeNear } from "./dialog.js";
import { h } from "./dom.js";
import { icon, iconButton } from "./icons.js";

/** @typedef {[import("./icons.js").IconName, string, () => unknown]} MenuItem Icon, label, action. */
/** @typedef {(MenuItem | false)[]} MenuItems */

/** @param {HTMLElement} anchor @param {string} label @param {MenuItems} items */
export function openMenu(anchor, label, items) {
  const buttons = items
    .filter((item) => !!item)
    .map(([picture, text, action]) => {
      const onclick = () => {
        modal.close();
        return action();
      };
      return h("button", { type: "button", role: "menuitem", onclick }, icon(picture), text);
    });
  const menu = h("div", { role: "menu", "aria-label": label }, ...buttons);
  menu.addEventListener("keydown", (event) => {
    const at = buttons.findIndex((each) => each === document.activeElement);
    const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    buttons.at(next % buttons.length)?.focus();
  });
  const place = anchor.getBoundingClientRect();
  const modal = openModal(label, "floating menu", menu);
  placeNear(modal, place);
}

/** @param {string} label @param {() => MenuItems} items */
export const menuButton = (label, items) =>
  iconButton("more", label, (anchor) => openMenu(anchor, label, items()), {
    "aria-haspopup": "menu",
  });
