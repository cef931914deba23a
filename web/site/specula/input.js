/** @import { Gesture } from "./protocol.js" */
/** @import { ControlMode } from "./specula.js" */

const PIXELS_PER_NOTCH = 100;
const LINES_PER_NOTCH = 3;
/** A touchpad's pinch arrives as a wheel with Ctrl, in much smaller steps. */
const PINCH_PIXELS_PER_NOTCH = 17;
const HURRY = 4;
/** By their place on the keyboard, whatever its layout: right and left, up and down, on and back. */
const AXES = /** @type {const} */ ([
  ["KeyD", "KeyA"],
  ["KeyE", "KeyQ"],
  ["KeyW", "KeyS"],
]);

/**
 * @typedef {object} Handlers
 * @property {(gesture: Gesture) => void} move
 * @property {(x: number, y: number) => void} focusOn
 * @property {() => void} frameAll
 */

/**
 * Turns a canvas's mouse, touch and key events into moves of the camera.
 * @param {HTMLCanvasElement} canvas
 * @param {Exclude<ControlMode, "none">} mode
 * @param {Handlers} handlers
 * @param {AbortSignal} signal Gives the canvas back as it was.
 */
export function listen(canvas, mode, { move, focusOn, frameAll }, signal) {
  const [touchAction, hadTabIndex] = [canvas.style.touchAction, canvas.hasAttribute("tabindex")];
  canvas.style.touchAction = "none";
  if (!hadTabIndex) canvas.tabIndex = 0;
  signal.addEventListener("abort", () => {
    canvas.style.touchAction = touchAction;
    if (!hadTabIndex) canvas.removeAttribute("tabindex");
  });
  listenToPointers(canvas, mode === "fly" ? "look" : "orbit", move, signal);
  listenToKeys(canvas, { move, frameAll }, signal);

  /** @param {WheelEvent} event */
  const wheel = (event) => {
    event.preventDefault();
    const pixels = event.ctrlKey ? PINCH_PIXELS_PER_NOTCH : PIXELS_PER_NOTCH;
    const notch = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? pixels : LINES_PER_NOTCH;
    move(["dolly", -event.deltaY / notch]);
  };
  canvas.addEventListener("wheel", wheel, { signal, passive: false });
  canvas.addEventListener("dblclick", (it) => focusOn(it.offsetX, it.offsetY), { signal });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {"orbit" | "look"} turn
 * @param {Handlers["move"]} move
 * @param {AbortSignal} signal
 */
function listenToPointers(canvas, turn, move, signal) {
  /** @type {Map<number, PointerEvent>} The last event of each pointer that is down. */
  const pressed = new Map();
  /** @param {PointerEvent} event */
  const press = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, event);
  };
  /** @param {PointerEvent} event */
  const drag = (event) => {
    const last = pressed.get(event.pointerId);
    if (!last) return;
    pressed.set(event.pointerId, event);
    // Each finger moves the middle of them all by its share.
    const scale = canvas.clientHeight * pressed.size;
    const pans = pressed.size > 1 || event.buttons !== 1 || event.shiftKey;
    move([pans ? "pan" : turn, (event.x - last.x) / scale, (event.y - last.y) / scale]);
    const other = [...pressed.values()].find((it) => it !== event);
    if (other) move(["dolly", 4 * Math.log2(gap(event, other) / gap(last, other))]);
  };
  canvas.addEventListener("pointerdown", press, { signal });
  canvas.addEventListener("pointermove", drag, { signal });
  for (const name of /** @type {const} */ (["pointerup", "pointercancel", "lostpointercapture"])) {
    canvas.addEventListener(name, (event) => pressed.delete(event.pointerId), { signal });
  }
}

/**
 * @param {PointerEvent} a
 * @param {PointerEvent} b
 */
function gap(a, b) {
  return Math.max(Math.hypot(a.x - b.x, a.y - b.y), 1);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Pick<Handlers, "move" | "frameAll">} handlers
 * @param {AbortSignal} signal
 */
function listenToKeys(canvas, { move, frameAll }, signal) {
  /** @type {Set<string>} */
  const held = new Set();
  let [speed, since, request] = [1, 0, 0];
  /** Flies as far as the held keys have asked for since it was last called. */
  const fly = () => {
    const now = performance.now();
    const reach = (speed * (now - since)) / 1000;
    since = now;
    /** @param {readonly [string, string]} axis */
    const along = ([on, back]) => (Number(held.has(on)) - Number(held.has(back))) * reach;
    cancelAnimationFrame(request);
    if (held.size === 0 || signal.aborted) return;
    move(["fly", along(AXES[0]), along(AXES[1]), along(AXES[2])]);
    request = requestAnimationFrame(fly);
  };
  /** @param {KeyboardEvent} event */
  const key = (event) => {
    fly();
    speed = event.shiftKey ? HURRY : 1;
    // The release of a key that is part of a shortcut may never arrive.
    if (event.ctrlKey || event.metaKey || event.altKey) held.clear();
    else if (event.type === "keyup") held.delete(event.code);
    else if (AXES.flat().some((code) => code === event.code)) held.add(event.code);
    else if (event.key.toLowerCase() === "f") frameAll();
    fly();
  };
  canvas.addEventListener("keydown", key, { signal });
  canvas.addEventListener("keyup", key, { signal });
  canvas.addEventListener("blur", () => held.clear(), { signal });
}
