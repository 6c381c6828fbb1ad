// Holds what the user has chosen, asks the server for the view of it, and hands the answer to the parts of the page.

/** @import {Choices, Point, Scene, Update} from "./server.js" */
import { Course } from "./course.js";
import { $, field, html } from "./draw.js";
import { Boards } from "./memory.js";
import { Plane } from "./plane.js";
import { numbers, picture, status, updates } from "./server.js";
import { Sliders } from "./sliders.js";
import { steer } from "./steering.js";

const mostRuns = 16;

/** @type {Choices} */
const choices = { changes: Object.create(null), duration: 0, plane: false, axes: [0, 0], window: null, starts: [], layers: {}, cue: null };
/** @type {Scene | undefined} */
let scene;
let edition = 0, framed = false; // whether the user has set the window
let replay = true; // whether the next run that arrives is played from its start

const plane = new Plane(), sliders = new Sliders(choices.changes, refresh);
const boards = new Boards((cue) => {
  choices.cue = cue, replay = true;
  refresh();
});
const course = new Course((step) => (recalling() ? boards : plane).showStep(step));
const recalling = () => Boolean(scene?.memory) && !choices.plane;

/** The request under way, which is protected until it has shown something or had a moment to. */
let pending = { controller: new AbortController(), protected: false, superseded: false };
let complete = ""; // the choices whose portrait and basins are on the page

/** Asks for the view. This cancels the older request, but not a protected one: a moving slider would then draw nothing. */
async function refresh() {
  document.body.ariaBusy = "true";
  if (pending.protected) {
    pending.superseded = true;
    return;
  }
  pending.controller.abort();
  pending = { controller: new AbortController(), protected: true, superseded: false };
  const own = pending;
  const release = () => {
    if (!own.protected) return;
    own.protected = false;
    if (own.superseded) refresh();
  };
  setTimeout(release, 200);
  const key = () => JSON.stringify([edition, choices.changes, choices.plane, choices.axes, choices.window, choices.layers.basins]);
  const runsOnly = key() === complete;
  let error = "";
  if (!runsOnly) {
    complete = "";
    document.body.classList.add("stale");
  }
  try {
    const layers = choices.window ? choices.layers : {}; // basins wait until the window is chosen
    for await (const update of updates({ ...choices, layers, runsOnly }, own.controller.signal)) {
      show(update, own.superseded);
      error = update.error ?? "";
      if (update.basins) release();
    }
  } catch (failure) {
    error = failure instanceof TypeError && !own.controller.signal.aborted ? "dynsim explore did not answer." : String(failure);
  }
  release();
  if (own !== pending) return;
  tell("view-error", error);
  if (error) {
    document.body.classList.remove("stale");
  } else if (!choices.window && scene && !recalling() && frame(scene)) {
    refresh();
    return;
  } else {
    complete = key();
  }
  document.body.ariaBusy = "false";
}

/** Chooses a window, which then stays put while sliders move. Returns whether there is more to draw in it. @param {Scene} scene */
function frame({ window: box, guessed }) {
  choices.window = guessed ? plane.around(box) : box;
  if (plane.lines.rate) [box[0][1], box[1][1]] = plane.rateRange();
  drawPlane();
  return guessed || choices.layers.basins;
}

/** @type {(id: string, text: string) => void} */
function tell(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text; // or a screen reader would say it again
  $(id).hidden = !text;
}

/** An outdated update is drawn, but leaves the newer choices alone. @type {(update: Update, outdated: boolean) => void} */
function show(update, outdated) {
  if (update.scene && !outdated) setScene(update.scene);
  if (update.portrait) plane.setPortrait(update.portrait);
  if (update.runs) {
    plane.setRuns(recalling() ? [] : update.runs);
    boards.setRun(update.runs[0]);
    course.setRun(update.runs.at(-1));
    if (replay && !outdated) course.play();
    replay &&= outdated;
  }
  if (update.basins) {
    plane.setBasins(update.basins);
    document.body.classList.remove("stale");
  }
  if (!update.scene) drawPlane();
}

