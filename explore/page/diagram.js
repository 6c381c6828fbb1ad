// The bifurcation diagram along one slider. It shows the plane's x against that.

/** @import {Branch, Point, Request, Scene} from "./server.js" */
/** @import {Axis} from "./sliders.js" */
import { $, Axes, brief, clamp, outline, range, rounded, set, svg, tell } from "./draw.js";
import { edition } from "./edits.js";
import { explain, numbers, updates } from "./server.js";

/**
 * @typedef {{value: number, state: Record<string, number>, period: number, extent: Record<string, number>[]}} Pick
 *   an equilibrium, a cycle with its period, or no state at all. extent holds the corners of a box around it
 * @typedef {ReturnType<typeof decoded>} Curve
 */

/** @param {Branch} branch */
function decoded(branch) {
  const [values, states, periods, min, max] = [branch.values, branch.states, branch.periods, branch.min, branch.max].map(numbers);
  return { ...branch, values, states, periods, sides: periods.length ? [min, max] : [states] };
}

export class Diagram {
  /** @type {Curve[]} */ curves = [];
  /** @type {Axis | undefined} */ axis;
  /** @type {Scene | undefined} */ scene;
  /** The length of a state. */ size = 1;
  axes = new Axes($("branches"), [[0, 0], [1, 1]], []);
  /** The key of the diagram that is shown or under way. */ asked = "";
  controller = new AbortController();

  /** @param {() => Request} request @param {(pick: Pick) => void} onPick */
  constructor(request, onPick) {
    this.request = request;
    $("branches").onclick = (event) => {
      const { pick, words } = this.nearest(event);
      $("pointed").textContent = words;
      onPick(pick);
    };
    $("branches").onpointermove = (event) => { $("pointed").textContent = this.nearest(event).words; };
    $("branches").onpointerleave = () => { $("pointed").textContent = ""; };
    new ResizeObserver(() => this.draw()).observe($("branches"));
  }

  /** Returns all that the diagram depends on, which leaves out its own slider's value. */
  key() {
    const { axis } = this, { changes, hold, axes } = this.request();
    return axis ? JSON.stringify([edition?.edition, axis.name, axis.from, axis.to, { ...changes, [axis.name]: undefined }, hold && axes]) : "";
  }

  /** Moves the mark, and fades a diagram that no longer holds. @type {(axis: Axis | undefined, scene: Scene | undefined) => void} */
  show(axis, scene) {
    if (axis?.name !== this.axis?.name) this.curves = [];
    this.axis = axis, this.scene = scene;
    document.body.classList.toggle("varying", Boolean(axis));
    if (this.key() !== this.asked) {
      this.controller.abort();
      this.asked = "", $("diagram").ariaBusy = "true";
    }
    this.draw();
  }

  async load() {
    const { axis } = this;
    if (!axis || this.asked) return;
    const { signal } = this.controller = new AbortController(), vary = { name: axis.name, from: axis.from, to: axis.to };
    let note = "";
    this.asked = this.key();
    tell("diagram-note", "Following the branches…");
    try {
      for await (const { diagram, error } of updates("diagram", { ...this.request(), vary }, signal)) {
        this.curves = diagram?.branches?.map(decoded) ?? [], this.size = diagram?.size ?? 1;
        note = error ?? (diagram?.note || (this.curves.length ? "" : "No equilibrium or cycle was found in the region."));
      }
    } catch (failure) {
      if (signal.aborted) return;
      this.curves = [], note = explain(failure);
    }
    tell("diagram-note", note);
    $("diagram").ariaBusy = "false";
    this.draw();
  }

  /** Returns a curve's lines, as value and height in turn: one for equilibria, and the two extremes for cycles. @param {Curve} curve */
  lines({ values, sides }) {
    const element = this.scene?.elements.indexOf(this.scene.axes[0]) ?? 0;
    return sides.map((side) => Array.from(values).flatMap((value, i) => [value, side[i * this.size + element]]));
  }

