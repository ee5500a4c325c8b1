// Prints "open" on each connection and each page of messages, a line of JSON each.
import { EventSource } from "eventsource";

const [url, token] = process.argv.slice(2);
const source = new EventSource(url, {
  fetch: (input, init) =>
    fetch(input, { ...init, headers: { ...init.headers, Authorization: `Bearer ${token}` } }),
});
source.addEventListener("open", () => console.log('"open"'));
source.addEventListener("messages", (event) => console.log(event.data));
