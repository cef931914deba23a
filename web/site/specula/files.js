// Reads a model and what it refers to, from beside its URL or from among the files given.

/** @import { Location } from "./protocol.js" */
/** @import { Events } from "./data.js" */

const MODEL = /\.(glb|gltf)$/i;

/**
 * @typedef {object} Folder
 * @property {string} path That of the main file.
 * @property {Uint8Array} bytes Those of the main file.
 * @property {(path: string) => Promise<Uint8Array>} read Takes a path with no `..` and no root.
 */

/**
 * @param {Location} location
 * @param {(progress: Events["progress"]) => void} report
 * @param {AbortSignal} signal
 * @returns {Promise<Folder>}
 */
export async function openFolder(location, report, signal) {
  const progress = { task: /** @type {const} */ ("Reading"), done: 0, total: 0 };
  /** @param {Response} response */
  const download = async (response) => {
    const size = Number(response.headers.get("Content-Length"));
    progress.total += size;
    const counter = new TransformStream({
      transform(/** @type {Uint8Array} */ chunk, stream) {
        progress.done += chunk.length;
        // A response that is compressed on its way is longer than it says.
        report({ ...progress, total: progress.done > progress.total ? 0 : progress.total });
        stream.enqueue(chunk);
      },
    });
    return bytesOf(new Response(response.body?.pipeThrough(counter)));
  };
  report(progress);
  if (typeof location !== "string") return openFiles(location);

  const name = /^(blob|data):/.test(location) ? "file" : location;
  /** @param {Error} error */
  const named = (error) => Promise.reject(new Error(`${name}: ${error.message}`));
  const response = await get(location, { signal }).catch(named);
  return {
    path: new URL(response.url).pathname.split("/").at(-1)?.slice(0, 200) ?? "",
    bytes: await download(response).catch(named),
    async read(path) {
      const beside = new URL(path.split("/").map(encodeURIComponent).join("/"), response.url);
      // A redirect could lead anywhere.
      return download(await get(beside, { signal, redirect: "error" }));
    },
  };
}

/**
 * @param {string | URL} url
 * @param {RequestInit} options
 */
async function get(url, options) {
  const response = await fetch(url, options).catch(() => {
    const redirects = options.redirect === "error" ? ", redirects" : "";
    throw new Error(`the server cannot be reached${redirects} or does not allow this page (CORS)`);
  });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response;
}

/**
 * @param {Map<string, Blob>} files
 * @returns {Promise<Folder>}
 */
async function openFiles(files) {
  const mains = [...files].filter(([path]) => files.size === 1 || MODEL.test(path));
  if (!mains[0] || mains.length > 1) {
    const found = mains.map(([path]) => path).join(", ") || "none";
    throw new Error(`The files must include one .glb or .gltf file; found: ${found}`);
  }
  /** @param {string} path */
  const nameOf = (path) => path.split("/").at(-1)?.normalize();
  return {
    path: mains[0][0],
    bytes: await bytesOf(mains[0][1]),
    async read(path) {
      // Files that are chosen one by one have lost their folders.
      const namesakes = [...files].filter(([other]) => nameOf(other) === nameOf(path));
      const file = files.get(path) ?? (namesakes.length === 1 ? namesakes[0]?.[1] : undefined);
      if (!file) throw new Error("it is not among the files; give it together with the model");
      return bytesOf(file);
    },
  };
}

/** @param {Blob | Response} source */
async function bytesOf(source) {
  return new Uint8Array(await source.arrayBuffer());
}

/**
 * Reads files all at once. One that is missing is an error only if it turns out to be needed.
 * @param {Folder} folder
 * @param {string[]} paths
 * @returns {Promise<(path: string) => Uint8Array>}
 */
export async function preload(folder, paths) {
  const results = await Promise.allSettled(paths.map(folder.read));
  return (path) => {
    const result = results[paths.indexOf(path)];
    if (result?.status === "fulfilled") return result.value;
    throw result?.reason ?? new Error("it was not listed");
  };
}
