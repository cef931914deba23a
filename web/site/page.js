// The demo page. It uses only the public API.

import { droppedFiles } from "./drop.js";
import { createViewer } from "./specula/specula.js";

/** @import { ControlMode, Events, Source, Viewer } from "./specula/specula.js" */

const SKY = /\.hdr$/i;
const DRAWING = "Compiling shaders…";

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
function element(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`The page has no #${id}.`);
}

const status = element("status", HTMLElement);
const warnings = element("warnings", HTMLElement);
const problem = element("error", HTMLElement);
const animations = element("animation", HTMLSelectElement);
const variants = element("variant", HTMLSelectElement);
const ownSky = element("own-sky", HTMLButtonElement);

/** @param {Error} error */
function showError(error) {
  if (error.name === "AbortError") return;
  status.textContent = "";
  problem.textContent = error.message;
}

/** @param {Events["progress"]} progress */
function showProgress({ task, done, total }) {
  const unit = task === "Reading" ? "MB" : "meshes and images";
  /** @param {number} count */
  const text = (count) => (task === "Reading" ? (count / 1e6).toFixed(1) : String(count));
  status.textContent = `${task} ${text(done)}${total ? ` of ${text(total)}` : ""} ${unit}`;
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[]} names
 */
function offer(select, names) {
  select.replaceChildren(...names.map((name) => new Option(name, name)));
  select.parentElement?.toggleAttribute("hidden", names.length < 2);
}

/**
 * Loads a scene and a sky, and tells how that goes. What is undefined stays as it is.
 * @param {Viewer} viewer
 * @param {{ model?: Source | null, sky?: string | Blob | null }} wanted `null` is the built-in one.
 */
async function open(viewer, { model, sky }) {
  [status.textContent, problem.textContent] = ["Loading…", ""];
  const loadScene = async () => {
    if (model === undefined) return;
    const scene = await (model === null ? viewer.loadDemo() : viewer.load(model));
    offer(animations, scene.animations);
    offer(variants, ["Default", ...scene.variants]);
    warnings.textContent = scene.warnings.join("\n");
  };
  const loadSky = async () => {
    if (sky === undefined) return;
    await viewer.loadSky(sky);
    ownSky.hidden = sky === null;
  };
  const results = await Promise.allSettled([loadScene(), loadSky()]);
  const failures = results.filter((result) => result.status === "rejected");
  if (failures.length === 0) status.textContent = model === undefined ? "" : DRAWING;
  for (const { reason } of failures) showError(reason);
}

/**
 * @param {Viewer} viewer
 * @param {Map<string, Blob>} files
 */
async function openFiles(viewer, files) {
  if (files.size === 0) return;
  const sky = [...files].find(([path]) => SKY.test(path))?.[1];
  const rest = new Map([...files].filter(([path]) => !SKY.test(path)));
  await open(viewer, { model: rest.size > 0 ? rest : undefined, sky });
}

/** @param {Viewer} viewer */
function connectFiles(viewer) {
  const chooser = element("files", HTMLInputElement);
  element("open", HTMLElement).onclick = () => chooser.click();
  chooser.onchange = () => {
    void openFiles(viewer, new Map([...(chooser.files ?? [])].map((file) => [file.name, file])));
    // The same file can then be chosen again.
    chooser.value = "";
  };
  window.ondragover = (event) => event.preventDefault();
  window.ondrop = (event) => {
    event.preventDefault();
    if (!event.dataTransfer) return;
    droppedFiles(event.dataTransfer).then((files) => openFiles(viewer, files), showError);
  };
  element("demo", HTMLElement).onclick = () => open(viewer, { model: null });
  ownSky.onclick = () => open(viewer, { sky: null });
}

/** @param {Viewer} viewer */
function connectScene(viewer) {
  const [playing, mode] = [
    element("playing", HTMLInputElement),
    element("mode", HTMLSelectElement),
  ];
  [playing.checked, mode.value] = [viewer.playing, viewer.controls];
  playing.onchange = () => {
    viewer.playing = playing.checked;
  };
  mode.onchange = () => {
    viewer.controls = /** @type {ControlMode} */ (mode.value);
  };
  element("frame", HTMLElement).onclick = () => viewer.frameAll().catch(showError);
  animations.onchange = () => viewer.setAnimation(animations.value).catch(showError);
  variants.onchange = () =>
    viewer.setVariant(variants.selectedIndex > 0 ? variants.value : null).catch(showError);
}

/**
 * Each field's name is the path of its setting.
 * @param {Viewer} viewer
 */
function connectSettings(viewer) {
  for (const field of element("settings", HTMLFormElement).elements) {
    if (!(field instanceof HTMLInputElement || field instanceof HTMLSelectElement)) continue;
    const keys = field.name.split(".");
    const property = { checkbox: "checked", range: "valueAsNumber" }[String(field.type)] ?? "value";
    const now = keys.reduce((group, key) => Reflect.get(group, key), viewer.settings);
    Reflect.set(field, property, now);
    field.oninput = () => {
      const changes = keys.reduceRight((it, key) => ({ [key]: it }), Reflect.get(field, property));
      viewer.configure(changes).catch(showError);
    };
  }
}

/** @param {Viewer} viewer */
function connectReports(viewer) {
  const rate = element("rate", HTMLElement);
  let [frames, since] = [0, 0];
  viewer.on("progress", showProgress);
  viewer.on("error", showError);
  viewer.on("frame", ({ last }) => {
    if (status.textContent === DRAWING) status.textContent = "";
    const now = performance.now();
    if (frames++ === 0) [since, rate.textContent] = [now, ""];
    if (last) {
      [frames, rate.textContent] = [0, "settled"];
    } else if (now - since > 1000) {
      rate.textContent = `${((now - since) / (frames - 1)).toFixed(1)} ms a frame`;
      [frames, since] = [1, now];
    }
  });
  for (const notice of [warnings, problem]) notice.ondblclick = () => notice.replaceChildren();
}

async function start() {
  const query = new URLSearchParams(location.search);
  const calm = query.has("paused") || matchMedia("(prefers-reduced-motion: reduce)").matches;
  element("panel", HTMLDetailsElement).open = matchMedia("(min-width: 720px)").matches;
  status.textContent = "Starting…";
  const options = { playing: !calm, settings: JSON.parse(query.get("settings") ?? "{}") };
  const viewer = await createViewer(element("picture", HTMLCanvasElement), options);
  for (const connect of [connectFiles, connectScene, connectSettings, connectReports]) {
    connect(viewer);
  }
  element("controls", HTMLFieldSetElement).disabled = false;
  await open(viewer, { model: query.get("model"), sky: query.get("sky") ?? undefined });
}

start().catch(showError);
