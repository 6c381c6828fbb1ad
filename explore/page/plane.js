// Draws the phase plane and its legend.

/** @import {Basins, Box, Mark, Point, Portrait, Run} from "./server.js" */
import { $, Axes, brief, clamp, html, outline, range, rounded, set, svg } from "./draw.js";
import { numbers } from "./server.js";

/** The kinds of line from the bottom up, with the size of their arrowheads. */
const kinds = {
  "energy": 0, "flow": 0.26, "rate": 0, "phase-line": 0.5, "nullcline-x": 0, "nullcline-y": 0, "stable-manifold": 0.45,
  "unstable-manifold": 0.45, "stable-cycle": 0.55, "unstable-cycle": 0.55, "set": 0,
};

export class Plane {
  axes = new Axes($("plane"), [[0, 0], [1, 1]], []);
  /** @type {Record<string, ArrayLike<number>>} */ lines = {};
  /** @type {Mark[]} */ marks = [];
  /** @type {{line: Float64Array, backward: boolean}[]} */ runs = [];
  /** @type {Basins | undefined} */ basins;
  /** The step of the last run that is marked as the present. */ step = 0;

  /** @param {Portrait} portrait */
  setPortrait(portrait) {
    this.lines = Object.fromEntries(Object.entries(portrait.lines).map(([kind, text]) => [kind, numbers(text)]));
    if (this.lines.rate) this.lines["phase-line"] = phaseLine(this.lines.rate);
    this.marks = portrait.equilibria ?? [];
    $("manifolds").hidden = !this.lines["stable-manifold"];
    $("cycles").replaceChildren(...(portrait.cycles ?? []).map((text) => html("li", {}, html("i", { class: `key ${text.split(",")[0]}` }), text)));
    $("kinds").replaceChildren(...[...new Map(this.marks.map((mark) => [mark.name, mark])).values()].map((mark) =>
      html("li", {}, svg("svg", {}, this.symbol(mark, [0.55 * this.axes.unit, 0.55 * this.axes.unit], 0.33)), mark.name)));
  }

  /** @param {Basins} [basins] */
  setBasins(basins) {
    this.basins = basins;
    set($("basins"), { href: basins ? `data:image/png;base64,${basins.png}` : "data:," });
    const most = 8, fates = basins?.fates ?? [];
    $("fates").replaceChildren(...fates.slice(0, most).map(({ name, colour, share }) => {
      const key = html("i", { class: "key" });
      key.style.color = `color-mix(in srgb, ${colour} 50%, white)`;
      return html("li", {}, key, `${name}, ${brief(100 * share, 3)}%`);
    }), fates.length > most ? html("li", {}, `and ${fates.length - most} more`) : "",
    basins && basins.cells < 256 ? html("li", { class: "note" }, `coarse: ${basins.cells} cells a side`) : "");
  }

  /** @param {Run[]} runs */
  setRuns(runs) {
    this.runs = runs.map((run) => {
      const times = numbers(run.times);
      return { line: numbers(run.line), backward: times[times.length - 1] < times[0] };
    });
  }

  /** Returns a range that shows the graph of one state's rate, but not its poles. @returns {Point} */
  rateRange() {
    const rates = Array.from(this.lines.rate).filter((y, i) => i % 2 && Number.isFinite(y)).sort((a, b) => a - b);
    const low = Math.min(rates[Math.floor(0.1 * rates.length)], 0), high = Math.max(rates[Math.floor(0.9 * rates.length)], 0);
    const margin = 0.25 * (high - low);
    return margin > 0 ? [low - margin, high + margin] : [-1, 1];
  }

  /** Returns the part of a box that lies around the runs and the equilibria. @param {Box} box */
  around([low, high]) {
    const [xs, ys] = [0, 1].map((k) => {
      const values = [...this.runs.flatMap(({ line }) => Array.from(line).filter((_, i) => i % 2 === k)), ...this.marks.map(({ at }) => at[k])];
      const [from, to] = range(values), margin = 0.4 * (to - from);
      if (!this.runs.length || !(margin > 1e-4 * (high[k] - low[k])) || from > high[k] || to < low[k]) return [low[k], high[k]];
      return [Math.max(from - margin, low[k]), Math.min(to + margin, high[k])].map((x) => rounded(x, 1000 * margin));
    });
    return /** @type {Box} */ ([[xs[0], ys[0]], [xs[1], ys[1]]]);
  }

  /** @type {(box: Box, names: string[]) => void} */
  draw(box, names) {
    const axes = this.axes = new Axes($("plane"), box, names);
    $("axes").replaceChildren(axes.draw());
    set($("area"), axes.area());
    if (this.basins) {
      const [low, high] = this.basins.window, [x, top] = axes.place(low[0], high[1]), [right, bottom] = axes.place(high[0], low[1]);
      set($("basins"), { x, width: right - x, ...this.lines.rate ? { y: 0, height: axes.height } : { y: top, height: bottom - top } });
    }
    $("lines").replaceChildren(...Object.entries(kinds).filter(([kind]) => this.lines[kind]).flatMap(([kind, head]) =>
      this.paths(kind, axes.lines(this.lines[kind]), head)));
    $("runs").replaceChildren(...this.runs.map(({ line, backward }) => {
      const lines = axes.lines(this.lines.rate ? line.map((x, i) => i % 2 ? 0 : x) : line), [cx, cy] = lines[0]?.[0] ?? [-99, -99];
      return svg("g", {}, ...this.paths("run", lines, backward ? -0.5 : 0.5), svg("circle", { cx, cy, r: 0.25 * axes.unit, class: "run start" }));
    }));
    $("tip").hidden = true;
    $("marks").replaceChildren(...this.marks.map((mark) => this.explained(mark)));
    this.showStep(this.step);
  }

