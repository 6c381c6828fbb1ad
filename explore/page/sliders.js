// A slider and a number box for each number that the page may change.

/** @import {Slider} from "./server.js" */
import { choices } from "./choices.js";
import { $, brief, html } from "./draw.js";

/** @typedef {{name: string, value: number, from: number, to: number}} Axis */

/** Drops the digits that arithmetic has added. @param {number} x */
const clean = (x) => Number(x.toPrecision(12));

export class Sliders {
  /** @type {Map<string, {slider: Slider, row: HTMLElement, range: HTMLInputElement, show: (value: number) => void}>} */
  rows = new Map();

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /** Shows the values in force, but leaves out the states that are axes. @type {(sliders: Slider[], axes: string[]) => void} */
  set(sliders, axes) {
    const layout = (/** @type {Slider | undefined} */ slider) => JSON.stringify({ ...slider, value: 0 });
    const kept = new Map([...this.rows].filter(([name, { slider }]) => layout(slider) === layout(sliders.find((next) => next.name === name))));
    for (const [name, { row }] of this.rows) if (!kept.has(name)) row.remove(); // the others stay, as one may be under the hand
    this.rows = new Map(sliders.map((slider) => [slider.name, { ...kept.get(slider.name) ?? this.row(slider), slider }]));
    [...this.rows.values()].forEach(({ slider: { name, value, state }, row, show }, i) => {
      if (!row.isConnected) $("sliders").insertBefore(row, $("sliders").children[i] ?? null);
      row.hidden = state && axes.includes(name);
      show(choices.set[name] ?? value);
    });
  }

  /** Returns the names of those along which a diagram can be drawn. A state is one while it is held. */
  variable() {
    const fits = [...this.rows.values()].filter(({ slider, row }) => !slider.via && slider.name !== "t" && (!slider.state || choices.hold && !row.hidden));
    return fits.map(({ slider }) => slider.name);
  }

  /** @type {(name: string) => Axis | undefined} */
  axis(name) {
    const found = this.rows.get(name);
    if (!found || !this.variable().includes(name)) return undefined;
    return { name, value: choices.set[name] ?? found.slider.value, from: Number(found.range.min), to: Number(found.range.max) };
  }

  /** Sets a value, or with NaN takes it back. @type {(name: string, value: number) => void} */
  move(name, value) {
    const slider = this.rows.get(name)?.slider, source = this.rows.get(slider?.via ?? "")?.slider;
    if (slider && source) this.move(source.name, clean(source.value * value / slider.value));
    else if (Number.isFinite(value)) choices.set[name] = value;
    else delete choices.set[name];
  }

  /** @param {Slider} slider */
  row(slider) {
    const { name, min, max, step } = slider, label = slider.state ? `initial ${name}` : name;
    const range = html("input", { type: "range", name, min, max, step, "aria-label": label });
    const box = html("input", { type: "number", name, step: "any", "aria-label": label });
    const reset = html("button", { title: `Back to ${slider.given}`, "aria-label": `Reset ${label}` }, "↺");
    const show = (/** @type {number} */ value) => {
      if (value < Number(range.min)) range.min = String(clean(Math.floor(value / step) * step)); // the ends stay on the grid of steps
      if (value > Number(range.max)) range.max = String(clean(Math.ceil(value / step) * step));
      range.valueAsNumber = value, reset.disabled = !(name in choices.set);
      if (document.activeElement !== box) box.value = name in choices.set ? String(value) : brief(value, 5).replaceAll("−", "-");
    };
    const change = (/** @type {number} */ value) => {
      this.move(name, value);
      show(Number.isFinite(value) ? value : slider.given);
      this.onChange();
    };
    range.oninput = () => {
      box.blur();
      change(range.valueAsNumber);
    };
    box.onchange = () => change(box.valueAsNumber);
    reset.onclick = () => {
      range.focus();
      change(NaN);
    };
    const title = slider.via ? `${label}, which moves ${slider.via}` : label;
    return { range, show, row: html("div", { class: "slider" }, html("span", { title }, label), range, box, reset) };
  }
}
