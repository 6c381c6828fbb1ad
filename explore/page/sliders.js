// A slider and a number box for each number that the page may change.

/** @import {Slider} from "./server.js" */
import { $, brief, html } from "./draw.js";

export class Sliders {
  /** @type {{slider: Slider, row: HTMLElement, show: (value: number) => void}[]} */ rows = [];

  /**
   * @param {Record<string, number>} changes holds the values that were moved
   * @param {() => void} onChange
   */
  constructor(changes, onChange) {
    this.changes = changes, this.onChange = onChange;
  }

  /** Shows the values in force, but leaves out the states that are axes. @type {(sliders: Slider[], axes: string[]) => void} */
  set(sliders, axes) {
    const layout = (/** @type {Slider[]} */ list) => JSON.stringify(list.map((slider) => ({ ...slider, value: 0 })));
    if (layout(sliders) !== layout(this.rows.map(({ slider }) => slider))) {
      this.rows = sliders.map((slider) => this.row(slider));
      $("sliders").replaceChildren(...this.rows.map(({ row }) => row));
    }
    sliders.forEach(({ name, value, state }, i) => {
      this.rows[i].row.hidden = state && axes.includes(name);
      this.rows[i].show(this.changes[name] ?? value);
    });
  }

  /** Forgets each change whose number the file has since changed or dropped, so that an edit always shows. @param {Slider[]} sliders */
  follow(sliders) {
    for (const { slider: old } of this.rows) {
      if (sliders.find(({ name }) => name === old.name)?.given !== old.given) delete this.changes[old.name];
    }
  }

  /** @param {Slider} slider */
  row(slider) {
    const { name, min, max, step } = slider, label = slider.state ? `initial ${name}` : name;
    const range = html("input", { type: "range", name, min, max, step, "aria-label": label });
    const box = html("input", { type: "number", name, step: "any", "aria-label": label });
    const reset = html("button", { title: `Back to ${slider.given}`, "aria-label": `Reset ${label}` }, "↺");
    const show = (/** @type {number} */ value) => {
      const grid = value / step; // the ends stay on the grid of steps
      if (value < Number(range.min)) range.min = String(Number((Math.floor(grid) * step).toPrecision(12)));
      if (value > Number(range.max)) range.max = String(Number((Math.ceil(grid) * step).toPrecision(12)));
      range.valueAsNumber = value, reset.disabled = !(name in this.changes);
      if (document.activeElement !== box) box.value = name in this.changes ? String(value) : brief(value, 5).replaceAll("−", "-");
    };
    const change = (/** @type {number} */ value) => {
      if (Number.isFinite(value)) this.changes[name] = value;
      else delete this.changes[name];
      show(this.changes[name] ?? slider.given);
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
    return { slider, show, row: html("div", { class: "slider" }, html("span", { title: label }, label), range, box, reset) };
  }
}
