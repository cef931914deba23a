import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { assertLikeNative, samples, useSite, withCodecs } from "./site.js";

const site = useSite();
const textOf = (page, id) => page.locator(`#${id}`).textContent();

/** Does something to the page, and waits until its picture has settled again. */
async function settle(page, action) {
  await page.evaluate(() => document.getElementById("rate")?.replaceChildren());
  await action();
  await page.waitForFunction(() => {
    const text = (id) => document.getElementById(id).textContent;
    return text("error") || (text("rate") === "settled" && !text("status"));
  });
  assert.equal(await textOf(page, "error"), "");
}

test("the wasm keeps to its size, and does not name its builder", async (t) => {
  const response = await fetch(`${site.url}specula/wasm/renderer_bg.wasm`);
  assert.equal(response.headers.get("Content-Type"), "application/wasm");
  const wasm = Buffer.from(await response.arrayBuffer());
  assert.ok(!wasm.includes(join(homedir(), ".cargo")));
  const size = gzipSync(wasm).length;
  t.diagnostic(`${size} bytes gzipped, ${withCodecs ? "with" : "without"} codecs`);
  assert.ok(size <= (withCodecs ? 2_500_000 : 1_500_000));
});

test("the demo, with every pass, looks as it does natively", async (t) => {
  const page = await site.newPage();
  t.after(() => page.close());
  // Settling would take a software driver minutes, so both sides stop early.
  const frames = 12;
  await page.addInitScript((left) => {
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (request) {
      if (request.name !== "draw") return post.call(this, request);
      if (--left >= 0) post.call(this, request);
      if (left !== 0) return;
      this.addEventListener("message", ({ data }) => (window.done ||= data.id === request.id));
    };
  }, frames);
  // Natively, lavapipe is held to this too.
  await page.goto(`${site.url}?paused&settings={"anisotropy":1}`);
  await page.waitForFunction(() => window.done || document.getElementById("error").textContent);
  assert.equal(await textOf(page, "error"), "");
  await assertLikeNative(t, page, "demo", [`--frames=${frames}`, "--set=anisotropy=1"]);
  assert.deepEqual(page.complaints, []);
});

test("a browser without WebGPU is told so", async (t) => {
  const page = await site.newPage();
  t.after(() => page.close());
  await page.addInitScript(() => delete Navigator.prototype.gpu);
  await page.goto(site.url);
  assert.match(await page.locator("#error:not(:empty)").textContent(), /has no WebGPU/);
  assert.deepEqual(page.complaints, []);
});

test("files come from a URL, a chooser or a drop", async (t) => {
  const page = await site.newPage();
  t.after(() => page.close());
  const folder = join(samples, "models/Box With Spaces");
  const [box, fox] = [join(folder, "Box With Spaces.gltf"), join(samples, "models/Fox/Fox.glb")];
  const sky = join(samples, "environments/lightroom_14b_1k.hdr");
  const slow = ["taa", "ssao", "ssgi"];
  const quick = [...slow.map((it) => `${it}=false`), "reflections=off"].map((it) => `--set=${it}`);
  const drop = (files) =>
    page.evaluate(
      (files) => {
        const dataTransfer = new DataTransfer();
        for (const [name, bytes] of files) {
          dataTransfer.items.add(new File([Uint8Array.fromBase64(bytes)], name));
        }
        dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
      },
      Object.entries(files).map(([name, bytes]) => [name, Buffer.from(bytes).toString("base64")]),
    );

  await t.test("a broken link is an error in plain text", async () => {
    site.mocks.set("/odd.gltf", JSON.stringify({ asset: { version: "<b>1</b>" } }));
    await page.goto(`${site.url}?paused&model=${site.files}/odd.gltf`);
    assert.match(await page.locator("#error:not(:empty)").textContent(), /glTF <b>1<\/b>, and/);
  });

  await t.test("chosen files, under the panel's settings", async () => {
    await page.locator("#panel").evaluate((panel) => panel.toggleAttribute("open", true));
    for (const name of slow) await page.locator(`[name=${name}]`).dispatchEvent("click");
    await page.locator("[name=reflections]").selectOption("off");
    const files = readdirSync(folder).map((name) => join(folder, name));
    await settle(page, () => page.locator("#files").setInputFiles(files));
    await assertLikeNative(t, page, "chosen", [box, ...quick]);
  });

  await t.test("a model without its files names one, and leaves the last scene", async () => {
    await drop({ "box.gltf": readFileSync(box) });
    assert.match(await page.locator("#error:not(:empty)").textContent(), /Spaces.bin.*together/);
    await assertLikeNative(t, page, "kept", [box, ...quick]);
  });

  await t.test("a dropped model and sky", async () => {
    await settle(page, () => drop({ "fox.glb": readFileSync(fox), "a.hdr": readFileSync(sky) }));
    const names = await page.locator("#animation option").allTextContents();
    assert.deepEqual(names, ["Survey", "Walk", "Run"]);
    await assertLikeNative(t, page, "dropped", [fox, "--env", sky, ...quick]);
  });
  assert.deepEqual(page.complaints, []);
});
