// Draws the phase plane and its legend.

/** @import {Basins, Box, Drawing, Mark, Point, Portrait, Run} from "./server.js" */
import { $, Axes, brief, clamp, html, outline, range, rounded, set, svg } from "./draw.js";
import { numbers } from "./server.js";

/** The kinds of line from the bottom up, with the size of their arrowheads. Attractors lie over the runs that close in on them. */
const underRuns = {
  "energy": 0, "flow": 0.26, "rate": 0, "phase-line": 0.5, "nullcline-x": 0, "nullcline-y": 0, "stable-manifold": 0.45,
  "unstable-manifold": 0.45, "aperiodic": 0, "threshold": 0, "reset": 0,
};
const overRuns = { "stable-cycle": 0.55, "unstable-cycle": 0.55, "set": 0, "dots": 0 };

/** @type {(drawing: Drawing) => Record<string, ArrayLike<number>>} */
const decoded = (drawing) => Object.fromEntries(Object.entries(drawing).map(([kind, text]) => [kind, numbers(text)]));

export class Plane {
  axes = new Axes($("plane"), [[0, 0], [1, 1]], []);
  /** @type {Record<string, ArrayLike<number>>} */ lines = {};
  /** @type {Mark[]} */ marks = [];
  /** The attractors that come with the basins. @type {Record<string, ArrayLike<number>>} */ orbits = {};
  /** @type {{line: Float64Array, jumps: Float64Array, backward: boolean}[]} */ runs = [];
  /** The x and y of the last run at each of its steps. @type {Float64Array[]} */ path = [];
  /** @type {Basins | undefined} */ basins;
  /** The step of the last run that is marked as the present. */ step = 0;

  /** Where the equilibrium lies that has the focus. @type {Point | undefined} */ focused;

  constructor() {
    $("plane").addEventListener("focusout", () => { this.focused = undefined; });
  }

  clear() {
    this.setPortrait({ lines: {}, equilibria: [], cycles: [] });
    this.setBasins();
    this.setRuns([]);
  }

  /** @param {Portrait} portrait */
  setPortrait(portrait) {
    this.lines = decoded(portrait.lines);
    if (this.lines.rate) this.lines["phase-line"] = phaseLine(this.lines.rate);
    this.marks = portrait.equilibria ?? [];
    $("manifolds").hidden = !this.lines["stable-manifold"];
    $("resets").hidden = !this.lines.threshold;
    $("cycles").replaceChildren(...(portrait.cycles ?? []).map((text) => html("li", {}, html("i", { class: `key ${text.split(",")[0]}` }), text)));
    $("kinds").replaceChildren(...[...new Map(this.marks.map((mark) => [mark.name, mark])).values()].map((mark) =>
      html("li", {}, svg("svg", {}, this.symbol(mark, [0.55 * this.axes.unit, 0.55 * this.axes.unit], 0.33)), mark.name)));
  }

  /** @param {Basins} [basins] */
  setBasins(basins) {
    this.basins = basins, this.orbits = decoded(basins?.lines ?? {});
    set($("basins"), { href: basins ? `data:image/png;base64,${basins.png}` : "data:," });
    const most = 5, fates = basins?.fates ?? [];
    $("fates").replaceChildren(...fates.slice(0, most).map(({ name, colour, share }) => {
      const key = html("i", { class: "key" });
      key.style.color = `color-mix(in srgb, ${colour} 50%, white)`;
      return html("li", {}, key, `${name.replaceAll(/-(?=\d)/g, "−")}, ${brief(100 * share, 3)}%`);
    }), fates.length > most ? html("li", {}, `and ${fates.length - most} more`) : "",
    basins && basins.cells < 256 ? html("li", { class: "note" }, `coarse: ${basins.cells} cells a side`) : "");
  }

  /** @param {Run[]} runs */
  setRuns(runs) {
    this.runs = runs.map(({ line, jumps, backward }) => ({ line: numbers(line), jumps: numbers(jumps), backward }));
    this.path = runs.at(-1)?.path.map(numbers) ?? [];
  }

  /** Returns a window that also holds some points, or nothing if the present one does. @param {Point[]} points */
  widened(points) {
    const [low, high] = this.axes.box, outside = (/** @type {Point} */ at) => at.some((x, k) => x < low[k] || x > high[k]);
    if (!points.some(outside)) return undefined;
    const [xs, ys] = [0, 1].map((k) => {
      const [from, to] = range([low[k], high[k], ...points.map((at) => at[k])]), margin = 0.1 * (to - from);
      return [from < low[k] ? from - margin : from, to > high[k] ? to + margin : to].map((x) => rounded(x, to - from));
    });
    return /** @type {Box} */ ([[xs[0], ys[0]], [xs[1], ys[1]]]);
  }

  /** @type {(box: Box, names: string[], picked: Point) => void} */
  draw(box, names, picked) {
    const axes = this.axes = new Axes($("plane"), box, names), lines = { ...this.lines, ...this.orbits };
    $("axes").replaceChildren(axes.draw());
    set($("area"), axes.area());
    if (this.basins) {
      const [low, high] = this.basins.window, [x, top] = axes.place(low[0], high[1]), [right, bottom] = axes.place(high[0], low[1]);
      set($("basins"), { x, width: right - x, ...lines.rate ? { y: 0, height: axes.height } : { y: top, height: bottom - top } });
    }
    for (const [id, kinds] of Object.entries({ lines: underRuns, orbits: overRuns })) {
      $(id).replaceChildren(...Object.entries(kinds).filter(([kind]) => lines[kind]).flatMap(([kind, head]) => this.paths(kind, axes.lines(lines[kind]), head)));
    }
    $("runs").replaceChildren(...this.runs.map(({ line, jumps, backward }) => svg("g", {},
      ...this.paths("run", axes.lines(line), backward ? -0.5 : 0.5),
      svg("path", { d: outline(axes.lines(jumps)), class: "run jump" }),
      this.circle(svg("circle", { class: "run start" }), [line[0], line[1]], 0.25))));
    this.circle($("picked"), picked, 0.9);
    this.drawMarks();
    this.showStep(this.step);
  }

  /** Draws the equilibria anew. The focus passes to the nearest, and waits on the plane while a sketch has none. */
  drawMarks() {
    const { focused, marks, axes } = this, symbols = marks.map((mark) => this.explained(mark));
    $("tip").hidden = true;
    $("marks").replaceChildren(...symbols);
    this.focused = undefined;
    if (!focused) return;
    const [x, y] = axes.place(...focused), distances = marks.map(({ at }) => axes.place(...at)).map(([u, v]) => Math.hypot(u - x, v - y));
    (symbols[distances.indexOf(Math.min(...distances))] ?? $("plane")).focus({ preventScroll: true });
    if (!this.widened([focused])) this.focused ??= focused;
  }

  /** Moves a circle to a point, or hides it if that is none. @type {(element: Element, at: Point, size: number) => Element} */
  circle(element, at, size) {
    const [cx, cy] = this.axes.place(...at);
    return set(element, Number.isFinite(cx + cy) ? { cx, cy, r: size * this.axes.unit } : { r: 0 });
  }

  /** Marks the present at a step of the last run, but not at the end, where it would hide an equilibrium. @param {number} step */
  showStep(step) {
    const [xs = [], ys = []] = this.path;
    this.step = step;
    this.circle($("present"), step + 1 < xs.length ? [xs[step], ys[step]] : [NaN, NaN], 0.3);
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
      if (length < 2.5 * unit || kind === "run" && heads) continue; // a run comes in many pieces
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
    symbol.addEventListener("focus", () => { this.focused = mark.at; });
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
