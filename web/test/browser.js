// Starts Chromium with a software WebGPU, so that the tests need no GPU and no display.

import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import which from "which";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

const SOFTWARE_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-webgpu-adapter=swiftshader",
  "--use-angle=swiftshader",
];

export function launch() {
  // Chromium must find its own SwiftShader, not the driver that native tests use.
  const env = Object.entries(process.env).filter(([name]) => !name.startsWith("VK_"));
  return chromium.launch({
    executablePath: which.sync(process.env.CHROMIUM ?? "chromium"),
    args: [...SOFTWARE_WEBGPU, "--disable-quic"],
    env: Object.fromEntries(env),
  });
}
