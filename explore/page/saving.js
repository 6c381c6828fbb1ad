// The buttons that save the view as a picture, and copy its command.

/** @import {Request} from "./server.js" */
import { $, html, tell } from "./draw.js";
import { explain, picture, updates } from "./server.js";

/** Milliseconds for which a button says that it worked, and for which a download may take its picture. */
const confirmation = 1500, download = 60_000;

/** Both ask the server anew, as the page may not show a value yet that was just typed. @param {() => Promise<Request>} current */
export function offerSaving(current) {
  /** @type {(id: string, action: (request: Request) => Promise<void>) => unknown} */
  const onClick = (id, action) => $(id).onclick = () => current().then(action).catch((failure) => tell("notice", explain(failure)));
  onClick("copy", copy);
  for (const format of ["svg", "png"]) onClick(format, (request) => save({ ...request, format }));
}

/** @param {Request} request */
async function copy(request) {
  for await (const { scene, error } of updates("view", { ...request, parts: "scene" })) {
    if (!scene) throw new Error(error);
    tell("command", scene.command);
    getSelection()?.selectAllChildren($("command")); // to be copied by hand, should the clipboard refuse
    await navigator.clipboard.writeText(scene.command);
  }
  $("copy").textContent = "Copied";
  setTimeout(() => $("copy").textContent = "Copy command", confirmation);
}

/** @param {Request} request */
async function save(request) {
  const { blob, name, warning } = await picture(request), link = html("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), download);
  if (warning) tell("notice", `In ${name}, ${warning}.`);
}
