// What the user has chosen, and its form in the address.

/** @import {Box, Start, Swatch} from "./server.js" */

/** @typedef {Record<string, number>} Values */

const defaults = () => ({
  model: "",
  set: /** @type {Values} */ (Object.create(null)),
  duration: 0,
  axes: /** @type {string[]} */ ([]),
  hold: false,
  /** The user's own window, and otherwise one that was fitted to the model and stays put while sliders move. */
  window: /** @type {Box | null} */ (null),
  fitted: /** @type {Box | null} */ (null),
  runs: /** @type {Start[]} */ ([{ at: {}, backward: false, duration: 0 }]),
  /** Those that were switched on, with 1, or off. */
  layers: /** @type {Values} */ ({}),
  colours: /** @type {Swatch[]} */ ([]),
  vary: "",
  /** The state that was picked in the diagram. */
  picked: /** @type {Values} */ ({}),
  plane: false,
  cue: /** @type {number[] | null} */ (null),
  /** Whether a slider or an edit has made a newer cue than the painted one. */
  shelved: false,
});

export const choices = defaults();

/** Takes back the named choices, or all. @param {(keyof typeof choices)[]} names */
export function forget(...names) {
  const fresh = defaults();
  Object.assign(choices, names.length ? Object.fromEntries(names.map((name) => [name, fresh[name]])) : fresh);
}

export const mostRuns = 16;

/** @param {string} text */
function number(text) {
  if (!text || !Number.isFinite(Number(text))) throw new RangeError(text);
  return Number(text);
}

/** @type {(text: string, count: number) => number[]} */
function list(text, count) {
  const parts = text.split(";");
  if (parts.length !== count) throw new RangeError(text);
  return parts.map(number);
}

/**
 * A form writes a choice as text, and reads it or throws.
 * @template T
 * @typedef {{write: (value: T) => string, read: (text: string) => T}} Form
 */

/** @type {Form<string>} */
const text = { write: String, read: String };

/** @type {Form<boolean>} */
const flag = { write: (on) => on ? "1" : "0", read: (text) => text === "1" };

/** @type {Form<Values>} */
const values = {
  write: (values) => Object.entries(values).map((pair) => pair.join(":")).join(";"),
  read: (text) => Object.setPrototypeOf(Object.fromEntries(text.split(";").map((pair) => pair.split(":")).map(([name, x]) => [name, number(x)])), null),
};

/** @type {Form<Box | null>} */
const box = {
  write: (box) => box?.flat().join(";") ?? "",
  read(text) {
    const [left, bottom, right, top] = list(text, 4);
    if (left >= right || bottom >= top) throw new RangeError(text);
    return [[left, bottom], [right, top]];
  },
};

/** As in "initial~x:1;y:2/backward~x:0;y:1/6.28". @type {Form<Start[]>} */
const runs = {
  write: (runs) => runs.map(({ at, backward, duration }) => [values.write(at) || "initial", backward && "backward", duration].filter(Boolean).join("/")).join("~"),
  read: (text) => text.split("~").filter(Boolean).slice(-mostRuns).map((run) => {
    const [at, more = "0"] = run.split("/"), backward = more === "backward";
    return { at: at === "initial" ? {} : values.read(at), backward, duration: backward ? 0 : Math.abs(number(more)) };
  }),
};

/** @type {Form<Swatch[]>} */
const colours = {
  write: (swatches) => swatches.length < 2 ? "" : swatches.map(({ extent }) => extent.map((x) => Number(x.toPrecision(3))).join(";")).join("~"),
  read: (text) => text.split("~").map((extent) => ({ extent: list(extent, 4), variant: 0 })),
};

/** A black neuron is b and a white one w. @type {Form<number[] | null>} */
const cue = {
  write: (cue) => cue?.map((x) => x === 1 ? "b" : x === -1 ? "w" : `${x};`).join("") ?? "",
  read: (text) => Array.from(text.matchAll(/[bw]|([^bw;]+);/g), ([all, grey]) => all === "b" ? 1 : all === "w" ? -1 : number(grey)),
};

/** @type {{[Name in keyof typeof choices]: Form<typeof choices[Name]>}} */
const forms = {
  model: text, set: values, vary: text, hold: flag, plane: flag, window: box, fitted: box, runs, layers: values, picked: values, colours, cue, shelved: flag,
  duration: { write: String, read: (text) => Math.abs(number(text)) },
  axes: { write: (names) => names.join(";"), read: (text) => text.split(";").slice(0, 2) },
};

const fields = /** @type {[keyof typeof choices, Form<unknown>][]} */ (Object.entries(forms));

/** Takes the choices from the address, and returns the names of those that cannot be read. */
export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1)), unreadable = [];
  for (const [name, form] of fields) {
    try {
      const text = given.get(name);
      if (text !== null) Object.assign(choices, { [name]: form.read(text) });
    } catch {
      unreadable.push(name);
    }
  }
  return unreadable;
}

/** Browsers allow some ten changes of the address in a second. */
const addressDelay = 120;
let addressTimer = 0;

export function writeAddress() {
  addressTimer ||= setTimeout(() => {
    const plain = defaults(), changed = fields.filter(([name, form]) => form.write(choices[name]) !== form.write(plain[name]));
    const query = new URLSearchParams(changed.map(([name, form]) => [name, form.write(choices[name])]));
    history.replaceState(null, "", "#" + String(query).replace(/%(3A|3B|2C|2F|5B|5D|7E)/g, (code) => decodeURIComponent(code)));
    addressTimer = 0;
  }, addressDelay);
}

addEventListener("hashchange", () => location.reload());
