// What the page and the worker say to each other.

import type { Changes, Events, Hit, Point, SceneInfo, Settings } from "./data.js";

/** An absolute URL, or files by their paths. */
export type Location = string | Map<string, Blob>;

/** A move of the camera. Drags are in heights of the picture. */
export type Gesture =
  | [kind: "orbit" | "look" | "pan", right: number, down: number]
  | [kind: "dolly", notches: number]
  | [kind: "fly", right: number, up: number, ahead: number];

/** What the worker can be asked. `aspect` is the picture's width over its height. */
export interface Commands {
  start(playing: boolean): Promise<void>;
  configure(changes: Changes<Settings>): Settings;
  /** Without a location, the demo. */
  load(location: Location | null, aspect: number): Promise<SceneInfo>;
  loadSky(location: Location | null): Promise<void>;
  setPlaying(playing: boolean): void;
  setAnimation(name: string): void;
  setVariant(name: string | null): void;
  lookAt(eye: Point, target: Point, fov: number): void;
  focus(target: Point): void;
  frameAll(aspect: number): void;
  move(gesture: Gesture): void;
  /** From 0 to 1 across and down the picture. Frames must follow. */
  pick(across: number, down: number): Promise<Hit | null>;
  /** Ends when the GPU has finished, with whether another frame is needed. */
  draw(width: number, height: number, seconds: number): Promise<boolean>;
}

export type Request = { id: number; name: keyof Commands; args: unknown[] };

export type Notice =
  | { kind: "picture"; picture: ImageBitmap }
  | { kind: "progress"; progress: Events["progress"] }
  /** The picture is out of date. */
  | { kind: "changed" }
  | { kind: "error"; error: Error };

export type Message =
  | Notice
  | { kind: "result"; id: number; value: unknown }
  | { kind: "failure"; id: number; error: Error }
  /** The worker cannot go on. */
  | { kind: "crash"; message: string };
