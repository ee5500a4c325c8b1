import { isDirect, labelOf } from "../../state/channels.js";
import { me } from "../../state/session.js";
import { h } from "../dom.js";
import { emptyState } from "../layout.js";

/** What stands above the oldest loaded message. @param {import("../../state/room.js").Room} room */
export function beginningOf({ name, status, timeline }) {
  const reached = status.value === "ready" && !timeline.hasOlder;
  const make = () =>
    reached ? introduction(name) : h("p", { class: "loading muted" }, "Loading…");
  return { key: "beginning", version: `${reached} ${labelOf(name)}`, make };
}

/** @param {string} name */
function introduction(name) {
  if (!isDirect(name)) {
    return emptyState("hash", `Welcome to #${name}`, "This is the very beginning of the channel.");
  }
  if (name === `dm:${me.value.username}`) {
    return emptyState("edit", "Notes to yourself", "Drafts, links and files for you alone.");
  }
  return emptyState("thread", labelOf(name), "This conversation is private to the people in it.");
}
