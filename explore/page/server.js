// The page's side of the protocol. The types mirror those of the Go package.

/** @typedef {[number, number]} Point */
/** @typedef {[Point, Point]} Box its bottom left and its top right corner */
/** @typedef {string} Numbers the bytes of 64-bit floats, in base 64 */
/**
 * @typedef {{at: Record<string, number>, backward: boolean, duration: number}} Start
 * @typedef {{extent: number[], variant: number}} Swatch
 * @typedef {{changes: Record<string, number>, duration: number, plane: boolean, hold: boolean, axes: string[], window: Box | null,
 *   starts: Start[], layers: Record<string, boolean>, palette: Swatch[], cue: number[] | null, parts?: string, format?: string,
 *   cells?: number, vary?: {name: string, from: number, to: number}}} Request
 * @typedef {{name: string, state: boolean, given: number, value: number, min: number, max: number, step: number, via: string}} Slider
 * @typedef {{width: number, patterns: Numbers[], cue: Numbers}} Memory
 * @typedef {{title: string, sliders: Slider[] | null, elements: string[], axes: string[], captions: string[], window: Box,
 *   duration: number, energy: boolean, holdable: string, explanation: string, warnings: string[] | null, command: string,
 *   memory: Memory | null}} Scene
 * @typedef {{at: Point, stability: string, name: string, eigenvalues: string[] | null}} Mark
 * @typedef {Record<string, Numbers>} Drawing
 * @typedef {{lines: Drawing, equilibria: Mark[] | null, cycles: string[] | null}} Portrait
 * @typedef {{title: string, series: {name: string, values: Numbers}[]}} Chart
 * @typedef {{line: Numbers, jumps: Numbers, backward: boolean, times: Numbers, path: Numbers[], charts: Chart[] | null,
 *   frames: string | null, note: string}} Run
 * @typedef {{cells: number, window: Box, png: string, lines: Drawing, fates: {name: string, colour: string, share: number}[],
 *   palette: Swatch[] | null}} Basins
 * @typedef {{name: string, label: string, stable: boolean, values: Numbers, states: Numbers, periods: Numbers, min: Numbers,
 *   max: Numbers}} Branch
 * @typedef {{size: number, branches: Branch[] | null, note: string}} Diagram
 * @typedef {{scene?: Scene, portrait?: Portrait, runs?: Run[], basins?: Basins, diagram?: Diagram, error?: string}} Update
 * @typedef {{edition: string, file: string, given: Record<string, number>, duration: number, elements: number, size: number,
 *   error: string, line: number, excerpt: string}} Status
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
 * Yields the parts of an answer as the server sends them. Aborting the signal stops its work.
 * @param {"view" | "diagram"} route
 * @param {Request} request
 * @param {AbortSignal} [signal]
 * @returns {AsyncGenerator<Update>}
 */
export async function* updates(route, request, signal) {
  const response = await fetch(route, { method: "POST", body: JSON.stringify(request), signal });
  const reader = /** @type {NonNullable<Response["body"]>} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done;) {
    const lines = chunk.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) {
      signal?.throwIfAborted();
      yield JSON.parse(line);
    }
  }
}

/** @param {Request} request */
export async function picture(request) {
  const response = await fetch("export", { method: "POST", body: JSON.stringify(request) });
  if (!response.ok) throw new Error((await response.json()).error);
  const header = (/** @type {string} */ name) => decodeURIComponent(response.headers.get(name) ?? "");
  return { blob: await response.blob(), name: header("Picture-Name"), warning: header("Picture-Warning") };
}

/** Returns nothing if the server does not answer. @returns {Promise<Status | undefined>} */
export const status = () => fetch("status").then((response) => response.json()).catch(() => undefined);

/** Words a failure. That of a connection is a TypeError, whose message says nothing to a user. @param {unknown} failure */
export const explain = (failure) => failure instanceof TypeError ? "dynsim explore did not answer." : /** @type {Error} */ (failure).message;
