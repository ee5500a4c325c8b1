import "./calls/channel.js";
import "./calls/ringing.js";
import "./net/relay.js";
import "./state/presence.js";
import "./ui/notifications.js";
import "./ui/shortcuts.js";
import "./ui/title.js";
import { showShell } from "./ui/shell.js";

showShell();
