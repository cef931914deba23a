// What the tests of the page and of the API share: `cargo web`, a browser, and the native program.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after, before } from "node:test";
import { launch, repository } from "./browser.js";

export const samples = resolve(repository, process.env.SPECULA_SAMPLES ?? "../shared/assets");
export const withCodecs = !process.env.SPECULA_NO_CODECS;
const specula = resolve(repository, process.env.SPECULA ?? "target/debug/specula");
/** Pictures stay here, to be looked at after a failure. */
const pictures = join(repository, "target/web-pictures");
const SIZE = { width: 160, height: 90 };

const LIKE = ["--max-mean=0.03", "--max-patch=0.35"];

/** Runs the servers and the browser for the tests of a file. */
export function useSite() {
  const site = { requests: [], mocks: new Map() };
  let tool, browser;
  // Another origin, with the sample files.
  const files = createServer(async (request, response) => {
    site.requests.push(request.url);
    const path = decodeURIComponent(new URL(request.url, site.files).pathname);
    const body = site.mocks.get(path) ?? (await readFile(join(samples, path)).catch(() => null));
    response.setHeader("Access-Control-Allow-Origin", "*");
    if (body?.redirect) response.writeHead(302, { Location: body.redirect }).end();
    else response.writeHead(body ? 200 : 404).end(body);
  });

  before(async () => {
    const flags = ["--address", "127.0.0.1:0", ...(withCodecs ? [] : ["--no-codecs"])];
    tool = spawn("cargo", ["--quiet", "web", ...flags], {
      cwd: repository,
      stdio: ["ignore", "pipe", "inherit"],
    });
    for await (const line of createInterface(tool.stdout)) {
      site.url = line.match(/http:\S+/)?.[0];
      break;
    }
    assert.ok(site.url, "`cargo web` ended without serving");
    await once(files.listen(0, "127.0.0.1"), "listening");
    site.files = `http://127.0.0.1:${files.address().port}`;
    browser = await launch();
    mkdirSync(pictures, { recursive: true });
  });
  after(async () => {
    await browser?.close();
    files.close();
    tool.kill();
  });

  /** A page whose `complaints` are all that reaches its console, WebGPU's errors included. */
  site.newPage = async (options) => {
    const page = await browser.newPage({ viewport: SIZE, ...options });
    page.setDefaultTimeout(600_000);
    page.complaints = [];
    page.on("console", (message) => page.complaints.push(message.text()));
    page.on("pageerror", (error) => page.complaints.push(error.message));
    return page;
  };
  return site;
}

/** Compares what the page's canvas shows with `specula render --limits webgpu`, by FLIP. */
export async function assertLikeNative(t, page, name, flags) {
  const [web, native] = ["web", "native"].map((side) => join(pictures, `${name}-${side}.png`));
  const style = "body > :not(canvas) { display: none !important }";
  const png = await page.locator("canvas").screenshot({ path: web, style });
  const size = `${png.readUInt32BE(16)}x${png.readUInt32BE(20)}`;
  execFileSync(specula, ["render", "--limits", "webgpu", "--size", size, "-o", native, ...flags]);
  const { status, stdout, stderr } = spawnSync(specula, ["diff", web, native, ...LIKE]);
  t.diagnostic(`${name}: ${String(stdout).trim()}`);
  assert.equal(status, 0, `${web}: ${stdout}${stderr}`);
}
