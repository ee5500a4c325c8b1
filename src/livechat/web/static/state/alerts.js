// Decides which messages deserve a sound and a notification: new mentions, and new direct messages.

import { api, ignoreRefusal } from "../net/api.js";
import { leads } from "../net/tabs.js";
import { isDirect, membershipOf } from "./channels.js";
import { conversations, mentions } from "./live.js";
import { me } from "./session.js";
import { Signal } from "./signal.js";

/** The latest such message. Only the leading tab is told. @type {Signal<Message | null>} */
export const alert = new Signal(null);

/** Ids that have been unread before: marking one unread again is no news. @type {Set<number>} */
const heard = new Set();

/** @param {Message[]} messages Newest first. */
function raise(messages, quietly = false) {
  const news = messages.find(
    ({ id, imported, author }) => !heard.has(id) && !imported && author !== me.value.username,
  );
  for (const { id } of messages) heard.add(id);
  if (news && !quietly && leads.value) alert.value = news;
}

let firstMentions = true;
mentions.subscribe((unread) => {
  // An old mention comes into the list when newer ones are read, but never at its head.
  const inChannels = (unread ?? []).filter((message) => !isDirect(message.channel));
  raise(inChannels, firstMentions || (inChannels.length > 0 && heard.has(inChannels[0].id)));
  firstMentions = false;
});

/** @type {Map<string, number> | null} */
let counts = null;
conversations.subscribe((current) => {
  const before = counts;
  counts = new Map(current?.map(({ channel, unread }) => [channel, unread]));
  if (!before || !leads.value) return;
  for (const [channel, unread] of counts) {
    if (unread <= (before.get(channel) ?? 0) || membershipOf(channel)?.muted) continue;
    api
      .get("/api/history", { channel, limit: 1 })
      .then((page) => raise(page.messages), ignoreRefusal);
  }
});