  /** Marks the present at a step of the last run. @param {number} step */
  showStep(step) {
    this.step = step;
    const line = this.runs.at(-1)?.line.filter((x) => !Number.isNaN(x)) ?? [], shown = 2 * step + 2 < line.length; // at the end it would hide an equilibrium
    const [cx, cy] = shown ? this.axes.place(line[2 * step], this.lines.rate ? 0 : line[2 * step + 1]) : [0, 0];
    set($("present"), { cx, cy, r: shown ? 0.3 * this.axes.unit : 0 });
  }

  /** Draws lines, each with an arrowhead in its visible part that points backward if its size is negative.
   * @type {(kind: string, lines: Point[][], head: number) => SVGElement[]} */
  paths(kind, lines, head) {
    const { width, height, unit } = this.axes, size = head * unit;
    let heads = "", total = 0;
    for (const line of head ? lines : []) {
      let length = 0;
      const along = line.map(([x, y], i) => length += i && x >= 0 && x <= width && y >= 0 && y <= height ? Math.hypot(x - line[i - 1][0], y - line[i - 1][1]) : 0);
      total += length;
      if (length < 2.5 * unit) continue;
      const where = Math.min(length / 2, width / 2), i = along.findIndex((s) => s >= where), step = along[i] - along[i - 1];
      const dx = (line[i][0] - line[i - 1][0]) / step, dy = (line[i][1] - line[i - 1][1]) / step;
      const x = line[i][0] - (along[i] - where) * dx, y = line[i][1] - (along[i] - where) * dy, u = size * dx, v = size * dy;
      heads += outline([[[x + u, y + v], [x - u + 0.7 * v, y - v - 0.7 * u], [x - u - 0.7 * v, y - v + 0.7 * u]]]);
    }
    return [svg("path", { d: outline(lines), class: total > 12 * width ? `${kind} tangle` : kind }), svg("path", { d: heads, class: `${kind} heads` })];
  }

  /** Filled is stable, hollow unstable, and half filled a saddle. @type {(mark: Mark, at: Point, size: number) => SVGElement} */
  symbol(mark, [x, y], size) {
    const r = size * this.axes.unit;
    return svg("g", { class: `mark ${mark.stability}`, transform: `translate(${x} ${y})` }, svg("circle", { r }),
      mark.stability === "saddle" ? svg("path", { d: `M0 ${-r}A${r} ${r} 0 0 0 0 ${r}` }) : "");
  }

  /** Returns the symbol of an equilibrium, which tells its eigenvalues when hovered over or focused. @param {Mark} mark */
  explained(mark) {
    const { axes } = this, [x, y] = axes.place(...mark.at), tip = $("tip"), [low, high] = axes.box;
    const place = mark.at.slice(0, this.lines.rate ? 1 : 2).map((value, k) =>
      `${axes.names[k]} = ${brief(Math.abs(value) < 1e-12 * (high[k] - low[k]) ? 0 : value)}`);
    const text = `${mark.name}\n${place.join(", ")}\nλ = ${mark.eigenvalues?.join(", ").replaceAll("-", "−") ?? "not defined"}`;
    const symbol = set(this.symbol(mark, [x, y], 0.47), { tabindex: 0, role: "img", "aria-label": text });
    symbol.onpointerenter = symbol.onfocus = () => {
      tip.textContent = text, tip.hidden = false, tip.style.left = "0";
      tip.style.left = `${clamp(axes.left + x - tip.offsetWidth / 2, 0, $("frame").clientWidth - tip.offsetWidth)}px`;
      const need = tip.offsetHeight + axes.unit, above = y < axes.height / 2 ? y > need : y + need > axes.height; // outward, if there is room
      tip.style.top = `${axes.top + y + (above ? -need : axes.unit)}px`;
    };
    symbol.onpointerleave = symbol.onblur = () => { tip.hidden = true; };
    return symbol;
  }
}

/** Returns the stretches of the x axis on which a rate has one sign, each running the way of the flow. @param {ArrayLike<number>} rate */
function phaseLine(rate) {
  const stretches = [];
  for (let from = 0, i = 2; i < rate.length; i += 2) {
    if (Math.sign(rate[i + 1]) === Math.sign(rate[from + 1])) continue;
    const ends = rate[from + 1] > 0 ? [from, i - 2] : [i - 2, from];
    if (rate[from + 1]) stretches.push(rate[ends[0]], 0, (rate[from] + rate[i - 2]) / 2, 0, rate[ends[1]], 0, NaN, NaN);
    from = i;
  }
  return stretches;
}
