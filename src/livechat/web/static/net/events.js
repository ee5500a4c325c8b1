// EventSource hides the server's keepalives, which are comments, and so cannot tell a quiet
// connection from a dead one. This reads the same stream with fetch.

import { loginInDoubt } from "./api.js";

// The server writes its setting into the page.
const KEEPALIVE_SECONDS = Number(document.documentElement.dataset.keepalive);
const DAY_SECONDS = 86_400; // A timer that is too long fires at once.
const SILENCE_MS = Math.min(2 * KEEPALIVE_SECONDS + 2, DAY_SECONDS) * 1000;

/**
 * Hands over each event, and returns when the stream has ended, failed or fallen silent.
 * @param {string} url
 * @param {(name: string, data: any) => void} receive
 * @param {AbortSignal} life
 */
export async function readEvents(url, receive, life) {
  let frameSoFar = "";
  for await (const text of pieces(url, life)) {
    const frames = (frameSoFar + text).split("\n\n");
    frameSoFar = frames.pop() ?? "";
    for (const frame of frames) {
      // The server writes an event's name, and then its data on one line.
      const [, name, data] = frame.match(/(?:^|\n)event: (\w+)\ndata: (.*)/s) ?? [];
      if (life.aborted) return;
      try {
        if (name) receive(name, JSON.parse(data));
      } catch (error) {
        reportError(error); // A new stream would only bring the same event again.
      }
    }
  }
}

/** @param {string} url @param {AbortSignal} life */
async function* pieces(url, life) {
  const ending = new AbortController();
  const end = () => ending.abort();
  life.addEventListener("abort", end);
  let silence = setTimeout(end, SILENCE_MS);
  try {
    const headers = { Accept: "text/event-stream" };
    const response = await fetch(url, { headers, cache: "no-store", signal: ending.signal });
    if (response.status === 401) loginInDoubt.notify();
    if (!response.ok || !response.body) return;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      clearTimeout(silence);
      silence = setTimeout(end, SILENCE_MS);
      yield piece.value;
    }
  } catch {
    // However the connection broke, the remedy is a new one.
  } finally {
    clearTimeout(silence);
    end();
  }
}
