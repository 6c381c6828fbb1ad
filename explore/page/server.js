// The page's side of the protocol. The types mirror those of the Go package.

/** @typedef {[number, number]} Point */
/** @typedef {[Point, Point]} Box its bottom left and its top right corner */
/** @typedef {string} Numbers the bytes of 64-bit floats, in base 64 */
/**
 * @typedef {{changes: Record<string, number>, duration: number, plane: boolean, axes: Point, window: Box | null,
 *   starts: {at: Point, backward: boolean}[], layers: Record<string, boolean>, cue: number[] | null}} Choices
 * @typedef {{name: string, state: boolean, given: number, value: number, min: number, max: number, step: number}} Slider
 * @typedef {{width: number, patterns: Numbers[], cue: Numbers}} Memory
 * @typedef {{title: string, sliders: Slider[] | null, elements: string[], axes: Point, window: Box, guessed: boolean,
 *   start: Numbers, duration: number, energy: boolean, caveats: string[] | null, warnings: string[] | null, command: string,
 *   memory: Memory | null}} Scene
 * @typedef {{at: Point, stability: string, name: string, eigenvalues: string[] | null}} Mark
 * @typedef {{lines: Record<string, Numbers>, equilibria: Mark[] | null, cycles: string[] | null}} Portrait
 * @typedef {{title: string, series: {name: string, values: Numbers}[]}} Chart
 * @typedef {{times: Numbers, line: Numbers, charts: Chart[] | null, frames: string | null, note: string}} Run
 * @typedef {{cells: number, window: Box, png: string, fates: {name: string, colour: string, share: number}[]}} Basins
 * @typedef {{scene?: Scene, portrait?: Portrait, runs?: Run[], basins?: Basins, error?: string}} Update
 * @typedef {{edition: number, error: string, line: number, excerpt: string}} Status
 */

/** @param {string} text */
export function bytes(text) {
  const raw = atob(text), result = new Uint8Array(raw.length);
  for (let i = 0; i < raw.length; i++) result[i] = raw.charCodeAt(i);
  return result;
}

/** @param {Numbers} text */
export const numbers = (text) => new Float64Array(bytes(text).buffer);

/**
 * Yields the parts of a view as the server sends them. Aborting the signal stops its work.
 * @param {Choices & {runsOnly: boolean}} request
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Update>}
 */
export async function* updates(request, signal) {
  const response = await fetch("view", { method: "POST", body: JSON.stringify(request), signal });
  const reader = /** @type {NonNullable<Response["body"]>} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done;) {
    const lines = chunk.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) {
      signal.throwIfAborted();
      yield JSON.parse(line);
    }
  }
}

/** @param {Choices & {format: string, cells: number}} request */
export async function picture(request) {
  const response = await fetch("export", { method: "POST", body: JSON.stringify(request) });
  if (!response.ok) throw new Error((await response.json()).error);
  return response.blob();
}

/** @returns {Promise<Status>} */
export const status = () => fetch("status").then((response) => response.json()).catch(() => (
  { edition: 0, line: 0, excerpt: "", error: "dynsim explore has stopped. Start it again to go on." }));
