// What a message shows wherever it appears: in a channel, a thread, the pins or a search.

import { fileSize } from "../../lib/text.js";
import { clockTime, dateAndTime } from "../../lib/time.js";
import { withQuery } from "../../net/api.js";
import { nameOf, person } from "../../state/people.js";
import { messagePath } from "../../state/route.js";
import { me } from "../../state/session.js";
import { h } from "../dom.js";
import { icon, iconButton } from "../icons.js";
import { copyText } from "../toast.js";

const SUMMARY_CHARACTERS = 200;
const PICTURE = { width: 360, height: 280 };
const ONLY_EMOJI = /^(?:\p{Extended_Pictographic}\p{Emoji_Modifier}?\uFE0F?\s*){1,3}$/u;

/**
 * One line of plain text.
 * @param {Message} message
 */
export function summaryOf(message) {
  const template = h("template");
  template.innerHTML = message.html;
  const text = template.content.textContent?.replace(/\s+/g, " ").trim();
  const line = text || message.files.map((file) => file.name).join(", ");
  if (line.length <= SUMMARY_CHARACTERS) return line;
  return `${line.slice(0, SUMMARY_CHARACTERS).replace(/\p{Surrogate}$/u, "")}…`;
}

/** @param {Message} message */
export function textOf(message) {
  const text = h("div", { class: "markdown", dir: "auto" });
  // The server renders Markdown with no raw HTML. This is the only markup that we take as it is.
  text.innerHTML = message.html;
  if (ONLY_EMOJI.test(text.textContent ?? "")) text.classList.add("only-emoji");
  for (const mention of text.querySelectorAll(".mention")) {
    const user = mention.getAttribute("data-user") ?? "";
    mention.classList.toggle("me", [me.value.username, "everyone", "here"].includes(user));
  }
  for (const block of text.querySelectorAll("pre")) {
    const copy = iconButton("copy", "Copy code", () => copyText(block.textContent ?? "", "Code"));
    const frame = h("div", { class: "code" }, copy);
    block.replaceWith(frame);
    frame.prepend(block);
  }
  // They scroll sideways, which the keyboard can do only once they have the focus.
  for (const wide of text.querySelectorAll("pre, table")) wide.setAttribute("tabindex", "0");
  if (message.edited_at) {
    const last = text.lastElementChild?.matches("p") ? text.lastElementChild : text;
    last.append(h("span", { class: "edited", title: dateAndTime(message.edited_at) }, " (edited)"));
  }
  return text;
}

/** @param {Message} message */
export function timeLink(message, format = clockTime) {
  const time = h("time", { datetime: message.created_at }, format(message.created_at));
  const title = dateAndTime(message.created_at);
  return h("a", { class: "time", href: messagePath(message), title, tabindex: -1 }, time);
}

/** @param {string} author @param {import("../dom.js").Child[]} rest */
export function byline(author, ...rest) {
  const name = h("strong", { class: "author clipped", title: `@${author}` }, nameOf(author));
  const bot = person(author).bot && h("span", { class: "tag" }, "bot");
  return h("div", { class: "byline" }, name, bot, ...rest);
}

/** @param {Attachment[]} files */
export function filesOf(files) {
  const pictures = files.filter((file) => file.thumbnail);
  const show = (/** @type {Attachment} */ file) =>
    file.thumbnail
      ? picture(file, pictures)
      : h("div", { class: "file" }, player(file), download(file));
  return h("div", { class: "files" }, ...files.map(show));
}

/**
 * Its size is set before it loads, so nothing moves when it does.
 * @param {Attachment} file
 * @param {Attachment[]} all
 */
function picture(file, all) {
  const [fullWidth, fullHeight] = [file.width || PICTURE.width, file.height || PICTURE.height];
  const scale = Math.min(1, PICTURE.width / fullWidth, PICTURE.height / fullHeight);
  const [width, height] = [Math.ceil(fullWidth * scale), Math.ceil(fullHeight * scale)];
  const image = h("img", { src: file.thumbnail, alt: file.name, width, height, loading: "lazy" });
  const onclick = async () => (await import("../../lazy/viewer.js")).openViewer(all, file);
  return h("button", { type: "button", class: "picture", title: file.name, onclick }, image);
}

/** @param {Attachment} file */
function player({ type, url, name }) {
  const kind = type.split("/")[0];
  if (kind !== "audio" && kind !== "video") return null;
  // Preloading would tie up one of the browser's six connections for each player.
  return h(kind, { src: url, controls: true, preload: "none", "aria-label": name });
}

/** @param {Attachment} file */
export const downloadUrl = (file) => withQuery(file.url, { download: 1 });

/** @param {Attachment} file */
const download = (file) =>
  h(
    "a",
    { href: downloadUrl(file), download: file.name, title: file.name },
    icon("file"),
    h("span", { class: "clipped" }, file.name),
    h("small", { class: "muted" }, fileSize(file.size)),
  );
