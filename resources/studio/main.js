// Joins the parts of the page to each other and to the animation process.

import { Api, latest } from "./api.js";
import { complain, note, part, write } from "./dom.js";
import { FacePanel } from "./panels/face.js";
import { showHealth } from "./panels/health.js";
import { Library } from "./panels/library.js";
import { MixerPanel } from "./panels/mixer.js";
import { Problems } from "./panels/problems.js";
import { showTab } from "./panels/tabs.js";
import { acceptFiles, showUploads } from "./panels/upload.js";
import { WalkPanel } from "./panels/walk.js";
import { WorldPanel } from "./panels/world.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline/timeline.js";
import { boneOf, brief } from "./units.js";

/** @import { Status } from "./types.js" */

const STATUS_MS = 250;
const OWNER = "studio";

const api = new Api();
const stage = new Stage();
const problems = new Problems();
const timeline = new Timeline(
  stage,
  (clip) => play({ clip }, false),
  (warnings) => problems.showPreviewed(warnings),
);
const library = new Library(
  api,
  (clip) => timeline.preview(clip),
  (step, queued) => {
    timeline.goLive();
    play(step, queued);
  },
);
const face = new FacePanel(api, timeline);
const world = new WorldPanel(api, timeline);
const walk = new WalkPanel(api, timeline, stage);
const mixer = new MixerPanel(api, timeline);

/** @type {Status | null} */
let status = null;
let isOpen = false;
let closeWatch = () => {};

/**
 * @param {object} step
 * @param {boolean} queued
 */
async function play(step, queued) {
  const options = { owner: OWNER, whenBusy: queued ? "WHEN_BUSY_QUEUE" : "WHEN_BUSY_REPLACE" };
  const { result } = (await api.call("Play", { steps: [step], options }).catch(complain)) ?? {};
  if (!result) return;
  const skipped = result.skipped.map(
    ({ track, reason }) =>
      `${boneOf(track)} (${reason.replace("HINDRANCE_", "").replaceAll("_", " ").toLowerCase()})`,
  );
  if (["OUTCOME_REFUSED", "OUTCOME_FAILED"].includes(result.outcome)) complain(result.detail);
  else if (result.outcome === "OUTCOME_COMPLETED" && skipped.length > 0) {
    note(`${result.name} played without ${brief(skipped)}`);
  }
}

/** A page that is out of sight has no use for frames. */
function watch() {
  closeWatch();
  if (!isOpen || document.hidden) return;
  const wish = { pixels: true, requests: true, robot: true };
  closeWatch = api.open(
    "Watch",
    wish,
    (item) => timeline.take(item),
    (error) => {
      if (error !== undefined) setTimeout(watch, 4 * STATUS_MS);
    },
  );
}

/** @param {Status} next */
function show(next) {
  /** @param {(status: Status) => unknown} of */
  const changed = (of) => !status || JSON.stringify(of(status)) !== JSON.stringify(of(next));
  if (changed((it) => it.rig)) [timeline, mixer].forEach((it) => it.setRig(next.rig));
  if (changed((it) => [it.rig, it.library.revision, it.driver.connected])) timeline.dress();
  if (changed((it) => it.library.revision)) library.refresh();
  if (changed((it) => [it.rig, it.library.revision, it.hue, it.saturation, it.eyeStyle])) {
    timeline.refresh();
  }
  if (changed(({ library }) => [library.errors, library.warnings, library.warningCount])) {
    problems.show(next.library);
  }
  if (changed((it) => it.library.uploads)) showUploads(api, next.library.uploads);
  status = next;
  const { rig, driver, clock, emergencyStop } = next;
  const robot = driver.connected ? `${rig.name} on ${driver.backend}` : `${rig.name}, no driver`;
  write(part("connection"), emergencyStop ? "Emergency stop" : `${robot} · ${clock.source} clock`);
  part("connection").dataset.state = emergencyStop ? "bad" : driver.connected ? "good" : "poor";
  write(part("emergency"), emergencyStop ? "Release" : "Emergency stop");
  part("emergency").classList.toggle("latched", emergencyStop);
  [library, timeline, face, world, walk, mixer].forEach((it) => it.show(next));
  showHealth(next);
}

// A failure here is a lost connection, which has its own sign.
const poll = latest(() => api.call("GetStatus").then(show, () => {}), reportError);
setInterval(() => document.hidden || poll(), STATUS_MS);
document.addEventListener("visibilitychange", watch);

api.connect((open) => {
  [isOpen, status] = [open, null];
  document.body.classList.toggle("offline", !open);
  watch();
  if (open) {
    face.load();
    poll();
  } else {
    write(part("connection"), "Reconnecting…");
    part("connection").dataset.state = "bad";
  }
});

const stop = () => api.call("StopAll", { owner: OWNER }).catch(complain);
part("stop").onclick = stop;
part("emergency").onclick = (event) => {
  // A double click must not undo the stop.
  if (!status?.emergencyStop) api.call("EmergencyStop", { owner: OWNER }).catch(complain);
  else if (event.detail < 2) api.call("Release").catch(complain);
};
acceptFiles(api, (clip) => {
  library.choose(clip);
  timeline.preview(clip);
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return;
  if (target.matches("[type=search], textarea, select")) return;
  if (key === "Escape") stop();
  else if (key.toUpperCase() === "I" && event.shiftKey) face.switchStyle();
  else if (key.toUpperCase() === "L") timeline.goLive();
  else if (key === "/") part("search").focus();
  else if (key === " " && !target.matches("button, input, summary")) timeline.toggle();
  // A held key must not undo a stop.
  else if (event.shiftKey || event.repeat) return;
  else if (![walk, stage].some((it) => it.press(key.toLowerCase()))) return;
  event.preventDefault();
});

showTab("face");
if (location.pathname !== "/") part("override").focus();
