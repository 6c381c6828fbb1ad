// The boards of a Hopfield memory: a cue to paint, and the network as it settles.

/** @import {Memory, Run} from "./server.js" */
import { $, arrows, clamp, html } from "./draw.js";
import { bytes, numbers } from "./server.js";

export class Boards {
  /** @type {number[]} */ cue = [];
  width = 1;
  frames = new Uint8Array();
  /** The stored patterns as they came, to tell when they change. */ stored = "";
  /** Whether a stroke is under way. */ painting = false;

  /** @param {(cue: number[]) => void} onCue */
  constructor(onCue) {
    this.onCue = onCue;
    $("corrupt").onclick = () => this.change((x) => Math.random() < 0.1 ? -x : x);
    $("halve").onclick = () => this.change((x, i) => i < this.cue.length / 2 ? x : 0);
    $("invert").onclick = () => this.change((x) => -x);
    $("blank").onclick = () => this.change(() => 0);

    const board = $("cue"), height = () => Math.ceil(this.cue.length / this.width);
    const cell = (/** @type {number} */ column, /** @type {number} */ row) =>
      Math.min(clamp(Math.floor(row), 0, height() - 1) * this.width + clamp(Math.floor(column), 0, this.width - 1), this.cue.length - 1);
    const under = (/** @type {number} */ x, /** @type {number} */ y) => cell(x / board.clientWidth * this.width, y / board.clientHeight * height());
    board.onpointerdown = (down) => {
      if (down.button) return;
      const ink = this.cue[under(down.offsetX, down.offsetY)] > 0 ? -1 : 1;
      let [x, y] = [down.offsetX, down.offsetY];
      const stroke = (/** @type {PointerEvent} */ { offsetX, offsetY }) => {
        for (let s = 0; s <= 32; s++) this.cue[under(x + (offsetX - x) * s / 32, y + (offsetY - y) * s / 32)] = ink;
        [x, y] = [offsetX, offsetY];
        this.paint(board, this.cue);
      };
      board.setPointerCapture(down.pointerId);
      this.painting = true, board.onpointermove = stroke;
      stroke(down);
      board.onpointerup = board.onpointercancel = () => {
        this.painting = false, board.onpointermove = board.onpointerup = board.onpointercancel = null;
        this.change((x) => x);
      };
    };

    let brush = 0;
    const aim = ([right, up] = [0, 0]) => {
      brush = cell(brush % this.width + right, Math.floor(brush / this.width) - up);
      const w = 100 / this.width, h = 100 / height();
      Object.assign($("brush").style, { width: `${w}%`, height: `${h}%`, left: `${brush % this.width * w}%`, top: `${Math.floor(brush / this.width) * h}%` });
    };
    board.onfocus = () => aim();
    board.onkeydown = (event) => {
      if (arrows[event.key]) aim(arrows[event.key]);
      else if (event.key === " " || event.key === "Enter") this.change((x, i) => i !== brush ? x : x > 0 ? -1 : 1);
      else return;
      event.preventDefault();
    };
  }

  /** @param {(x: number, i: number) => number} to */
  change(to) {
    this.paint($("cue"), this.cue = this.cue.map(to));
    this.onCue(this.cue);
  }

  /** @type {(memory: Memory, painted: number[] | null) => void} */
  setMemory(memory, painted) {
    const given = Array.from(numbers(memory.cue));
    if (!this.painting) this.cue = painted?.length === given.length ? painted : given;
    this.width = memory.width;
    $("boards").style.setProperty("--aspect", String(this.width / Math.ceil(given.length / this.width)));
    this.paint($("cue"), this.cue);
    if (this.stored === (this.stored = memory.width + memory.patterns.join())) return;
    $("patterns").replaceChildren(...memory.patterns.map(numbers).map((pattern, k) => {
      const button = html("button", { title: `Take pattern ${k} as the cue` }, this.paint(html("canvas", {}), pattern), String(k));
      button.onclick = () => this.change((_, i) => pattern[i]);
      return button;
    }));
  }

  /** @param {Run} [run] */
  setRun(run) {
    this.frames = bytes(run?.frames ?? "");
  }

  /** @param {number} step */
  showStep(step) {
    const n = this.cue.length, frame = this.frames.subarray(step * n, (step + 1) * n);
    if (frame.length) this.paint($("state"), Array.from(frame, (x) => (x - 128) / 127));
  }

  /** Gives a canvas a pixel for each neuron, from white for -1 to black for 1. @type {(element: HTMLElement, values: ArrayLike<number>) => HTMLElement} */
  paint(element, values) {
    const canvas = /** @type {HTMLCanvasElement} */ (element), image = new ImageData(this.width, Math.ceil(values.length / this.width));
    for (let i = 0; i < values.length; i++) {
      const grey = 142 - 108 * clamp(values[i], -1, 1);
      image.data.set([grey, grey, grey, 255], 4 * i);
    }
    canvas.width = image.width, canvas.height = image.height;
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    return canvas;
  }
}
