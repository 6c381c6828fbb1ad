// Watches the server for a new edition of the model, and carries the choices over as far as they still hold.

/** @import {Status} from "./server.js" */
import { choices, forget } from "./choices.js";
import { $, tell } from "./draw.js";
import { status } from "./server.js";

/** @type {Status | undefined} */
export let edition;

/** Looks once, and returns whether the edition is new. */
export async function look() {
  const now = await status(), restarted = !$("stopped").hidden;
  $("stopped").hidden = Boolean(now);
  if (!now) return false;
  tell("file-message", now.error);
  tell("excerpt", now.line ? `${now.line} │ ${now.excerpt}` : "");
  $("file-error").hidden = !now.error;
  if (now.edition === edition?.edition) return false;
  if (choices.model && choices.model !== now.file) {
    tell("notice", `The view was one of ${choices.model}. This is ${now.file}, so it starts afresh.`);
    forget();
  }
  const old = edition ?? now;
  for (const name of Object.keys(choices.set)) {
    if (!Object.hasOwn(now.given, name) || now.given[name] !== old.given[name]) delete choices.set[name];
  }
  if (now.duration !== old.duration) forget("duration");
  if (now.elements !== old.elements) forget("axes", "window", "fitted", "runs", "colours", "cue");
  if (edition && !restarted) forget("fitted", "picked");
  choices.model = now.file, edition = now;
  return true;
}
