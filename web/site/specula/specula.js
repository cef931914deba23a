// The public API, which specula.d.ts documents. The renderer runs in a worker, so that building a
// model never stalls the page.

import { listen } from "./input.js";
import { FrameLoop } from "./loop.js";
import { Remote } from "./remote.js";

/** @import { Location, Notice } from "./protocol.js" */
/** @import { ControlMode, Events, Source, Viewer } from "./specula.js" */

/** @type {typeof import("./specula.js").createViewer} */
export async function createViewer(canvas, options = {}) {
  let { controls = "orbit", playing = true } = options;
  await requireWebGpu();
  const context = canvas.getContext("bitmaprenderer");
  if (!context) throw new Error("The canvas already has a context of another kind.");

  /** @type {{ [Name in keyof Events]: Set<(detail: Events[Name]) => void> }} */
  const listeners = { progress: new Set(), frame: new Set(), error: new Set() };
  /**
   * @template {keyof Events} Name
   * @param {Name} name
   * @param {Events[Name]} detail
   */
  const emit = (name, detail) => {
    if (name === "error" && listeners.error.size === 0) reportError(detail);
    for (const listener of [...listeners[name]]) queueMicrotask(() => listener(detail));
  };
  const life = new AbortController();
  const remote = new Remote((/** @type {Notice} */ notice) => {
    if (notice.kind === "picture") context.transferFromImageBitmap(notice.picture);
    else if (notice.kind === "progress") emit("progress", notice.progress);
    else if (notice.kind === "changed") loop.wake();
    else emit("error", notice.error);
    if (remote.closedBy) life.abort(remote.closedBy);
  });
  /** For calls that nobody waits for. @param {Error} error */
  const failed = (error) => error === remote.closedBy || emit("error", error);
  const dispose = () => {
    remote.close(new DOMException("The viewer has been disposed of.", "AbortError"));
    life.abort(remote.closedBy);
  };

  /** @type {import("./loop.js").Painter} */
  const painter = {
    draw: (width, height, seconds) => remote.call("draw", width, height, seconds),
    drawn: (frame) => emit("frame", frame),
    failed,
  };
  const loop = new FrameLoop(canvas, options.maxPixelRatio ?? 2, painter, life.signal);
  let input = new AbortController();
  life.signal.addEventListener("abort", () => input.abort());
  /** @type {import("./input.js").Handlers} */
  const handlers = {
    move: (gesture) => remote.call("move", gesture).catch(failed),
    frameAll: () => viewer.frameAll().catch(failed),
    async focusOn(x, y) {
      const hit = await viewer.pick(x, y).catch(() => null);
      if (hit) viewer.focus(hit.position).catch(failed);
    },
  };

  let [, settings] = await Promise.all([
    remote.call("start", playing),
    remote.call("configure", options.settings ?? {}),
  ]).catch((error) => {
    dispose();
    throw error;
  });

  /** @param {Location | null} location */
  const load = async (location) => {
    const scene = await remote.call("load", location, loop.aspect);
    loop.hasScene = true;
    loop.wake();
    return scene;
  };

  /** @type {Viewer} */
  const viewer = {
    get controls() {
      return controls;
    },
    set controls(/** @type {ControlMode} */ mode) {
      controls = mode;
      input.abort();
      input = new AbortController();
      if (mode !== "none" && !life.signal.aborted) listen(canvas, mode, handlers, input.signal);
    },
    get playing() {
      return playing;
    },
    set playing(value) {
      playing = value;
      remote.call("setPlaying", value).catch(failed);
    },
    get settings() {
      return settings;
    },
    async configure(changes) {
      settings = await remote.call("configure", changes);
    },
    load: async (source) => load(locate(source)),
    loadDemo: () => load(null),
    loadSky: async (source) => remote.call("loadSky", source === null ? null : locate(source)),
    setAnimation: (name) => remote.call("setAnimation", name),
    setVariant: (name) => remote.call("setVariant", name),
    lookAt: (eye, target, fov = 45) => remote.call("lookAt", eye, target, fov),
    focus: (target) => remote.call("focus", target),
    frameAll: () => remote.call("frameAll", loop.aspect),
    pick: async (x, y) =>
      loop.hasScene ? remote.call("pick", x / canvas.clientWidth, y / canvas.clientHeight) : null,
    settled: () => loop.settled(),
    on(name, listener) {
      listeners[name].add(listener);
      return () => listeners[name].delete(listener);
    },
    dispose,
  };
  viewer.controls = controls;
  return viewer;
}

async function requireWebGpu() {
  if (await navigator.gpu?.requestAdapter()) return;
  const why = !isSecureContext
    ? "It is offered only to pages on HTTPS or on localhost."
    : navigator.gpu
      ? "It is switched off, or does not support this GPU."
      : "Current versions of Chrome, Edge, Safari and Firefox have it on most systems.";
  throw new Error(`This browser has no WebGPU. ${why}`);
}

/**
 * @param {Source} source
 * @returns {Location}
 */
function locate(source) {
  if (typeof source === "string" || source instanceof URL) {
    return new URL(source, document.baseURI).href;
  }
  if (source instanceof Map) return source;
  const files = source instanceof Blob ? [source] : [...source];
  /** @param {Blob} file */
  const path = (file) => (file instanceof File ? file.webkitRelativePath || file.name : "file");
  return new Map(files.map((file) => [path(file), file]));
}
