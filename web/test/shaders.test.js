// Chromium's WGSL compiler is stricter than naga. This needs no wasm build.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch, repository } from "./browser.js";

/** Runs in the page. A warning counts, as it would go to every user's console. */
async function complaints(shaders) {
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const found = new Map();
  for (const { name, code } of shaders) {
    const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
    const lines = code.split("\n");
    const text = messages.map((it) => `${it.message}\n    ${lines[it.lineNum - 1]?.trim()}`);
    if (text.length > 0) found.set(text.join("\n"), name);
  }
  return [...found].map(([text, name]) => `${name}: ${text}`);
}

test("Chromium compiles every shader variant that a browser can meet", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "specula-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const list = join(folder, "shaders.json");
  const filter = "write_the_shaders_that_a_browser_can_meet";
  execFileSync("cargo", ["test", "--quiet", "--workspace", "--lib", filter, "--", "--ignored"], {
    cwd: repository,
    env: { ...process.env, SPECULA_SHADER_LIST: list },
  });
  const shaders = JSON.parse(readFileSync(list, "utf8"));
  assert.ok(shaders.length > 0);
  t.diagnostic(`${shaders.length} variants`);

  const browser = await launch();
  t.after(() => browser.close());
  const page = await browser.newPage();
  // WebGPU needs a secure context, which a local file is.
  await page.goto(pathToFileURL(folder).href);
  const found = await page.evaluate(complaints, shaders);
  assert.equal(found.length, 0, found.join("\n\n"));
});