  draw() {
    const { axis, scene } = this;
    if (!axis || !scene) return;
    const lines = this.curves.map((curve) => this.lines(curve)), [low, high] = range(lines.flat(2).filter((_, i) => i % 2));
    const margin = 0.1 * (high - low) || 1;
    const axes = this.axes = new Axes($("branches"), [[axis.from, low - margin], [axis.to, high + margin]], [axis.name, scene.captions[0]]);
    const [now] = axes.place(axis.value, 0), area = svg("svg", axes.area(), svg("path", { id: "slider-mark", d: `M${now} 0V${axes.height}` }));
    this.curves.forEach(({ label, name, stable, periods }, k) => {
      const pixels = lines[k].flatMap((line) => axes.lines(line)), kind = `${periods.length ? "of-cycles" : "of-equilibria"} ${stable ? "stable" : "unstable"}`;
      if (!label) {
        const crossings = pixels.flatMap((line) => heightsAt(line, now));
        area.append(svg("path", { d: outline(pixels), class: `branch ${kind}` }),
          ...crossings.map((cy) => svg("circle", { cx: now, cy, r: 0.25 * axes.unit, class: `crossing ${kind}` })));
      } else if (pixels.length) {
        const [x, y] = pixels[pixels.length - 1][0];
        area.append(svg("g", { class: "bifurcation", role: "img", "aria-label": name }, svg("circle", { cx: x, cy: y, r: 0.25 * axes.unit }),
          svg("text", { x: clamp(x - axes.unit, axes.unit, axes.width), y: y - 0.7 * axes.unit }, label)));
      }
    });
    $("branches").replaceChildren(axes.draw(), area);
    set($("branches"), { "aria-label": `Bifurcation diagram of ${scene.axes[0]} against ${axis.name}` });
  }

  /** Returns what lies under the pointer, with words for it. A bifurcation goes before the branches through it. @param {MouseEvent} event */
  nearest(event) {
    const { axes } = this, { left, top } = $("branches").getBoundingClientRect(), [[from], [to]] = axes.box;
    const pointer = /** @type {Point} */ ([event.clientX - left - axes.left, event.clientY - top - axes.top]);
    const value = rounded(clamp(axes.point(event.clientX - left, 0)[0], from, to), 10 * (to - from));
    let best = { distance: axes.unit, name: "", pick: /** @type {Pick} */ ({ value, state: {}, period: 0, extent: [] }) };
    for (const curve of this.asked ? this.curves : []) {
      for (const line of this.lines(curve)) {
        const near = closest(axes.lines(line).flat(), pointer), distance = near.distance - (curve.label && near.distance < axes.unit / 2 ? axes.unit : 0);
        if (distance < best.distance) best = { distance, name: curve.name, pick: this.pickAt(curve, near.position) };
      }
    }
    const { pick } = best, period = pick.period ? `, period ${brief(pick.period)}` : "";
    return { pick, words: `${this.axis?.name} = ${brief(pick.value)}${best.name && ": "}${best.name}${period}` };
  }

  /** Equilibria are interpolated. A cycle is one that was computed, since an unstable one magnifies any error.
   * @type {(curve: Curve, position: number) => Pick} */
  pickAt({ values, states, periods, sides, label }, position) {
    const i = periods.length ? Math.round(position) : Math.floor(position), share = periods.length ? 0 : position - i;
    const at = (/** @type {Float64Array} */ flat, /** @type {number} */ j, stride = this.size) =>
      flat[i * stride + j] + (share && share * (flat[(i + 1) * stride + j] - flat[i * stride + j]));
    const named = (/** @type {Float64Array} */ flat) => Object.fromEntries(this.scene?.elements.map((name, j) => [name, at(flat, j)]) ?? []);
    const value = at(values, 0, 1), width = this.axes.box[1][0] - this.axes.box[0][0];
    return {
      value: periods.length || label ? value : rounded(value, width), state: named(states), extent: sides.map(named),
      period: Number.isFinite(periods[i]) ? periods[i] : 0,
    };
  }
}

/** Returns the heights at which a line crosses a vertical. @type {(line: Point[], x: number) => number[]} */
function heightsAt(line, x) {
  return line.slice(1).flatMap(([x1, y1], i) => {
    const [x0, y0] = line[i];
    return x0 <= x !== x1 <= x ? [y0 + (y1 - y0) * (x - x0) / (x1 - x0)] : [];
  });
}

/** Returns the place on a line that is closest to a point, as the number of a corner with a fraction. @param {Point[]} line @param {Point} point */
function closest(line, [x, y]) {
  let best = { position: 0, distance: Infinity };
  line.forEach(([x0, y0], i) => {
    const [x1, y1] = line[i + 1] ?? line[i], dx = x1 - x0, dy = y1 - y0;
    const share = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy), 0, 1) || 0;
    const distance = Math.hypot(x0 + share * dx - x, y0 + share * dy - y);
    if (distance < best.distance) best = { position: i + share, distance };
  });
  return best;
}
