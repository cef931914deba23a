import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertLikeNative, samples, useSite, withCodecs } from "./site.js";

const site = useSite();
/** With these a picture settles in two frames. */
const QUICK = { taa: false, ssao: false, ssgi: false, reflections: "off" };
const quickFlags = Object.entries(QUICK).map(([key, value]) => `--set=${key}=${value}`);
/** A cube from -0.5 to 0.5. */
const CUBE = "models/Box/Box.glb";

test("a viewer on one's own canvas", async (t) => {
  const viewport = { width: 200, height: 100 };
  const page = await site.newPage({ viewport, deviceScaleFactor: 2, hasTouch: true });
  const [width, height] = [48, 28];
  const body = `<!doctype html><link rel="icon" href="data:,"><body style="margin: 0">
    <canvas style="display: block; width: ${width}px; height: ${height}px"></canvas>`;
  await page.route(`${site.url}own.html`, (it) => it.fulfill({ body, contentType: "text/html" }));
  await page.goto(`${site.url}own.html`);
  const create = (settings) =>
    page.evaluate(async (settings) => {
      const { createViewer } = await import("./specula/specula.js");
      const canvas = document.querySelector("canvas");
      window.viewer = await createViewer(canvas, { settings, playing: false });
      window.drawn = [];
      viewer.on("frame", (frame) => drawn.push(frame));
    }, settings);
  const call = (name, ...args) => page.evaluate(([it, args]) => viewer[it](...args), [name, args]);
  const lastFrame = () => call("settled").then(() => page.evaluate(() => drawn.at(-1)));
  const likeNative = async (name, model, ...flags) => {
    await call("settled");
    await assertLikeNative(t, page, name, [join(samples, model), ...quickFlags, ...flags]);
  };

  await t.test("a wrong setting is named, and changes nothing", async () => {
    await assert.rejects(create({ blom: true }), /blom/);
    await create(QUICK);
    await assert.rejects(call("configure", { shadows: { cascades: 99 } }), /shadows.cascades/);
    await call("configure", { shadows: { local_size: 512 } });
    const { shadows, taa } = await page.evaluate(() => viewer.settings);
    assert.deepEqual([shadows.cascades, shadows.local_size, taa], [4, 512, false]);
  });

  await t.test(
    "a .gltf finds its files beside its URL, and is drawn in device pixels",
    async () => {
      const model = "models/Box With Spaces/Box With Spaces.gltf";
      await call("load", `${site.files}/${model}`);
      await likeNative("linked", model);
      assert.deepEqual(await lastFrame(), { width: width * 2, height: height * 2, last: true });
    },
  );

  await t.test("a model's URIs lead nowhere else", async () => {
    const gltf = JSON.parse(readFileSync(join(samples, "models/Variants/18_variants.gltf")));
    site.mocks.set("/in/moved", { redirect: "/secret" });
    const outside = ["../secret", "%2e%2e%2Fsecret", "..\\secret", "/secret", "moved"];
    for (const uri of [...outside, `${site.files}/secret`, `${site.files.slice(5)}/secret`]) {
      gltf.buffers[0].uri = uri;
      site.mocks.set("/in/it.gltf", JSON.stringify(gltf));
      await assert.rejects(call("load", `${site.files}/in/it.gltf`), /buffers\[0\]/);
    }
    assert.ok(site.requests.includes("/in/moved"));
    assert.ok(!site.requests.some((url) => url.includes("secret")));
  });

  await t.test(`compressed files ${withCodecs ? "are drawn" : "name their codec"}`, async () => {
    const models = [
      "BoxDraco/Box.gltf",
      "BoxMeshopt/BoxMeshopt.glb",
      "BalloonKTX2/CesiumBalloonKTX2.glb",
    ];
    for (const model of models) {
      const loading = call("load", `${site.files}/models/${model}`);
      if (withCodecs) await loading.then(() => likeNative(model.split("/")[0], `models/${model}`));
      else await assert.rejects(loading, /no support for .*(draco|meshopt|basisu)/);
    }
  });

  await t.test("the later of two loads wins", async () => {
    const urls = ["models/Fox/Fox.glb", CUBE].map((model) => `${site.files}/${model}`);
    const outcomes = await page.evaluate(async (urls) => {
      const results = await Promise.allSettled(urls.map((url) => viewer.load(url)));
      return results.map((it) => it.reason?.name ?? it.value.animations);
    }, urls);
    assert.deepEqual(outcomes, ["AbortError", []]);
  });

  const faceCube = () => call("lookAt", [0, 0, 1.5], [0, 0, 0], 90);
  /** Checks the point of the cube that lies `down` heights below the middle of the picture. */
  const assertSees = async (expected, down = 0) => {
    await call("settled");
    const { position } = await call("pick", width / 2, height * (0.5 + down));
    const error = Math.hypot(...position.map((value, axis) => value - expected[axis]));
    assert.ok(error < 0.06, `${position} is not ${expected}`);
  };

  await t.test("the mouse and the keys move the camera", async () => {
    await faceCube();
    await assertSees([0, 0, 0.5]);
    assert.equal(await call("pick", 1, 1), null);
    // Half the height is a quarter turn.
    await page.mouse.move(4, 4);
    await page.mouse.down();
    await page.mouse.move(4 + height / 2, 4);
    await page.mouse.up();
    await assertSees([-0.5, 0, 0]);
    await page.keyboard.down("KeyE");
    while (await call("pick", width / 2, height / 2));
    await page.keyboard.up("KeyE");
    await page.locator("canvas").blur();
  });

  await t.test("a pinch to twice the gap halves the distance", async () => {
    await faceCube();
    const touch = await page.context().newCDPSession(page);
    for (let reach = 10; reach <= 20; reach++) {
      const touchPoints = [-1, 1].map((side, id) => ({ id, x: width / 2 + side * reach, y: 14 }));
      const type = reach === 10 ? "touchStart" : "touchMove";
      await touch.send("Input.dispatchTouchEvent", { type, touchPoints });
    }
    await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await assertSees([0, -0.2, 0.5], 0.4);
  });

  await t.test("it idles once settled, and follows its canvas's size", async () => {
    await call("settled");
    const idleFrames = await page.evaluate(async () => {
      const before = drawn.length;
      for (let count = 0; count < 20; count++) await new Promise(requestAnimationFrame);
      return drawn.length - before;
    });
    assert.equal(idleFrames, 0);
    await page.workers()[0].evaluate(() => {
      const { destroy } = GPUTexture.prototype;
      GPUTexture.prototype.destroy = function () {
        self.freedWidths = [...(self.freedWidths ?? []), this.width];
        destroy.call(this);
      };
    });
    await page.locator("canvas").evaluate(async (canvas) => {
      for (const width of [0, 1, 40]) {
        canvas.style.width = `${width}px`;
        for (let count = 0; count < 3; count++) await new Promise(requestAnimationFrame);
      }
    });
    assert.equal((await lastFrame()).width, 80);
    assert.ok((await page.workers()[0].evaluate(() => self.freedWidths)).includes(width * 2));
  });

  await t.test("the scene comes back after the device is lost", async () => {
    await page.workers()[0].evaluate(() => {
      const create = GPUDevice.prototype.createCommandEncoder;
      GPUDevice.prototype.createCommandEncoder = function (descriptor) {
        GPUDevice.prototype.createCommandEncoder = create;
        self.loss = this.lost;
        this.destroy();
        return create.call(this, descriptor);
      };
    });
    await call("lookAt", [2, 1, 2], [0, 0, 0]);
    await likeNative("recovered", CUBE, "--eye=2,1,2", "--target=0,0,0");
    assert.ok(await page.workers()[0].evaluate(async () => Boolean(await self.loss)));
  });

  await t.test("a disposed viewer refuses calls, and its canvas takes another", async () => {
    await call("dispose");
    await assert.rejects(call("loadDemo"), /disposed/);
    await create(QUICK);
  });
  assert.deepEqual(page.complaints, []);
});
