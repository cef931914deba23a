import type { Changes, Events, Hit, Point, SceneInfo, Settings } from "./data.js";

export type * from "./data.js";

/**
 * Takes over a canvas that has no context of another kind. CSS sets its size. It stays blank until
 * a scene has been loaded.
 *
 * Where the browser has no WebGPU, this fails with a message that is fit to show.
 */
export function createViewer(canvas: HTMLCanvasElement, options?: Options): Promise<Viewer>;

export interface Options {
  /** Changes to the default settings. */
  settings?: Changes<Settings>;
  /** Default: `"orbit"`. */
  controls?: ControlMode;
  /** Whether time passes. Default: true. */
  playing?: boolean;
  /** The most pixels that are drawn for each CSS pixel, across. Default: 2. */
  maxPixelRatio?: number;
}

/** A call that fails rejects with the cause, and leaves the scene as it was. */
export interface Viewer {
  /** What the pointer and the keys do. With `"none"` they are the page's. */
  controls: ControlMode;
  /** Whether animations, waves and particles move. */
  playing: boolean;
  /** Every setting, as it is now. */
  readonly settings: Readonly<Settings>;
  configure(changes: Changes<Settings>): Promise<void>;

  /**
   * Replaces the scene with a `.glb` or `.gltf` file, and plays its first animation. A load that a
   * later one overtakes rejects with an `AbortError`.
   */
  load(source: Source): Promise<SceneInfo>;
  loadDemo(): Promise<SceneInfo>;
  /** Surrounds this scene and later ones with an `.hdr` panorama, or with the built-in sky. */
  loadSky(source: string | URL | Blob | null): Promise<void>;
  setAnimation(name: string): Promise<void>;
  /** `null` is the default materials. */
  setVariant(name: string | null): Promise<void>;

  /** `fov` is the vertical angle in degrees. Default: 45. */
  lookAt(eye: Point, target: Point, fov?: number): Promise<void>;
  /** Turns to a point, and orbits it from now on. */
  focus(target: Point): Promise<void>;
  /** Brings the whole scene into view. */
  frameAll(): Promise<void>;
  /** The surface at a place in CSS pixels, such as an event's `offsetX` and `offsetY`. */
  pick(x: number, y: number): Promise<Hit | null>;

  /**
   * Waits until more frames would not change the picture. That is never while something plays, or
   * while the canvas is out of sight.
   */
  settled(): Promise<void>;
  /** Adds a listener, and returns a function that removes it. */
  on<Name extends keyof Events>(name: Name, listener: (detail: Events[Name]) => void): () => void;
  /** Frees the device and all memory. The canvas can then take another viewer. */
  dispose(): void;
}

/** A URL, one file, files that were chosen together, or a tree of files by their paths. */
export type Source = string | URL | Blob | FileList | File[] | Map<string, Blob>;
export type ControlMode = "orbit" | "fly" | "none";
