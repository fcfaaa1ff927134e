// The biped on the physics back end, steered from the page.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { ANY_PORT, eventually, serve } from "./harness.js";

/** @import { Page } from "playwright-core" */

/**
 * Starts the processes, and gives the page's address, the root's measured place, and what ends them.
 * @param {string} program
 * @param {string} log
 */
export async function serveBiped(program, log) {
  const rig = ["--backend", "physics", "--rig", "biped"];
  const body = await serve(program, "robot", ...rig, "--listen", ANY_PORT, "--log", log);
  const options = ["--robot", body.address, "--clock", "timer"];
  const mind = await serve(program, "anim", "--listen", ANY_PORT, "--http", ANY_PORT, ...options);
  return {
    origin: `http://${mind.http}`,
    /** @returns {{ root?: number[], drive?: { left: number, right: number } }} */
    applied: () => JSON.parse(readFileSync(log, "utf8").split("\n").at(-2) ?? "{}"),
    stop: () => Promise.all([mind.stop(), body.stop()]),
  };
}

/**
 * @param {Page} page
 * @param {Awaited<ReturnType<typeof serveBiped>>} biped
 */
export async function checkWalker(page, { origin, applied }) {
  /** @param {string} hasText */
  const stride = (hasText) => page.locator("#stride", { hasText }).waitFor();
  /** A starved page loses its lease, as it should, so each look acts again.
   * @type {(what: string, act: () => Promise<void>, ready: () => unknown) => Promise<unknown>} */
  const keepAt = (what, act, ready) => eventually(what, () => act().then(ready));
  const { keyboard } = page;
  const isStill = () => applied().drive?.left === 0 && applied().drive?.right === 0;

  await page.goto(origin);
  await stride("standing");
  assert.match(await page.locator("#readout").innerText(), /harness\s+\d+ of 300 N/);
  await page.locator("#search").press("w");
  await page.locator("#view").press("Shift+W");
  assert.equal(await page.locator("#key-w").getAttribute("aria-pressed"), "false");

  await keepAt(
    "W to walk it on",
    () => keyboard.press("w"),
    async () => (applied().root?.[0] ?? 0) > 0.5 && (await page.innerText("#stride")) === "walking",
  );
  await keyboard.press("s");
  await eventually("S to stop it", isStill);
  await stride("standing");
  await keepAt(
    "A to turn it left",
    () => keyboard.up("a").then(() => keyboard.down("a").then(() => page.waitForTimeout(300))),
    () => (applied().drive?.right ?? 0) > (applied().drive?.left ?? 0),
  );
  await keyboard.up("a");
  await eventually("the turn to end", isStill);
  await page.locator("#restart").click();
  await eventually("it to be back", () => Math.abs(applied().root?.[0] ?? 1) < 0.2);

  // While the timeline is paused, only the camera can change the picture.
  await page.locator("#toggle").click();
  await page.locator("#mode", { hasText: "Paused" }).waitFor();
  const view = async () => (await page.locator("#view").screenshot()).toString("base64");
  const seen = [await view()];
  for (const key of "zxcvb") {
    await keyboard.press(key);
    const fresh = () => view().then((it) => (seen.includes(it) ? "" : it));
    seen.push(await eventually(`a new view after ${key}`, fresh));
  }

  await keepAt(
    "the button to walk it",
    () => page.locator("#key-w").click(),
    () => !isStill(),
  );
  await page.goto("about:blank");
  await eventually("the walk to end with the page", isStill);
}
