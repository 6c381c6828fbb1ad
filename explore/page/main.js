// Asks the server for the view of what the user has chosen, and hands the answer to the parts of the page.

/** @import {Box, Point, Request, Scene, Update} from "./server.js" */
import { choices, forget, mostRuns, readAddress, writeAddress } from "./choices.js";
import { Course } from "./course.js";
import { Diagram } from "./diagram.js";
import { $, field, menu, offer, tell } from "./draw.js";
import { edition, look } from "./edits.js";
import { Latest } from "./latest.js";
import { Boards } from "./memory.js";
import { Plane } from "./plane.js";
import { offerSaving } from "./saving.js";
import { explain, updates } from "./server.js";
import { Sliders } from "./sliders.js";
import { steer } from "./steering.js";

/** Basins are slow to come for more states, so they start switched off. */
const mostStatesWithBasins = 4;
/** Milliseconds between two looks at the files. */
const lookEvery = 250;

/** @type {Scene | undefined} */
let scene;
let replay = true; // whether the next run that arrives is played from its start
let complete = ""; // the key of the portrait and the basins that are on the page

const { classList } = document.body, layerBoxes = $("layers").querySelectorAll("input");
const recalling = () => Boolean(scene?.memory) && !choices.plane;
const plane = new Plane(), latest = new Latest(load);
const course = new Course((step) => (recalling() ? boards : plane).showStep(step));
const sliders = new Sliders(() => choose({ picked: {} }));
const boards = new Boards((cue) => play({ cue, shelved: false }));
const diagram = new Diagram(request, pick);

/** @returns {Request} */
function request() {
  const { set, duration, plane, hold, axes, window, fitted, runs, colours, cue, shelved } = choices;
  const layers = Object.fromEntries(Array.from(layerBoxes, ({ name, defaultChecked }) => {
    const usual = name === "basins" ? (edition?.size ?? 0) <= mostStatesWithBasins : defaultChecked;
    return [name, Boolean(choices.layers[name] ?? usual)];
  }));
  return { changes: set, duration, plane, hold, axes, window: window ?? fitted, starts: runs, layers, palette: colours, cue: shelved ? null : cue };
}

/** Returns all that the portrait and the basins depend on. */
function key() {
  const { changes, plane, hold, window, layers } = request();
  return JSON.stringify([edition?.edition, changes, plane, hold, choices.axes, window, layers.basins]);
}

/** Changes some choices, and brings the page up to date. @param {Partial<typeof choices>} changes */
function choose(changes) {
  Object.assign(choices, changes);
  document.body.ariaBusy = "true";
  showChoices();
  latest.ask();
}

/** Is like choose, and plays the new run. @param {Partial<typeof choices>} changes */
function play(changes) {
  replay = true;
  choose(changes);
}

/** Shows what needs no answer from the server. */
function showChoices() {
  const { layers } = request();
  for (const box of layerBoxes) {
    box.checked = layers[box.name];
    classList.toggle(`no-${box.name}`, !box.checked);
  }
  field("hold").checked = choices.hold, field(choices.plane ? "show-plane" : "show-memory").checked = true;
  $("restore").hidden = !choices.shelved;
  diagram.show(recalling() ? undefined : sliders.axis(choices.vary), scene);
  drawPlane();
  writeAddress();
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const parts = key() === complete ? "runs" : "";
  let error = "", drawn = parts === "runs";
  if (!drawn) {
    complete = "";
    classList.add("stale");
  }
  try {
    for await (const update of updates("view", { ...request(), parts }, signal)) {
      show(update, latest.waiting);
      error = update.error ?? "", drawn ||= Boolean(recalling() ? update.runs : update.portrait);
      if (update.basins) latest.release();
    }
  } catch (failure) {
    error = explain(failure);
  }
  if (signal.aborted || latest.waiting) return;
  tell("view-error", error);
  classList.toggle("failed", Boolean(error) && !drawn);
  if (!error) complete = key();
  showChoices();
  diagram.load();
  document.body.ariaBusy = "false";
}

/** An outdated update is drawn, but leaves the newer choices alone. @type {(update: Update, outdated: boolean) => void} */
function show(update, outdated) {
  if (update.scene) return outdated ? undefined : setScene(update.scene);
  if (update.error) return;
  classList.remove("failed");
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
    choices.colours = update.basins.palette ?? [];
    classList.remove("stale");
  }
  drawPlane();
}

