// Turns the pointer and the keys on the plane into runs, pans and zooms.

/** @import {Box, Point} from "./server.js" */
/** @import {Plane} from "./plane.js" */
import { $, arrows, clamp, rounded, set } from "./draw.js";

/**
 * @param {Plane} plane
 * @param {{start: (at: Point, reversed: boolean) => void, move: (box: Box | null) => void}} on a null box is the model's own
 */
export function steer(plane, on) {
  const element = $("plane"), crosshair = /** @type {Point} */ ([0.5, 0.5]);
  const widths = () => [0, 1].map((k) => plane.axes.box[1][k] - plane.axes.box[0][k]);
  const pointAt = (/** @type {MouseEvent} */ event) => {
    const { left, top } = element.getBoundingClientRect();
    return plane.axes.point(event.clientX - left, event.clientY - top);
  };
  const share = (/** @type {Point} */ at) => /** @type {Point} */ (at.map((s, k) => plane.axes.box[0][k] + s * widths()[k]));

  /** Moves each coordinate of the window's corners. @param {(x: number, k: number) => number} to */
  function move(to) {
    const box = /** @type {Box} */ (plane.axes.box.map((corner) => corner.map((x, k) => rounded(to(x, k), widths()[k]))));
    if (box[0].every((low, k) => box[1][k] - low > 1e-8 * Math.max(Math.abs(low), 1e-20) && box[1][k] - low < 1e20)) on.move(box);
  }

  /** About a point beside one axis, only that axis zooms. @param {number} factor */
  function zoom(factor, about = plane.focused ?? share([0.5, 0.5])) {
    move((x, k) => about[k] < plane.axes.box[0][k] ? x : about[k] + factor * (x - about[k]));
  }

  /** @type {(at: Point, reversed: boolean) => void} */
  function start(at, reversed) {
    const [low, high] = plane.axes.box;
    if (at.every((x, k) => x >= low[k] && x <= high[k])) on.start(/** @type {Point} */ (at.map((x, k) => rounded(x, widths()[k]))), reversed);
  }

  element.onpointerdown = (down) => {
    if (down.button || !down.isPrimary) return;
    const held = pointAt(down);
    let dragged = false;
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (event) => {
      dragged ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 5;
      const at = pointAt(event);
      if (dragged && event.isPrimary) move((x, k) => x + held[k] - at[k]);
    };
    element.onpointerup = element.onpointercancel = () => element.onpointermove = null;
    element.onclick = (event) => {
      if (!dragged && event.detail < 2) start(held, event.shiftKey); // a double click is one
    };
  };
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(clamp(event.deltaY, -120, 120) / 600), pointAt(event));
  }, { passive: false });
  $("zoom-in").onclick = () => zoom(1 / 1.5);
  $("zoom-out").onclick = () => zoom(1.5);
  $("home").onclick = () => on.move(null);

  function aim() {
    const [x, y] = plane.axes.place(...share(crosshair)), r = plane.axes.unit;
    set($("crosshair"), { d: `M${x - r} ${y}h${2 * r}M${x} ${y - r}v${2 * r}` });
  }
  element.addEventListener("focus", aim);
  element.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const way = arrows[event.key], button = { "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", "0": "home", "Delete": "clear" }[event.key];
    if (way && event.shiftKey) move((x, k) => x + 0.1 * way[k] * widths()[k]);
    else if (way) way.forEach((step, k) => crosshair[k] = clamp(crosshair[k] + 0.025 * step, 0.001, 0.999));
    else if (event.key === "Enter" || event.key === " ") start(share(crosshair), event.shiftKey);
    else if (/^[xy]$/i.test(event.key)) zoom(event.shiftKey ? 1.5 : 1 / 1.5, share(/x/i.test(event.key) ? [0.5, -1] : [-1, 0.5]));
    else if (button) $(button).click();
    else return;
    event.preventDefault();
    aim();
  };
}
