// The plain data of the API, which the worker shares.

export interface Events {
  /** A load has got further. `total` is 0 while it is unknown. */
  progress: { task: "Reading" | "Building"; done: number; total: number };
  /** The GPU has finished a frame. After the last one the viewer idles. */
  frame: { width: number; height: number; last: boolean };
  /** A failure outside any call. Without a listener it goes to the console. */
  error: Error;
}

/** In metres, with +Y up. */
export type Point = [x: number, y: number, z: number];

export interface Hit {
  position: Point;
  normal: Point;
}

export interface SceneInfo {
  animations: string[];
  variants: string[];
  /** What will not be shown as the file's author meant. */
  warnings: string[];
}

export type Changes<T> = { [Key in keyof T]?: T[Key] extends object ? Changes<T[Key]> : T[Key] };

/** Those of `specula::Settings` that have an effect in a browser, under the same names. */
export interface Settings {
  occlusion: boolean;
  lod: boolean;
  lod_error: number;
  anisotropy: number;
  upload_kib: number | null;
  unified_gbuffer: boolean;
  reflections: "auto" | "ssr" | "off";
  shadows: {
    cascades: number;
    cascade_size: number;
    distance: number | null;
    local_budget: number;
    local_size: number;
    point_lights: boolean;
    update: "on_change" | "hybrid" | "always";
  };
  taa: boolean;
  upscale: number;
  sharpness: number;
  bloom: boolean;
  bloom_strength: number;
  ssao: boolean;
  ssgi: boolean;
  ambient: {
    radius: number | null;
    thickness: number;
    directions: number;
    bounce_intensity: number;
  };
  fog: boolean;
  exposure: "auto" | number;
  auto_exposure: { compensation: number; seconds: number };
  tonemap: "neutral" | "agx" | "aces" | "none";
  grading: { temperature: number; tint: number; contrast: number; saturation: number };
  dither: boolean;
  background: "env" | "transparent";
  debug_view:
    | "off"
    | "normals"
    | "roughness"
    | "depth"
    | "motion"
    | "occlusion"
    | "bounce"
    | "reflections"
    | "clusters"
    | "lights"
    | "cascades";
}