/** @param {Scene} next */
function setScene(next) {
  const { elements, axes } = next, names = axes.map((i) => elements[i]), { classList } = document.body;
  if (String(names) !== String(scene?.axes.map((i) => scene?.elements[i]))) { // nothing of the old plane holds in this one
    plane.setPortrait({ lines: {}, equilibria: [], cycles: [] });
    plane.setBasins();
    plane.setRuns([]);
  }
  if (choices.cue && next.memory?.cue !== scene?.memory?.cue) { // a slider or an edit has made a newer cue than the painted one
    choices.cue = null;
    refresh();
  }
  scene = next, choices.axes = axes;
  $("title").textContent = document.title = next.title;
  $("tabs").hidden = !next.memory, $("energy-layer").hidden = !next.energy, $("copy").hidden = !next.command;
  classList.toggle("recalling", recalling());
  classList.toggle("one-state", elements.length === 1);
  ["x", "y"].forEach((axis, k) => {
    const select = /** @type {HTMLSelectElement} */ ($(`${axis}-axis`));
    if (select.textContent !== elements.join("")) select.replaceChildren(...elements.map((name) => html("option", {}, name)));
    select.selectedIndex = axes[k];
    $(`${axis}-rests`).textContent = `d${names[k]}/dt = 0`;
  });
  tell("caveats", next.caveats ? `Portrait: ${next.caveats.join("; ")}. Runs follow the whole model.` : "");
  tell("warnings", next.warnings?.join("\n") ?? "");
  tell("command", next.command);
  if (document.activeElement !== $("duration")) field("duration").valueAsNumber = next.duration;
  sliders.set(next.sliders ?? [], names);
  if (next.memory) boards.setMemory(next.memory, choices.cue);
}

function drawPlane() {
  if (!scene || recalling()) return;
  const names = scene.axes.map((i) => scene?.elements[i] ?? "");
  plane.draw(choices.window ?? scene.window, scene.elements.length > 1 ? names : [names[0], `d${names[0]}/dt`]);
}

steer(plane, {
  start(at, reversed) {
    choices.starts = [...choices.starts, { at, backward: reversed !== field("backward").checked }].slice(-mostRuns), replay = true;
    refresh();
  },
  move(box) {
    choices.window = box, framed = Boolean(box);
    if (box) drawPlane();
    refresh();
  },
});

["x-axis", "y-axis"].forEach((id, k) => $(id).onchange = () => {
  const chosen = /** @type {HTMLSelectElement} */ ($(id)).selectedIndex, axes = /** @type {Point} */ ([...choices.axes]);
  if (axes[1 - k] === chosen) axes[1 - k] = axes[k];
  axes[k] = chosen;
  choices.axes = axes, choices.window = null, choices.starts = [], framed = false;
  refresh();
});

function readLayers() {
  for (const { name, checked } of $("layers").querySelectorAll("input")) {
    choices.layers[name] = checked;
    document.body.classList.toggle(`no-${name}`, !checked);
  }
}

$("layers").onchange = () => {
  const basins = choices.layers.basins;
  readLayers();
  if (basins === choices.layers.basins) return;
  plane.setBasins();
  refresh();
};
$("tabs").onchange = () => {
  choices.plane = field("show-plane").checked, replay = true;
  refresh();
};
$("duration").onchange = () => {
  choices.duration = Math.max(field("duration").valueAsNumber, 0) || 0;
  refresh();
};
$("clear").onclick = () => {
  choices.starts = [];
  refresh();
};
$("copy").onclick = async () => {
  getSelection()?.selectAllChildren($("command")); // to be copied by hand, should the clipboard refuse
  await navigator.clipboard.writeText(scene?.command ?? "");
  $("copy").textContent = "Copied";
  setTimeout(() => $("copy").textContent = "Copy command", 1500);
};
for (const format of ["svg", "png"]) {
  $(format).onclick = () => picture({ ...choices, format, cells: plane.basins?.cells ?? 32 }).then((blob) => {
    const link = html("a", { href: URL.createObjectURL(blob), download: `${scene?.title}.${format}` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }, (failure) => tell("view-error", failure.message));
}
new ResizeObserver(drawPlane).observe($("frame"));
new ResizeObserver(() => course.draw()).observe($("charts"));

/** Carries the choices over to a new edition of the model, as far as they still hold. */
async function followEdit() {
  const plain = { ...choices, changes: {}, window: null, starts: [], plane: true, runsOnly: true };
  for await (const { scene: next } of updates(plain, new AbortController().signal)) {
    if (!next) continue;
    sliders.follow(next.sliders ?? []);
    if (String(next.elements) !== String(scene?.elements)) {
      const at = /** @type {Point} */ ([...numbers(next.start)]);
      choices.starts = [{ at, backward: false }], choices.cue = null, framed = false, replay = true;
      field("with-basins").checked &&= next.elements.length <= 4; // they are slow to come for more
      readLayers();
    }
    if (!framed) choices.window = null;
  }
}

readLayers();
for (;;) {
  const now = await status();
  tell("file-message", now.error);
  tell("excerpt", now.line ? `${now.line} │ ${now.excerpt}` : "");
  $("file-error").hidden = !now.error;
  if (now.edition !== edition) {
    edition = now.edition, complete = "";
    if (edition) await followEdit().finally(refresh).catch(() => {}); // refresh meets the same failure, and tells it
  }
  await new Promise((resolve) => setTimeout(resolve, 250));
}
