// Over HTTP/1.1 a browser has six connections to a host, so a stream in every tab would freeze
// them all. The tabs therefore tell each other when they were last used, and each works out the
// same order: the first few hold a stream, the rest park. Web Locks would be simpler, but plain
// HTTP has none.

import { randomId } from "../lib/text.js";
import { Signal } from "../state/signal.js";

const STREAMS = 3;
const HEARTBEAT_MS = 30_000;
const PRESUMED_CRASHED_MS = 150_000; // A hidden tab's timers may run only once a minute.

/** @typedef {{ id: string, usedAt: number, visible: boolean, pins: number }} Tab */

/** Names this tab to the server (`/events?client=`) and to the other tabs. */
export const tabId = randomId();
export const holdsStream = new Signal(true);
/** The tab used last speaks for all of them: it alone notifies. */
export const leads = new Signal(true);
/** When someone last touched this tab. */
export const lastUsed = new Signal(document.hidden ? 0 : Date.now());

const bus = new BroadcastChannel("livechat/tabs");
/** @type {Map<string, Tab & { heardAt: number }>} */
const others = new Map();
let pins = 0;

/** @param {string} topic @param {unknown} [data] */
export const tellTabs = (topic, data) => bus.postMessage({ topic, data });

/** @param {string} topic @param {(data: any) => void} listener */
export function hearTabs(topic, listener) {
  bus.addEventListener("message", ({ data }) => data.topic === topic && listener(data.data));
}

export const anyTabParked = () => others.size >= STREAMS;

/** Keeps this tab from parking until the returned function is called. */
export function keepStream() {
  pins += 1;
  announce();
  return () => {
    pins -= 1;
    announce();
  };
}

/** @returns {Tab} */
const thisTab = () => ({ id: tabId, usedAt: lastUsed.value, visible: !document.hidden, pins });

function takePlace() {
  const self = thisTab();
  const order = [self, ...others.values()].sort(
    (a, b) => +b.visible - +a.visible || b.usedAt - a.usedAt || (a.id < b.id ? -1 : 1),
  );
  const holders = order.toSorted((a, b) => b.pins - a.pins).slice(0, STREAMS);
  holdsStream.value = holders.includes(self);
  leads.value = order.find((tab) => holders.includes(tab)) === self;
}

function announce() {
  tellTabs("here", thisTab());
  takePlace();
}

function arrive() {
  others.clear();
  tellTabs("arrived");
  announce();
}

function depart() {
  tellTabs("gone", tabId);
  holdsStream.value = leads.value = false;
}

function use() {
  lastUsed.value = Date.now();
  if (!leads.value) announce();
}

hearTabs("arrived", announce);
hearTabs("here", (/** @type {Tab} */ tab) => {
  others.set(tab.id, { ...tab, heardAt: Date.now() });
  takePlace();
});
hearTabs("gone", (id) => {
  others.delete(id);
  takePlace();
});

setInterval(() => {
  for (const tab of others.values()) {
    if (Date.now() - tab.heardAt > PRESUMED_CRASHED_MS) others.delete(tab.id);
  }
  announce();
}, HEARTBEAT_MS);

for (const type of ["focus", "pointerdown", "pointermove", "keydown", "input", "wheel"]) {
  addEventListener(type, use, { capture: true, passive: true });
}
// Closing a tab hides it as well, in either order, and a hidden tab announces itself.
let closed = false;
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) lastUsed.value = Date.now();
  if (!closed) announce();
});
addEventListener("pagehide", () => {
  closed = true;
  depart();
});
addEventListener("pageshow", ({ persisted }) => {
  closed = false;
  if (persisted) arrive();
});
document.addEventListener("freeze", depart);
document.addEventListener("resume", arrive);

arrive();
