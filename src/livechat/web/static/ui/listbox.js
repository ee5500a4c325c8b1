import { randomId } from "../lib/text.js";
import { fill, h, isComposing, setAttribute } from "./dom.js";

/**
 * @typedef {object} Option
 * @property {string} value
 * @property {Node | string} picture
 * @property {string} label
 * @property {string} [note]
 */

/** Suggestions for a text field, which keeps the focus while the arrow keys move among them. */
export class Listbox {
  /** @type {Option[]} */
  #options = [];
  #index = 0;
  #input;
  #choose;

  /**
   * @param {string} label
   * @param {HTMLElement} input
   * @param {(option: Option) => unknown} choose
   */
  constructor(label, input, choose) {
    const id = randomId();
    this.element = h("div", { id, class: "listbox", role: "listbox", "aria-label": label });
    this.element.addEventListener("mousedown", (event) => event.preventDefault());
    this.#input = input;
    this.#choose = choose;
    input.setAttribute("aria-autocomplete", "list");
    input.setAttribute("aria-controls", id);
    this.show([]);
  }

  get active() {
    return this.#options.at(this.#index);
  }

  /** @param {Option[]} options */
  show(options) {
    // A late answer to the same query must not undo the arrow keys.
    const moved = this.#index > 0 ? this.active?.value : undefined;
    this.#options = options;
    this.element.hidden = !options.length;
    if (this.#input.role === "combobox") this.#input.ariaExpanded = String(options.length > 0);
    const rows = options.map((option, index) =>
      h(
        "div",
        { id: `${this.element.id}-${index}`, role: "option", onclick: () => this.#choose(option) },
        h("span", { class: "option-picture" }, option.picture),
        h("span", { class: "clipped" }, option.label),
        option.note && h("span", { class: "muted clipped" }, option.note),
      ),
    );
    fill(this.element, ...rows);
    this.#activate(
      Math.max(
        options.findIndex((option) => option.value === moved),
        0,
      ),
    );
  }

  /**
   * Returns whether the key was used.
   * @param {KeyboardEvent} event
   */
  handle(event) {
    if (!this.active || isComposing(event) || event.shiftKey) return false;
    const count = this.#options.length;
    if (event.key === "ArrowDown") this.#activate((this.#index + 1) % count);
    else if (event.key === "ArrowUp") this.#activate((this.#index + count - 1) % count);
    else if (event.key === "Enter") this.#choose(this.active);
    else return false;
    event.preventDefault();
    return true;
  }

  /** @param {number} index */
  #activate(index) {
    this.#index = index;
    const rows = [...this.element.children];
    rows.forEach((row, at) => (row.ariaSelected = String(at === index)));
    setAttribute(this.#input, "aria-activedescendant", rows[index]?.id);
  }
}
