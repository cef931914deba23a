/** @import { Commands, Message, Notice } from "./protocol.js" */

/** The page's end of the worker. */
export class Remote {
  #worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  /** @type {Map<number, PromiseWithResolvers<unknown>>} */
  #calls = new Map();
  #nextId = 0;
  /** @type {Error | undefined} */
  #closedBy;

  /** @param {(notice: Notice) => void} notify */
  constructor(notify) {
    /** @param {string} message */
    const crash = (message) => {
      const error = new Error(`The renderer has stopped: ${message}`);
      this.close(error);
      notify({ kind: "error", error });
    };
    this.#worker.onerror = (event) => crash(event.message ?? "its worker could not be loaded");
    this.#worker.onmessage = (/** @type {MessageEvent<Message>} */ { data }) => {
      if (data.kind === "crash") return crash(data.message);
      if (data.kind !== "result" && data.kind !== "failure") return notify(data);
      const call = this.#calls.get(data.id);
      this.#calls.delete(data.id);
      data.kind === "result" ? call?.resolve(data.value) : call?.reject(data.error);
    };
  }

  /** Why it has ended, if it has. */
  get closedBy() {
    return this.#closedBy;
  }

  /**
   * @template {keyof Commands} Name
   * @param {Name} name
   * @param {Parameters<Commands[Name]>} args
   * @returns {Promise<Awaited<ReturnType<Commands[Name]>>>}
   */
  async call(name, ...args) {
    if (this.#closedBy) throw this.#closedBy;
    const [id, call] = [this.#nextId++, Promise.withResolvers()];
    this.#worker.postMessage({ id, name, args });
    this.#calls.set(id, call);
    return /** @type {Awaited<ReturnType<Commands[Name]>>} */ (await call.promise);
  }

  /** @param {Error} reason What calls now reject with. */
  close(reason) {
    this.#closedBy ??= reason;
    this.#worker.onmessage = null;
    this.#worker.terminate();
    for (const call of this.#calls.values()) call.reject(reason);
    this.#calls.clear();
  }
}
