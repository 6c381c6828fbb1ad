// Keeps one request under way, for the latest choices.

/** A moving slider would draw nothing if each move cancelled the last, so a request is safe for so many milliseconds. */
const grace = 200;

export class Latest {
  controller = new AbortController();
  /** Whether the request under way must not be cancelled yet, and whether a newer one waits for that. */
  safe = false;
  waiting = false;

  /** @param {(signal: AbortSignal) => Promise<void>} request */
  constructor(request) {
    this.request = request;
  }

  ask() {
    this.waiting = this.safe;
    if (this.waiting) return;
    this.controller.abort();
    const { signal } = this.controller = new AbortController();
    const release = () => signal.aborted || this.release();
    this.safe = true;
    setTimeout(release, grace);
    this.request(signal).finally(release);
  }

  /** Lets a newer request take over, as this one has shown enough. */
  release() {
    this.safe = false;
    if (this.waiting) this.ask();
  }
}
