// Owns the wasm and the device, and does what the page asks.

import { openFolder, preload } from "./files.js";
import init, { linkedFiles, Screen, Stage } from "./wasm/renderer.js";

/** @import { Commands, Location, Message, Request } from "./protocol.js" */
/** @import { Events, Hit, Point } from "./data.js" */

/** A GPU that resets again and again takes the whole desktop with it. */
const MAX_LOSSES_IN_A_MINUTE = 3;

const canvas = new OffscreenCanvas(1, 1);
/** @type {Stage} */
let stage;
/** @type {Screen} */
let screen;
/** Commands wait for it, in order. @type {Promise<unknown>} */
let ready = Promise.resolve();
let recentLosses = 0;
/** All the changes to the default settings. */
let changed = {};
/** In the order of asking. @type {((hit: Hit | null) => void)[]} */
const picks = [];
const loads = { scene: new AbortController(), sky: new AbortController() };

/**
 * @param {Message} message
 * @param {Transferable[]} transfer
 */
const post = (message, transfer = []) => postMessage(message, transfer);
/** @param {Events["progress"]} progress */
const report = (progress) => post({ kind: "progress", progress });

/** @type {Commands} */
const commands = {
  async start(playing) {
    await init();
    stage = new Stage(playing);
    await openScreen();
  },
  configure(changes) {
    const wanted = merged(changed, changes);
    const settings = stage.configure(JSON.stringify(wanted));
    changed = wanted;
    return JSON.parse(settings);
  },
  async load(location, aspect) {
    const signal = overtake("scene");
    if (location === null) return JSON.parse(stage.showDemo(aspect));
    const folder = await open(location, signal);
    const read = await preload(folder, linkedFiles(folder.path, folder.bytes));
    signal.throwIfAborted();
    /** @type {(done: number, total: number) => void} */
    const progress = (done, total) => report({ task: "Building", done, total });
    return JSON.parse(stage.showModel(folder.path, folder.bytes, { read, progress }, aspect));
  },
  async loadSky(location) {
    const signal = overtake("sky");
    if (location === null) return stage.removeSky();
    const { path, bytes } = await open(location, signal);
    stage.showSky(path, bytes);
  },
  setPlaying(playing) {
    stage.playing = playing;
  },
  setAnimation: (name) => stage.setAnimation(name),
  setVariant: (name) => stage.setVariant(name),
  lookAt: (eye, target, fov) =>
    stage.lookAt(Float64Array.from(eye), Float64Array.from(target), fov),
  focus: (target) => stage.focus(Float64Array.from(target)),
  frameAll: (aspect) => stage.frameAll(aspect),
  move(gesture) {
    if (gesture[0] === "dolly") stage.dolly(gesture[1]);
    else if (gesture[0] === "fly") stage.fly(gesture[1], gesture[2], gesture[3]);
    else stage[gesture[0]](gesture[1], gesture[2]);
  },
  pick(across, down) {
    screen.pick(across, down);
    post({ kind: "changed" });
    return new Promise((resolve) => picks.push(resolve));
  },
  async draw(width, height, seconds) {
    if (screen.draw(stage, width, height, seconds)) {
      const picture = canvas.transferToImageBitmap();
      post({ kind: "picture", picture }, [picture]);
    }
    for (let numbers = screen.picked(stage); numbers; numbers = screen.picked(stage)) {
      const [position, normal] = /** @type {[Point, Point]} */ ([
        [...numbers.slice(0, 3)],
        [...numbers.slice(3)],
      ]);
      picks.shift()?.(numbers.length > 0 ? { position, normal } : null);
    }
    const more = !screen.idle;
    // This fails only with the device, whose loss is handled.
    await screen.device.queue.onSubmittedWorkDone().catch(() => {});
    return more;
  },
};

self.onmessage = async (/** @type {MessageEvent<Request>} */ { data: { id, name, args } }) => {
  try {
    const result = ready.then(() => Reflect.apply(commands[name], null, args));
    if (name === "start") ready = result;
    const value = await result;
    if (name !== "draw" && name !== "pick") {
      screen.disturb();
      post({ kind: "changed" });
    }
    post({ kind: "result", id, value });
  } catch (thrown) {
    const error = thrown instanceof Error ? thrown : new Error(String(thrown));
    const isTrap = error instanceof WebAssembly.RuntimeError;
    post(isTrap ? { kind: "crash", message: error.message } : { kind: "failure", id, error });
  }
};

async function openScreen() {
  const old = screen;
  screen = await Screen.open(canvas);
  old?.free();
  const { device } = screen;
  device.onuncapturederror = ({ error }) => {
    post({ kind: "error", error: new Error(`WebGPU: ${error.message}`) });
  };
  void device.lost.then(({ message }) => {
    ready = recover(message).catch((error) => post({ kind: "crash", message: error.message }));
  });
}

/** @param {string} cause */
async function recover(cause) {
  setTimeout(() => recentLosses--, 60_000);
  if (++recentLosses > MAX_LOSSES_IN_A_MINUTE) throw new Error(`the GPU keeps failing. ${cause}`);
  for (const answer of picks.splice(0)) answer(null);
  await openScreen();
  post({ kind: "changed" });
}

/**
 * Cancels the load of this kind that is under way.
 * @param {keyof typeof loads} kind
 */
function overtake(kind) {
  loads[kind].abort(new DOMException("A later load has overtaken this one.", "AbortError"));
  loads[kind] = new AbortController();
  return loads[kind].signal;
}

/**
 * @param {Location} location
 * @param {AbortSignal} signal
 */
function open(location, signal) {
  return openFolder(location, report, signal).finally(() => signal.throwIfAborted());
}

/**
 * @param {object} base
 * @param {object} changes
 * @returns {object}
 */
function merged(base, changes) {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const entries = given.map(([key, value]) => {
    const old = Reflect.get(base, key);
    return [key, value instanceof Object && old instanceof Object ? merged(old, value) : value];
  });
  return { ...base, ...Object.fromEntries(entries) };
}
