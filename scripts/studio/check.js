// Drives the studio in Chromium, against a real animation process and the simulator.
// Usage: node scripts/studio/check.js target/debug/bunraku

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";
import { promisify } from "node:util";

import { ANY_PORT, PATIENCE_MS, eventually, launch, serve } from "./harness.js";
import { chain, flag } from "./skeletons.js";
import { checkWalker, serveBiped } from "./walker.js";

const HOSTILE = `<img src=x onerror="document.title='broken'">`;
/** @param {number} degrees */
const clips = (degrees) => `version = 1
[clip.check_rise]
head = [{ for = 990, deg = ${degrees}, ease = "linear" }]
face = [{ for = 990, pose = "shut", ease = "linear" }]
sounds = [{ at = 0, sound = "blink" }]
[clip.check_long]
head = [{ for = 200, deg = -10 }, { for = 600000, deg = -10 }]
`;

const program = process.argv[2] ?? "target/debug/bunraku";
const scratch = mkdtempSync(join(tmpdir(), "bunraku-studio-"));
const [clipFile, log] = [join(scratch, "check.toml"), join(scratch, "driver.log")];
writeFileSync(clipFile, clips(30));

const robot = await serve(program, "robot", "--backend", "sim", "--listen", ANY_PORT, "--log", log);
/** @param {string} http */
const startAnim = (http) =>
  serve(
    program,
    "anim",
    "--listen",
    ANY_PORT,
    "--robot",
    robot.address,
    "--clock",
    "timer",
    "--assets",
    clipFile,
    "--http",
    http,
  );
let anim = await startAnim(ANY_PORT);
let origin = `http://${anim.http}`;

const browser = await launch();
const permissions = ["clipboard-read", "clipboard-write"];
const context = await browser.newContext({ viewport: { width: 1100, height: 560 }, permissions });
context.setDefaultTimeout(PATIENCE_MS);
const page = await context.newPage();
/** @type {string[]} */
const faults = [];
page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
page.on("request", (request) => request.url().startsWith(origin) || faults.push(request.url()));
page.on(
  "console",
  (message) =>
    /Content Security|Trusted|WebGL: /.test(message.text()) && faults.push(message.text()),
);
await page.addInitScript(() => {
  const { start } = AudioBufferSourceNode.prototype;
  /** @param {Parameters<typeof start>} args */
  AudioBufferSourceNode.prototype.start = function (...args) {
    document.body.dataset.heardFrom = String(args[1]);
    start.apply(this, args);
  };
});

afterEach(() => assert.deepEqual(faults.splice(0), []));
after(async () => {
  await Promise.all([browser.close(), anim.stop(), robot.stop()]);
  rmSync(scratch, { recursive: true });
});

/** @param {string[]} args */
const run = async (...args) => (await promisify(execFile)(program, args)).stdout;
/** @returns {Promise<{ activities: { name: string, waiting: boolean }[], mood: string, robot?: Record<string, unknown> }>} */
const status = async () => JSON.parse(await run("status", "--json", "--anim", anim.address));
/** @param {string[]} names */
const runs = (...names) =>
  eventually(
    `exactly [${names}] to run`,
    async () =>
      String((await status()).activities.map((it) => it.name).sort()) === String(names.sort()),
  );
/** @param {number} degrees */
const headReaches = (degrees) =>
  eventually(`the driver to put the head at ${degrees}°`, () => {
    const last = JSON.parse(readFileSync(log, "utf8").split("\n").at(-2) ?? "{}");
    return Math.abs((last.joints?.head * 180) / Math.PI - degrees) < 0.5;
  });
/** @param {string} name */
const press = (name) => page.getByRole("button", { name, exact: true }).click();
/** @param {string} name */
const turnTo = (name) => page.getByRole("tab", { name }).click();
/** @type {(selector: string, text: string | RegExp) => Promise<void>} */
const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

/** How many of the flat screen's pixels are lit, and how many are white. */
const screen = () =>
  page.locator("#screen").evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
    const image = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
    const pixels = [...new Uint32Array(image?.data.buffer ?? new ArrayBuffer(0))].map(
      (it) => it & 0xffffff,
    );
    return {
      lit: pixels.filter(Boolean).length,
      white: pixels.filter((it) => it === 0xffffff).length,
    };
  });

const model = () => page.locator("#view").screenshot({ mask: [page.locator("#inset")] });

/**
 * In the page: how many of a picture's pixels are of a kind, and their box's width over its height.
 * @param {{ png: number[], kind: "pale" | "red" }} wanted
 */