/** @param {Scene} next */
function setScene(next) {
  const { elements, axes } = next, newCue = scene && next.memory?.cue !== scene.memory?.cue;
  if (String(axes) !== String(scene?.axes)) plane.clear();
  scene = next;
  if (choices.cue && !choices.shelved && newCue) choose({ shelved: true });
  if (!recalling() && !choices.window) choices.fitted = next.window;
  $("title").textContent = document.title = next.title;
  $("tabs").hidden = !next.memory, $("energy-layer").hidden = !next.energy, $("copy").hidden = !next.command;
  $("holding").hidden = !next.holdable, $("holdable").textContent = next.holdable;
  classList.toggle("recalling", recalling());
  classList.toggle("one-state", elements.length === 1);
  ["x", "y"].forEach((axis, k) => {
    offer(`${axis}-axis`, elements, axes[k]);
    $(`${axis}-rests`).textContent = `d${axes[k]}/dt = 0`;
  });
  tell("caveats", next.explanation);
  tell("warnings", next.warnings?.join("\n") ?? "");
  tell("command", next.command);
  if (document.activeElement !== $("duration")) field("duration").valueAsNumber = next.duration;
  sliders.set(next.sliders ?? [], axes);
  offer("vary", ["nothing", ...sliders.variable()], choices.vary);
  if (next.memory) boards.setMemory(next.memory, request().cue);
  showChoices();
}

/** Returns where a state lies in the plane. @param {Record<string, number>} state */
function place(state) {
  const [x, y] = scene?.axes ?? [];
  return /** @type {Point} */ ([state[x], x === y ? 0 : state[y]]);
}

function drawPlane() {
  if (!scene || recalling()) return;
  const [x, y] = scene.captions;
  plane.draw(request().window ?? scene.window, scene.elements.length > 1 ? [x, y] : [x, `d${scene.axes[0]}/dt`], place(choices.picked));
}

/** Moves the slider to a click in the diagram, and shows the equilibrium or the cycle there. @param {import("./diagram.js").Pick} found */
function pick({ value, state, period, extent }) {
  const runs = choices.runs.filter(({ duration }) => !duration);
  if (period) runs.push({ at: state, backward: false, duration: period });
  choices.set[choices.vary] = value;
  (period ? play : choose)({ runs: runs.slice(-mostRuns), picked: period ? {} : state, window: plane.widened(extent.map(place)) ?? choices.window });
}

steer(plane, {
  start([x, y], reversed) {
    if (!scene) return;
    const at = { [scene.axes[1]]: y, [scene.axes[0]]: x }, backward = reversed !== field("backward").checked;
    play({ runs: [...choices.runs, { at, backward, duration: 0 }].slice(-mostRuns) });
  },
  move: (/** @type {Box | null} */ window) => choose({ window, fitted: null }),
});

["x-axis", "y-axis"].forEach((id, k) => $(id).onchange = () => {
  const chosen = menu(id).value, axes = [...scene?.axes ?? []];
  if (axes[1 - k] === chosen) axes[1 - k] = axes[k];
  axes[k] = chosen;
  forget("window", "fitted", "colours");
  choose({ axes });
});
$("layers").onchange = ({ target }) => {
  const { name, checked } = /** @type {HTMLInputElement} */ (target);
  choices.layers[name] = Number(checked);
  if (name !== "basins") return showChoices();
  plane.setBasins();
  choose({});
};
$("hold").onchange = () => play({ hold: field("hold").checked, colours: [], picked: {} });
$("vary").onchange = () => choose({ vary: menu("vary").selectedIndex ? menu("vary").value : "" });
$("tabs").onchange = () => play({ plane: field("show-plane").checked });
$("restore").onclick = () => play({ shelved: false });
$("clear").onclick = () => choose({ runs: [] });
$("notice").onclick = () => tell("notice", "");
$("duration").onchange = () => {
  const box = field("duration"), duration = box.valueAsNumber > 0 ? box.valueAsNumber : 0;
  box.valueAsNumber = duration || (edition?.duration ?? NaN);
  choose({ duration });
};
new ResizeObserver(drawPlane).observe($("frame"));
new ResizeObserver(() => course.draw()).observe($("charts"));

async function followEdits() {
  if (await look()) choose({});
}

offerSaving(async () => {
  await followEdits(); // a tab that has slept may not know the model yet
  return { ...request(), cells: plane.basins?.cells };
});

const unreadable = readAddress();
if (unreadable.length) tell("notice", `These parts of the address cannot be read, and are left out: ${unreadable.join(", ")}.`);
for (;;) {
  await followEdits();
  await new Promise((resolve) => setTimeout(resolve, lookEvery));
}
