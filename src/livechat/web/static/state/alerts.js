// Decides what deserves a sound and a notification: new mentions, and new direct messages.

import { leads } from "../net/tabs.js";
import { isDirect, membershipOf } from "./channels.js";
import { conversations, mentions } from "./live.js";
import { Signal } from "./signal.js";

/**
 * The latest news; only the leading tab is told. Of a direct message the stream gives no text.
 * @type {Signal<{ channel: string, message?: Message } | null>}
 */
export const news = new Signal(null);

/** Older mentions enter the list too, as newer ones are read or when marked unread. */
let newestMention = -1;
mentions.subscribe((unread) => {
  const before = newestMention;
  newestMention = Math.max(before, 0, ...(unread ?? []).map((message) => message.posted));
  const message = unread?.find(
    ({ posted, channel, imported }) => posted > before && !imported && !isDirect(channel),
  );
  if (message && before >= 0 && leads.value) news.value = { channel: message.channel, message };
});

/** @type {Map<string, number> | null} */
let counts = null;
conversations.subscribe((current) => {
  const before = counts;
  counts = new Map(current?.map(({ channel, unread }) => [channel, unread]));
  if (!before || !leads.value) return;
  for (const [channel, unread] of counts) {
    const grew = unread > (before.get(channel) ?? 0);
    if (grew && !membershipOf(channel)?.muted) news.value = { channel };
  }
});