async function measure({ png, kind }) {
  const image = await createImageBitmap(new Blob([new Uint8Array(png)]));
  const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
  pen?.drawImage(image, 0, 0);
  const data = pen?.getImageData(0, 0, image.width, image.height).data ?? [];
  const [columns, rows] = [new Set(), new Set()];
  let area = 0;
  for (let at = 0; at < data.length / 4; at++) {
    const [red, green, blue] = data.slice(4 * at, 4 * at + 3);
    if (red < 120 || (kind === "pale" ? green < 120 : green > 90 || blue > 100)) continue;
    area++;
    columns.add(at % image.width);
    rows.add(Math.floor(at / image.width));
  }
  return { area, aspect: columns.size / rows.size };
}

test("the page shows the live robot", async () => {
  await page.goto(origin);
  await shows("#connection", "vector on sim");
  await eventually("the eyes", async () => (await screen()).lit > 3000);
  assert.ok(await page.locator("#no-3d").isHidden());
});

test("the library searches, plays, queues and stops", async () => {
  await page.keyboard.press("/");
  await page.keyboard.type("CHECK_");
  await shows("#count", "2 found");
  await press("Play check_long");
  await headReaches(-10);
  await press("Queue check_rise");
  await runs("check_long", "check_rise");
  await press("Stop");
  await runs();
  await page.locator("#search").press("ArrowDown");
  for (const key of ["ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await headReaches(30);
});

test("a preview scrubs both ways, with sound", async () => {
  await press("Preview check_rise");
  await shows("#mode", "Preview");
  const scrubber = page.locator("#scrubber");
  await scrubber.press("End");
  await eventually("shut eyes", async () => (await screen()).lit < 2500);
  const shutView = await model();
  await scrubber.press("Home");
  await scrubber.press("PageUp");
  await scrubber.press("ArrowLeft");
  await shows("#time", "0.30 s");
  assert.equal(
    Number(await page.locator("body").getAttribute("data-heard-from")).toFixed(3),
    "0.297",
  );

  const { x, y, width } = (await scrubber.boundingBox()) ?? assert.fail("no timeline");
  await page.mouse.move(x + width - 40, y + 30);
  await page.mouse.down();
  await shows("#time", /0\.[89]\d s/);
  await page.mouse.move(x + 20, y + 30);
  await page.mouse.up();
  await shows("#time", "0.00 s");
  await eventually("open eyes", async () => (await screen()).lit > 6000);
  assert.notDeepEqual(await model(), shutView);
});

test("a saved file is used, and a broken one is reported", async () => {
  writeFileSync(clipFile, clips(30).replace("deg = 30", "dge = 30"));
  await shows("#errors li", /check\.toml.*dge/s);
  writeFileSync(clipFile, clips(12).replaceAll("990", "1980"));
  await page.locator("#errors").waitFor({ state: "hidden" });
  await shows("#time", /1\.9\d s/);
  await press("Play on robot");
  await headReaches(12);
});

test("a typo is warned of, a broken picture is named, and a loop's region is drawn", async () => {
  const more = `loop = { from = 330, to = 660 }
sprites = [{ show = "check.png" }]
[clip.check_long]`;
  const before = readFileSync(clipFile, "utf8");
  writeFileSync(join(scratch, "check.png"), "no picture");
  writeFileSync(clipFile, before.replace('"blink"', '"agre"').replace("[clip.check_long]", more));
  await page.locator("#warnings li", { hasText: /check\.toml.*agre.*agree/s }).waitFor();
  await shows("#errors li", "check.png");
  await page.getByTitle("Loops repeat 0.33 s to 0.66 s").waitFor();
  writeFileSync(clipFile, before);
  for (const id of ["#warnings", "#errors"]) await page.locator(id).waitFor({ state: "hidden" });
});

test("a search finds the other kinds too", async () => {
  await page.locator("#search").fill("greet");
  await press("List the clips of the trigger greet");
  await shows("#assets li.member", "greet_");
  await page.locator("#search").fill("check_");
});

test("an upload is listed, and removing it uncovers the disk's clip", async () => {
  const buffer = Buffer.from("version = 1\n[clip.check_rise]\nhead = [{ for = 7000, deg = 5 }]");
  await page.locator("#file").setInputFiles({ name: "over.toml", mimeType: "text/plain", buffer });
  await shows("#assets li", "check_rise7.0 s");
  await press("Remove the upload over.toml");
  await shows("#assets li", "check_rise2.0 s");
  await page.locator("#uploads").waitFor({ state: "hidden" });
});

test("the sliders override the eyes, and the pose copies as a valid table", async () => {
  await page.goto(`${origin}/consolevars?ProceduralFace`);
  await shows("#connection", "vector on sim");
  await page.getByLabel("left.scale_y").fill("0.3");
  assert.ok(await page.getByLabel("ProcFace_OverrideEyeParams").isChecked());
  await runs("keep-alive style", "pose");
  await eventually("narrow eyes", async () => (await screen()).lit < 3000);
  await page.getByLabel("left.x").fill("12");
  await page.getByLabel("ProcFace_OverrideRightEyeParams").uncheck();
  await page.getByLabel("right.upper_lid", { exact: true }).fill("0.5");
  await press("Copy pose");
  await shows("#notes", "Copied");
  const text = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(
    text,
    "[pose.my_pose]\nleft.x = 12\nscale_y = 0.3\nright.x = -12\nright.upper_lid = 0.5\n",
  );
  const pasted = join(scratch, "pasted.toml");
  writeFileSync(
    pasted,
    `version = 1\n${text}[clip.posed]\nface = [{ for = 99, pose = "my_pose" }]`,
  );
  await run("check", pasted);

  await fetch(`${origin}/consolefunccall?func=ResetFace`);
  await page.locator("#override:not(:checked)").waitFor();
  await eventually("the resting eyes", async () => (await screen()).lit > 6000);
});

test("Shift+I switches the eye style", async () => {
  await page.keyboard.press("Shift+I");
  await eventually("white eyes", async () => (await screen()).white > 3000);
  await page.getByLabel("VictorFaceRenderer").click();
  await eventually("shaded eyes", async () => (await screen()).white === 0);
});

test("mood, stimuli, gaze, locks, why and health reach the process", async () => {
  await turnTo("World");
  await page.locator("#moods").getByLabel("Frustrated").click();
  await page.locator("#stimuli").getByLabel("Touched").click();
  await page.locator("#pitch").fill("20");
  await headReaches(20);
  await eventually("the mood and the touch", async () => {
    const { mood, robot } = await status();
    return /frustrated/i.test(mood) && robot?.touched;
  });
  await turnTo("Mixer");
  await page.locator("#locks").getByLabel("head").check();
  await shows("#activities", "locks head");
  await shows("#why", /studio lock.* had it locked/);
  await turnTo("Health");
  await shows("#health", /Round trip\d/);
});

test("leaving the page ends what it held", async () => {
  await press("Play check_long");
  await eventually("three requests", async () => (await status()).activities.length === 3);
  await page.goto("about:blank");
  await runs();
  await page.goto(origin);
  await shows("#connection", "vector on sim");
});

test("a dropped file is previewed, and hostile names stay text", async () => {
  /** @type {(name: string, text: string) => Promise<void>} */
  const drop = (name, text) =>
    page.evaluate(
      ([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
      },
      [name, text],
    );
  const name = JSON.stringify(HOSTILE);
  await drop(`${HOSTILE}.toml`, "version = 1\n[clip.bad\n");
  await shows("#notes .bad", HOSTILE);
  await drop(
    "hostile.toml",
    `version = 1\n[clip.${name}]\nevents = [{ name = ${name} }]\nhead = [{ for = 90000, deg = 5 }]`,
  );
  await shows("#showing", HOSTILE);
  await shows("#mode", "Preview");
  await turnTo("Mixer");
  await press(`Play ${HOSTILE}`);
  for (const place of ["#assets", "#clip", "#activities", "#why"]) await shows(place, HOSTILE);
  assert.equal(await page.locator("img").count(), 1);
  assert.equal(await page.title(), "Bunraku studio");
  await page.keyboard.press("Escape");
  await runs();
});

test("it recovers when the process is killed and comes back", async () => {
  await anim.stop("SIGKILL");
  await shows("#connection", "Reconnecting");
  anim = await startAnim(anim.http);
  await shows("#connection", "vector on sim");
  await page.locator("#assets li", { hasText: HOSTILE }).waitFor({ state: "detached" });
  await press("Play check_long");
  await headReaches(-10);
  await shows("#showing", "check_long");
  await press("Emergency stop");
  await runs();
  await press("Release");
  await shows("#connection", "vector on sim");
});

test("a skeleton shows live and in preview, and a dropped one shows on its own rig", async (t) => {
  const file = join(scratch, "chain.bvh");
  writeFileSync(file, chain(100));
  const body = await serve(
    program,
    "robot",
    "--backend",
    "sim",
    "--listen",
    ANY_PORT,
    "--rig",
    file,
  );
  const options = ["--robot", body.address, "--clock", "timer", "--assets", file];
  const mind = await serve(program, "anim", "--listen", ANY_PORT, "--http", ANY_PORT, ...options);
  const home = origin;
  t.after(async () => {
    await page.goto((origin = home));
    await Promise.all([mind.stop(), body.stop()]);
  });
  await page.goto((origin = `http://${mind.http}`));
  await shows("#connection", "chain on sim");
  // 123 joints are 30 turns and the root's place.
  await shows("#choose", "4 of 31 lanes");
  /** @param {"pale" | "red"} kind */
  const drawn = async (kind) => {
    const png = [
      ...(await page
        .locator("#view")
        .screenshot({ mask: [page.locator("#caption, #looks, #notes")] })),
    ];
    return page.evaluate(measure, { png, kind });
  };
  await eventually("an upright chain", async () => (await drawn("pale")).aspect < 0.2);
  await press("Play chain");
  await eventually("a bent chain", async () => (await drawn("pale")).aspect > 1);
  await page.keyboard.press("Escape");

  await press("Preview chain");
  await shows("#mode", "Preview");
  await page.locator("#choose").selectOption({ label: "bone20" });
  await shows("#choose", "5 of 31 lanes");
  assert.match(String(await page.locator("#choose [label=Hide]").textContent()), /bone7.*bone20/);

  const upload = { name: "flag.gltf", mimeType: "model/gltf+json", buffer: Buffer.from(flag()) };
  await page.locator("#file").setInputFiles(upload);
  await shows("#notes", "shown on its file's own");
  const areas = [];
  for (const keys of [["Home"], ["PageUp", "PageUp", "PageUp"], ["End"]]) {
    for (const key of keys) await page.locator("#scrubber").press(key);
    /** @type {number} */
    const least = 1.5 * (areas.at(-1) ?? 100);
    areas.push(
      await eventually(`the flag to grow after ${keys}`, async () => {
        const { area } = await drawn("red");
        const time = parseFloat(String(await page.locator("#time").textContent()));
        return Math.round(time) === areas.length && area > least ? area : 0;
      }),
    );
  }
});

test("keys walk, turn and stop the biped, and change the camera", async (t) => {
  const [biped, home] = [await serveBiped(program, join(scratch, "biped.log")), origin];
  t.after(async () => {
    await page.goto((origin = home));
    await biped.stop();
  });
  origin = biped.origin;
  await checkWalker(page, biped);
});

test("it fits a phone", async () => {
  await page.setViewportSize({ width: 360, height: 700 });
  await press("Preview check_rise");
  await shows("#mode", "Preview");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await page.close();
});

test("another origin's page cannot move the robot, and the address bar can", async (t) => {
  const play = `${origin}/consolefunccall?func=PlayAnimation&args=check_long`;
  const site = createServer((_, response) => {
    response.setHeader("Content-Type", "text/html").setHeader("Referrer-Policy", "no-referrer");
    response.end(
      `<img src="${play}&img"><iframe src="${origin}/"></iframe><a href="${play}">link</a>`,
    );
  }).listen(0, "127.0.0.1");
  t.after(() => site.close().closeAllConnections());
  await once(site, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (site.address());
  const other = await context.newPage();
  // The first is the same site on another port, and the second another site.
  for (const host of ["127.0.0.1", "localhost"]) {
    await other.goto(`http://${host}:${port}/`);
    assert.equal(await other.frameLocator("iframe").locator("#stop").count(), 0);
    const socket = await other.evaluate(
      async ([play, address]) => {
        await fetch(play, { mode: "no-cors" }).catch(() => {});
        const socket = new WebSocket(`ws://${address}/studio/socket`);
        return new Promise(
          (resolve) => (socket.onopen = socket.onerror = (event) => resolve(event.type)),
        );
      },
      [play, anim.http],
    );
    assert.equal(socket, "error");
    await other.getByText("link").click();
    await other.getByText("a page from another origin").waitFor();
    assert.deepEqual((await status()).activities, []);
  }
  await other.goto(play);
  await runs("check_long");
  await other.goto(`${origin}/consolefunccall?func=CaptureFace&args=face.gif+3`);
  assert.equal(
    await other.locator("img").evaluate((/** @type {HTMLImageElement} */ it) => it.naturalWidth),
    184,
  );
});
