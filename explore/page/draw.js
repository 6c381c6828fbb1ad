// What all parts draw with. Text goes in as text nodes, never as markup.

/** @import {Box, Point} from "./server.js" */

/** @param {string} id */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ ($(id));

/** @param {string} id */
export const menu = (id) => /** @type {HTMLSelectElement} */ ($(id));

/** Shows a text, or hides its element if there is none. @type {(id: string, text: string) => void} */
export function tell(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text; // or a screen reader would say it again
  $(id).hidden = !text;
}

/** Fills a menu, unless it has those names already. @type {(id: string, names: string[], chosen: string) => void} */
export function offer(id, names, chosen) {
  if (menu(id).textContent !== names.join("")) menu(id).replaceChildren(...names.map((name) => html("option", {}, name)));
  menu(id).selectedIndex = Math.max(names.indexOf(chosen), 0);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function set(element, attributes, ...children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @type {<T extends keyof HTMLElementTagNameMap>(tag: T, attributes: Record<string, string | number>, ...children: (Node | string)[]) => HTMLElementTagNameMap[T]} */
export const html = (tag, attributes, ...children) => set(document.createElement(tag), attributes, ...children);

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, ...children);

export const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

/** @type {(x: number, low: number, high: number) => number} */
export const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

/** @type {(x: number, digits?: number) => string} */
export function brief(x, digits = 4) {
  const near = Number(x.toPrecision(digits)), size = Math.abs(near);
  return (size >= 1e6 || size > 0 && size < 1e-4 ? near.toExponential() : String(near)).replaceAll("-", "−");
}

/** Drops the digits that lie below a ten-thousandth of a width. @type {(x: number, width: number) => number} */
export const rounded = (x, width) => Number(x.toFixed(clamp(4 - Math.round(Math.log10(width)), 0, 100)));

/** Returns the least and the greatest of the finite values, or zeros. @param {number[]} values */
export function range(values) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  return [sorted[0] ?? 0, sorted.at(-1) ?? 0];
}

/** @type {Record<string, Point>} */
export const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** Returns round numbers in a range, about so many. @type {(low: number, high: number, most: number) => number[]} */
function ticks(low, high, most) {
  const least = (high - low) / most, unit = 10 ** Math.floor(Math.log10(least));
  const step = unit * ([1, 2, 5].find((m) => m * unit >= least) ?? 10), first = Math.ceil(low / step);
  return Array.from({ length: clamp(Math.floor(high / step) - first + 1, 0, 50) || 0 }, (_, i) => rounded((first + i) * step, step));
}

/** A box of data on an element's pixels, with room for its axes. Places count from the corner of the data. */
export class Axes {
  /**
   * @param {Element} element
   * @param {Box} box
   * @param {string[]} names of the axes, or none
   */
  constructor(element, box, names) {
    const { width, height } = element.getBoundingClientRect(), unit = rem(), named = names.length ? 1.5 * unit : 0;
    this.box = box, this.names = names, this.unit = unit, this.top = 0.5 * unit;
    this.height = Math.max(height - 2 * unit - named, 1);
    this.ys = ticks(box[0][1], box[1][1], Math.max(this.height / (2.6 * unit), 4.5));
    this.left = named + unit * (0.7 + 0.5 * Math.max(4, ...this.ys.map((y) => brief(y, 12).length)));
    this.width = Math.max(width - this.left - unit, 1);
  }

  /** Far points are pulled in, since browsers draw them badly. @type {(x: number, y: number) => Point} */
  place(x, y) {
    const [low, high] = this.box;
    return [clamp((x - low[0]) / (high[0] - low[0]) * this.width, -1e6, 1e6), clamp((high[1] - y) / (high[1] - low[1]) * this.height, -1e6, 1e6)];
  }

  /** Returns the data at a pixel of the element. @type {(x: number, y: number) => Point} */
  point(x, y) {
    const [low, high] = this.box;
    return [low[0] + (x - this.left) / this.width * (high[0] - low[0]), high[1] - (y - this.top) / this.height * (high[1] - low[1])];
  }

  /** Returns the attributes of an inner svg that holds the data. */
  area() {
    return { x: this.left, y: this.top, width: this.width, height: this.height };
  }

  /** Draws the border, the grid, the ticks and the names. */
  draw() {
    const { box: [low, high], width, height, unit } = this;
    const group = svg("g", { transform: `translate(${this.left} ${this.top})` });
    const digits = brief(rounded(high[0], 100 * (high[0] - low[0])), 12).length;
    let grid = "";
    for (const value of ticks(low[0], high[0], Math.max(width / (unit * Math.max(3, 0.7 * digits)), 2.5))) {
      const [x] = this.place(value, 0);
      grid += `M${x} 0V${height}`;
      group.append(svg("text", { x, y: height + 0.8 * unit }, brief(value, 12)));
    }
    for (const value of this.ys) {
      const [, y] = this.place(0, value);
      grid += `M0 ${y}H${width}`;
      group.append(svg("text", { x: -0.4 * unit, y, class: "left" }, brief(value, 12)));
    }
    return set(group, {}, svg("path", { d: grid, class: "grid" }), svg("path", { d: `M0 0H${width}V${height}H0Z`, class: "border" }),
      svg("text", { x: width / 2, y: height + 2.2 * unit, class: "name" }, this.names[0] ?? ""),
      svg("text", { transform: `translate(${0.8 * unit - this.left} ${height / 2}) rotate(-90)`, class: "name" }, this.names[1] ?? ""));
  }

  /** Splits x and y in turn into lines of pixels, at each NaN. @param {ArrayLike<number>} flat */
  lines(flat) {
    const lines = /** @type {Point[][]} */ ([[]]);
    for (let i = 0; i < flat.length; i += 2) {
      if (Number.isFinite(flat[i] + flat[i + 1])) lines[lines.length - 1].push(this.place(flat[i], flat[i + 1]));
      else lines.push([]);
    }
    return lines.filter((line) => line.length);
  }
}

/** @param {Point[][]} lines */
export const outline = (lines) => lines.map((line) => "M" + line.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")).join("");
