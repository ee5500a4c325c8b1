// The tab's one stream. However it ends, it is opened again, from the cursor of whatever the tab
// is showing.

import { Signal } from "../state/signal.js";
import { withQuery } from "./api.js";
import { readEvents } from "./events.js";
import { anyTabParked, holdsStream, tabId, tellTabs } from "./tabs.js";

const OFFLINE_AFTER_MS = 1400; // Long enough that the server's routine recycling never shows.
const FIRST_PAUSE_MS = 300;
const LONGEST_PAUSE_MS = 5000;
const FIRST_EVENT_MS = 15_000;

/**
 * @typedef {object} Feed What a stream's messages are for.
 * @property {string} name A channel, or `*`.
 * @property {number} cursor
 * @property {(page: MessagePage) => void} receive Applies a page, and moves the cursor.
 */

/** @type {Signal<"connecting" | "live" | "offline" | "parked">} */
export const connection = new Signal("connecting");
/** @type {Signal<Feed | null>} */
export const feed = new Signal(null);

/** @type {Map<string, ((data: any) => void)[]>} */
const listeners = new Map();
/** @type {{ ending: AbortController, channel?: string } | null} */
let source = null;
let failures = 0;
let retryTimer = 0;
let offlineTimer = 0;

/**
 * Hears an event of this stream and of every later one. Each comes once on every connection,
 * and then whenever it changes.
 * @param {string} name
 * @param {(data: any) => void} listener
 */
export function onEvent(name, listener) {
  listeners.set(name, [...(listeners.get(name) ?? []), listener]);
}

/** @param {string} name @param {unknown} data */
export function dispatch(name, data) {
  for (const listener of listeners.get(name) ?? []) listener(data);
}

/**
 * Points the stream at a feed, or with null at the personal events alone.
 * @param {Feed | null} next
 */
export function follow(next) {
  feed.value = next;
  if (next || !source || source.channel) reconnect();
}

export function reconnect() {
  disconnect();
  if (!holdsStream.value) {
    connection.value = "parked";
    return;
  }
  if (connection.value === "parked") connection.value = "connecting";
  const query = { channel: feed.value?.name, after: feed.value?.cursor, client: tabId };
  source = { ending: new AbortController(), channel: query.channel };
  const life = source.ending.signal;
  readEvents(withQuery("/events", query), receive, life).then(() => life.aborted || retryLater());
  retryTimer = setTimeout(retryLater, FIRST_EVENT_MS);
}

function disconnect() {
  source?.ending.abort();
  source = null;
  clearTimeout(retryTimer);
}

function retryLater() {
  disconnect();
  offlineTimer ||= setTimeout(() => {
    offlineTimer = 0;
    if (holdsStream.value) connection.value = "offline";
  }, OFFLINE_AFTER_MS);
  const pause = Math.min(FIRST_PAUSE_MS * 2 ** failures++, LONGEST_PAUSE_MS);
  retryTimer = setTimeout(reconnect, pause * (0.5 + Math.random() / 2));
}

/**
 * Only an event shows that the stream works: without its database the server still answers 200.
 * @param {string} name
 * @param {unknown} data
 */
function receive(name, data) {
  clearTimeout(offlineTimer);
  clearTimeout(retryTimer);
  failures = offlineTimer = 0;
  dispatch(name, data);
  if (source) connection.value = "live";
}

onEvent("messages", (/** @type {MessagePage} */ page) => {
  if (!feed.value) return;
  const { name, cursor } = feed.value;
  if (anyTabParked()) tellTabs("messages", { name, after: cursor, page });
  feed.value.receive(page);
});

holdsStream.subscribe(reconnect);
addEventListener("online", reconnect);
addEventListener("offline", () => {
  if (!holdsStream.value) return;
  connection.value = "offline";
  retryLater();
});
