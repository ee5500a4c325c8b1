// Choices that belong to this browser rather than to the account.

import { Shelf } from "../lib/storage.js";
import { Signal } from "./signal.js";

const shelf = new Shelf("preferences");

/** @template T @param {string} name @param {T} initial @returns {Signal<T>} */
export function preference(name, initial) {
  const signal = new Signal(shelf.get(name) ?? initial);
  signal.subscribe((value) => shelf.set(name, value));
  shelf.onChange((key, value) => key === name && (signal.value = value ?? initial));
  return signal;
}

export const theme = preference("theme", "system");
export const playsSound = preference("sound", true);
export const showsNotifications = preference("notifications", true);
