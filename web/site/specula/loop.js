/** @import { Events } from "./data.js" */

/** One is encoded while the GPU draws the other. More would only add lag. */
const MAX_FRAMES_IN_FLIGHT = 2;
/** After a stall, time goes on from where it was. */
const MAX_STEP_SECONDS = 0.25;

/**
 * @typedef {object} Painter
 * @property {(width: number, height: number, seconds: number) => Promise<boolean>} draw
 *   Says whether another frame is needed.
 * @property {(frame: Events["frame"]) => void} drawn
 * @property {(error: Error) => void} failed
 */

/** Asks for frames of the canvas's size, while it is in sight and its picture still changes. */
export class FrameLoop {
  #canvas;
  #maxPixelRatio;
  #painter;
  #signal;
  /** Until this is set nothing is drawn, as an empty scene would compile shaders of its own. */
  hasScene = false;
  #box = { width: 0, height: 0 };
  #inSight = false;
  #wanted = false;
  /** Tells a frame that was the last from one that a change has overtaken. */
  #changes = 0;
  #inFlight = 0;
  #scheduled = false;
  /** @type {number | undefined} */
  #lastTime;
  /** @type {PromiseWithResolvers<void> | undefined} */
  #settling;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} maxPixelRatio
   * @param {Painter} painter
   * @param {AbortSignal} signal Ends it.
   */
  constructor(canvas, maxPixelRatio, painter, signal) {
    this.#canvas = canvas;
    this.#maxPixelRatio = maxPixelRatio;
    this.#painter = painter;
    this.#signal = signal;
    const sizes = new ResizeObserver((entries) => {
      this.#box = entries.at(-1)?.contentRect ?? this.#box;
      this.wake();
    });
    const sightings = new IntersectionObserver((entries) => {
      this.#inSight = entries.some((entry) => entry === entries.at(-1) && entry.isIntersecting);
      this.#schedule();
    });
    for (const observer of [sizes, sightings]) {
      observer.observe(canvas);
      signal.addEventListener("abort", () => observer.disconnect());
    }
    signal.addEventListener("abort", () => this.#settling?.reject(signal.reason));
    this.#watchPixelRatio();
  }

  /** The picture's width over its height. */
  get aspect() {
    const { clientWidth, clientHeight } = this.#canvas;
    return clientWidth && clientHeight ? clientWidth / clientHeight : 1;
  }

  /** Says that the picture is out of date. */
  wake() {
    this.#wanted = true;
    this.#changes++;
    this.#schedule();
  }

  /** @returns {Promise<void>} */
  async settled() {
    this.#signal.throwIfAborted();
    this.#settling ??= Promise.withResolvers();
    // One more frame gives the worker's word on it, after every call made so far.
    this.wake();
    await this.#settling.promise;
  }

  /** It changes with the page's zoom, and from one screen to another. */
  #watchPixelRatio() {
    const changed = () => {
      this.wake();
      this.#watchPixelRatio();
    };
    const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    query.addEventListener("change", changed, { once: true, signal: this.#signal });
  }

  #schedule() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame((time) => {
      this.#scheduled = false;
      const ratio = Math.min(devicePixelRatio, this.#maxPixelRatio);
      const width = Math.round(this.#box.width * ratio);
      const height = Math.round(this.#box.height * ratio);
      const shows = this.hasScene && this.#inSight && width * height > 0;
      if (!this.#wanted || !shows || this.#signal.aborted) {
        this.#lastTime = undefined;
      } else if (this.#inFlight < MAX_FRAMES_IN_FLIGHT) {
        const seconds = this.#lastTime === undefined ? 1 / 60 : (time - this.#lastTime) / 1000;
        this.#lastTime = time;
        void this.#draw(width, height, Math.min(seconds, MAX_STEP_SECONDS));
        this.#schedule();
      }
    });
  }

  /**
   * @param {number} width
   * @param {number} height
   * @param {number} seconds
   */
  async #draw(width, height, seconds) {
    const changes = this.#changes;
    this.#inFlight++;
    const outcome = await this.#painter.draw(width, height, seconds).catch((error) => error);
    this.#inFlight--;
    if (this.#signal.aborted) return;
    if (outcome !== true && changes === this.#changes) this.#wanted = false;
    const last = !this.#wanted && this.#inFlight === 0;
    const settling = this.#settling;
    if (last || outcome instanceof Error) this.#settling = undefined;
    if (outcome instanceof Error) {
      settling?.reject(outcome);
      this.#painter.failed(outcome);
    } else {
      if (last) settling?.resolve();
      this.#painter.drawn({ width, height, last });
    }
    this.#schedule();
  }
}
