import { draftFor } from "../../state/drafts.js";
import { discard, retry } from "../../state/outbox.js";
import { me } from "../../state/session.js";
import { avatar } from "../avatar.js";
import { fill, h } from "../dom.js";
import { button, spoken } from "../layout.js";
import { byline, filesOf } from "./content.js";
import { emptyRow } from "./row.js";

/** @typedef {import("../../state/outbox.js").Pending} Pending */

/**
 * A message that the server does not have yet.
 * @param {Pending} pending
 * @param {boolean} continues
 */
export function pendingRow(pending, continues) {
  const { username } = me.value;
  function make() {
    const row = emptyRow({ class: `message pending ${continues ? "continues" : ""}` });
    const [gutter, body] = row.children;
    fill(gutter, !continues && avatar(username));
    fill(
      body,
      continues ? spoken(`${username}:`) : byline(username),
      h("div", { class: "markdown plain", dir: "auto" }, pending.text),
      pending.files.length > 0 && filesOf(pending.files),
      pending.refusal ? refusalOf(pending) : h("small", { class: "sending" }, "Sending…"),
    );
    return row;
  }
  return { key: pending.client_id, version: `${continues} ${pending.refusal}`, make };
}

/** @param {Pending} pending */
function refusalOf(pending) {
  function rewrite() {
    const draft = draftFor(pending.channel);
    draft.text.value = [pending.text, draft.text.value].filter(Boolean).join("\n");
    const uploads = pending.files.map((file) => ({ name: file.name, progress: 1, file }));
    draft.uploads.value = [...uploads, ...draft.uploads.value];
    discard(pending);
  }
  return h(
    "div",
    { class: "refusal" },
    `Not sent: ${pending.refusal}`,
    button("Retry", () => retry(pending), "small"),
    button("Edit", rewrite, "small"),
    button("Discard", () => discard(pending), "small"),
  );
}
