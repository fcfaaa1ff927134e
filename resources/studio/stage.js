import { atNextPaint, find, part } from "./dom.js";
import { modelOf } from "./models/model.js";
import { Orbit } from "./scene/orbit.js";
import { Renderer } from "./scene/renderer.js";

/** @import { Rig, Sample } from "./types.js" */

/** How long the camera takes to come round after the live robot has turned, in seconds. */
const FOLLOW = 2;
/** How long the model takes to rise when it is picked up, and how far, as a share of its height. */
const [RISE, RISEN] = [0.15, 0.2];

/** The 3D view, and the flat screen beside it. */
export class Stage {
  #canvas = find("#view", HTMLCanvasElement);
  #screen = find("#screen", HTMLCanvasElement);
  #redraw = atNextPaint(() => this.#draw());
  #orbit = new Orbit(this.#canvas, this.#redraw);
  /** @type {Renderer | null} */
  #renderer = null;
  /** @type {import("./models/model.js").Model | null} */
  #model = null;
  /** @type {Sample | null} */
  #sample = null;
  /** @type {Sample["picture"]} */
  #picture = null;
  #trackWidth = 0;
  #travel = [0, 0];
  #heading = 0;
  #rise = 0;

  constructor() {
    const start = () => {
      const gl = this.#canvas.getContext("webgl2");
      [this.#renderer, this.#picture] = [gl && new Renderer(gl), null];
      part("stage").classList.toggle("flat", !gl);
      part("no-3d").hidden = Boolean(gl);
      this.#redraw();
    };
    start();
    this.#canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.#canvas.addEventListener("webglcontextrestored", start);
    new ResizeObserver(this.#redraw).observe(this.#canvas);
  }

  /** @param {Rig} rig */
  setRig(rig) {
    [this.#model, this.#sample, this.#trackWidth] = [modelOf(rig), null, rig.trackWidth ?? 0];
    Object.assign(this.#screen, { width: rig.screenWidthPx, height: rig.screenHeightPx });
    part("inset").hidden = !rig.screenWidthPx;
  }

  /**
   * Draws at once. The live robot is shown where it says it is, if it says.
   * @param {Sample} sample
   * @param {boolean} isLive
   */
  show(sample, isLive) {
    const last = this.#sample ?? sample;
    if (sample === this.#sample) return;
    const [{ x, y, heading, lifted }, elapsed] = [sample.place, Math.abs(sample.time - last.time)];
    const along = (x - last.place.x) * Math.cos(heading) + (y - last.place.y) * Math.sin(heading);
    const turn = (shortWay(heading - last.place.heading) * this.#trackWidth) / 2;
    this.#travel = [this.#travel[0] + along - turn, this.#travel[1] + along + turn];
    const follow = this.#sample ? Math.min(1, elapsed / FOLLOW) : 1;
    this.#heading = isLive ? this.#heading + shortWay(heading - this.#heading) * follow : 0;
    this.#rise += ((lifted ? RISEN : 0) - this.#rise) * Math.min(1, elapsed / RISE);
    this.#sample = sample;
    this.#draw();
  }

  #draw() {
    const [model, sample] = [this.#model, this.#sample];
    if (!model || !sample) return;
    const image = sample.picture !== this.#picture && sample.picture?.image(this.#redraw);
    if (image) {
      this.#picture = sample.picture;
      this.#screen.getContext("2d")?.drawImage(image, 0, 0);
      this.#renderer?.setPicture(image);
    }
    const [{ root, height, footprint }, { x, y, heading }] = [model, sample.place];
    model.pose(sample.measured ?? sample.mixed, sample.lights, this.#travel);
    [root.at[2], root.turn[2]] = [this.#rise * height, heading];
    const camera = this.#orbit.camera(
      [0, 0, height * (0.43 + this.#rise / 2)],
      2.75 * height,
      this.#heading,
    );
    const shadow = [...footprint, heading, root.at[2]];
    this.#renderer?.draw(root, camera, { reach: 2 * height, origin: [x * 1000, y * 1000], shadow });
  }
}

/** @param {number} angle */
const shortWay = (angle) => Math.atan2(Math.sin(angle), Math.cos(angle));
