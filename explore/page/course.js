// Charts the last run against time, and plays it.

/** @import {Chart, Run} from "./server.js" */
import { $, Axes, brief, field, html, outline, range, set, svg } from "./draw.js";
import { numbers } from "./server.js";

export class Course {
  /** @type {Chart[]} */ charts = [];
  times = new Float64Array();
  /** Each moves the line of the present in one chart. @type {((t: number) => void)[]} */ cursors = [];
  animation = 0;

  /** @param {(step: number) => void} onStep is told which step of the run is shown */
  constructor(onStep) {
    this.onStep = onStep;
    $("replay").onclick = () => this.play();
    $("moment").oninput = () => {
      cancelAnimationFrame(this.animation);
      this.seek(field("moment").valueAsNumber);
    };
  }

  /** @param {Run} [run] */
  setRun(run) {
    this.charts = run?.charts ?? [], this.times = numbers(run?.times ?? "");
    $("outcome").textContent = run?.note ?? "";
    $("player").hidden = !this.times.length;
    this.draw();
  }

  draw() {
    const { times } = this, ends = [times[0], times[times.length - 1]].sort((a, b) => a - b);
    const colour = (/** @type {string} */ name, /** @type {number} */ i) => name ? `s${i}` : "";
    const pictures = this.charts.map(() => svg("svg", { role: "img" }));
    $("charts").replaceChildren(...this.charts.map(({ title, series }, k) => html("figure", {},
      html("figcaption", {}, title, ...series.map(({ name }, i) => html("span", { class: colour(name, i) }, name))), pictures[k])));
    this.cursors = this.charts.map(({ title, series }, k) => {
      const columns = series.map(({ values }) => numbers(values)), [low, high] = range(columns.flatMap((c) => Array.from(c)));
      const margin = Math.max(0.06 * (high - low), 1e-4 * Math.abs(high)) || 1;
      const axes = new Axes(pictures[k], [[ends[0], low - margin], [ends[1] > ends[0] ? ends[1] : ends[0] + 1, high + margin]], []);
      const now = svg("path", { class: "now" });
      set(pictures[k], { "aria-label": `${title} against time` }, axes.draw(), svg("svg", axes.area(), now, ...columns.map((column, i) =>
        svg("path", { class: `series ${colour(series[i].name, i)}`, d: outline(axes.lines(Array.from(times).flatMap((t, j) => [t, column[j]]))) }))));
      return (t) => set(now, { d: `M${axes.place(t, 0)[0]} 0V${axes.height}` });
    });
    this.seek(field("moment").valueAsNumber);
  }

  /** Shows the run at a share of its time. @param {number} share */
  seek(share) {
    const { times } = this, span = Math.abs(times[times.length - 1] - times[0]);
    field("moment").valueAsNumber = share;
    if (!times.length) return;
    const step = times.findIndex((t) => Math.abs(t - times[0]) >= share * span);
    $("clock").textContent = `t = ${brief(times[step], 3)}`;
    for (const cursor of this.cursors) cursor(times[step]);
    this.onStep(step);
  }

  play() {
    const began = performance.now(), length = matchMedia("(prefers-reduced-motion)").matches ? 0 : 4000;
    const frame = () => {
      const share = length ? Math.min((performance.now() - began) / length, 1) : 1;
      this.seek(share);
      if (share < 1) this.animation = requestAnimationFrame(frame);
    };
    cancelAnimationFrame(this.animation);
    frame();
  }
}
