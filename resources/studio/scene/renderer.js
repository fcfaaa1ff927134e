// Draws a tree of meshes on a floor, with WebGL 2.

import { fit } from "../dom.js";
import { IDENTITY, multiply, placed, projection } from "./matrix.js";
import { slab } from "./mesh.js";

/** @import { Vector } from "../types.js" */
/** @import { Matrix } from "./matrix.js" */
/** @import { Mesh } from "./mesh.js" */
/**
 * @typedef {object} Material
 * @property {number} colour as 0xRRGGBB
 * @property {number} gloss 0 to 1
 * @property {number} [glow] the colour that it gives off
 * @property {number[]} [screen] the width and height of the screen, shown on its +x side
 */
/**
 * @typedef {object} Node
 * @property {Vector} at
 * @property {Vector} turn roll, pitch and yaw
 * @property {Node[]} children
 * @property {Mesh} [mesh]
 * @property {Material} [material]
 */
/**
 * @typedef {object} Floor
 * @property {number} reach where it has faded out
 * @property {number[]} origin the point of its grid that lies under the world's origin
 * @property {number[]} shadow its half length and half width, its heading, and how high its caster is
 */

const FOCAL = 3.6;

const VERTEX = `#version 300 es
uniform mat4 projection, model;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
out vec3 local, world, facing;
void main() {
  local = position;
  world = (model * vec4(position, 1)).xyz;
  facing = mat3(model) * normal;
  gl_Position = projection * vec4(world, 1);
}`;

// The lamps go round with the camera, so that every side is well lit.
const SOLID = `#version 300 es
precision highp float;
uniform vec3 colour, glow, eye, key;
uniform vec2 screen;
uniform float gloss, reach;
uniform sampler2D picture;
in vec3 local, world, facing;
out vec4 pixel;
void main() {
  vec3 n = normalize(facing), view = normalize(eye - world);
  vec3 sky = mix(vec3(0.13, 0.14, 0.17), vec3(0.46, 0.5, 0.58), n.z * 0.5 + 0.5);
  vec3 lamp = vec3(0.78, 0.73, 0.66) * smoothstep(-0.15, 1.0, dot(n, key));
  float floorShade = mix(0.55, 1.0, smoothstep(0.0, reach * 0.12, world.z));
  vec3 lit = colour * colour * (sky + lamp) * floorShade;
  lit += gloss * 0.3 * pow(max(dot(n, normalize(key + view)), 0.0), 12.0 + 70.0 * gloss);
  lit += vec3(0.07, 0.11, 0.15) * (0.3 + gloss) * pow(1.0 - max(dot(n, view), 0.0), 3.0);
  vec3 light = glow;
  if (screen.x > 0.0) {
    vec2 place = vec2(local.y, -local.z) / screen;
    float within = step(max(abs(place.x), abs(place.y)), 0.5) * step(0.0, local.x);
    light += texture(picture, place + 0.5).rgb * within;
  }
  pixel = vec4(sqrt(lit + light * light), 1);
}`;

const FLOOR = `#version 300 es
precision highp float;
uniform vec2 origin;
uniform vec4 shadow;
uniform float reach;
in vec3 local, world, facing;
out vec4 pixel;
void main() {
  vec2 cell = (world.xy + origin) / 25.0;
  vec2 gap = abs(fract(cell + 0.5) - 0.5) / fwidth(cell);
  float fade = 1.0 - smoothstep(0.15, 1.0, length(world.xy) / reach);
  float line = (0.05 + 0.11 * (1.0 - min(min(gap.x, gap.y), 1.0))) * fade;
  float c = cos(shadow.z), s = sin(shadow.z), corner = 0.6 * min(shadow.x, shadow.y);
  vec2 beyond = abs(mat2(c, -s, s, c) * world.xy) - shadow.xy + corner;
  float away = length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0) - corner;
  float blur = 0.09 * reach + shadow.w;
  float dark = (1.0 - smoothstep(-blur, blur, away)) * 0.9;
  pixel = vec4(vec3(0.62, 0.75, 0.95) * line * (1.0 - dark), mix(line, 1.0, dark));
}`;

/**
 * @param {Vector} at
 * @param {Node[]} children
 * @returns {Node}
 */
export const group = (at, ...children) => ({ at, turn: [0, 0, 0], children });

/** @type {(at: Vector, mesh: Mesh, material: Material, turn?: Vector) => Node} */
export const solid = (at, mesh, material, turn = [0, 0, 0]) => ({
  at,
  turn,
  children: [],
  mesh,
  material,
});

/** @param {number} colour */
const channels = (colour) => [16, 8, 0].map((shift) => ((colour >> shift) & 255) / 255);

export class Renderer {
  #gl;
  #solid;
  #floor;
  #ground = slab([4000, 4000, 0], 1, 0);
  /** @type {WeakMap<Mesh, WebGLVertexArrayObject>} */
  #uploaded = new WeakMap();

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#solid = this.#link(SOLID);
    this.#floor = this.#link(FLOOR);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    for (const way of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) {
      gl.texParameteri(gl.TEXTURE_2D, way, gl.CLAMP_TO_EDGE);
    }
    gl.enable(gl.CULL_FACE);
  }

  /** @param {TexImageSource} image what every screen shows from now on */
  setPicture(image) {
    const gl = this.#gl;
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, image);
  }

  /**
   * @param {Node} root
   * @param {Matrix} camera
   * @param {Floor} floor
   */
  draw(root, camera, { reach, origin, shadow }) {
    const gl = this.#gl;
    const canvas = /** @type {HTMLCanvasElement} */ (gl.canvas);
    fit(canvas);
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    const aspect = canvas.width / canvas.height;
    const lens = {
      focal: FOCAL * Math.min(1, aspect / 1.2),
      aspect,
      near: reach / 10,
      far: reach * 20,
    };
    const shared = { projection: projection(camera, lens), reach: [reach] };

    gl.disable(gl.DEPTH_TEST);
    this.#floor({ ...shared, model: IDENTITY, origin, shadow });
    this.#drawMesh(this.#ground);

    gl.enable(gl.DEPTH_TEST);
    const key = [0, 1, 2].map(
      (at) => 0.56 * camera[at] - 0.52 * camera[4 + at] + 0.64 * camera[8 + at],
    );
    this.#solid({ ...shared, eye: camera.slice(12, 15), key });
    this.#drawNode(root, IDENTITY);
  }

  /**
   * @param {Node} node
   * @param {Matrix} parent
   */
  #drawNode({ at, turn, mesh, material, children }, parent) {
    const model = multiply(parent, placed(at, turn));
    if (mesh && material) {
      const { colour, gloss, glow = 0, screen = [0, 0] } = material;
      this.#solid({
        model,
        colour: channels(colour),
        gloss: [gloss],
        glow: channels(glow),
        screen,
      });
      this.#drawMesh(mesh);
    }
    for (const child of children) this.#drawNode(child, model);
  }

  /** @param {Mesh} mesh */
  #drawMesh(mesh) {
    const gl = this.#gl;
    const known = this.#uploaded.get(mesh);
    const arrays = known ?? gl.createVertexArray();
    gl.bindVertexArray(arrays);
    if (!known) {
      this.#uploaded.set(mesh, arrays);
      gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
      gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(mesh.vertices), gl.STATIC_DRAW);
      gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
      gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, new Uint32Array(mesh.indices), gl.STATIC_DRAW);
      for (const location of [0, 1]) {
        gl.enableVertexAttribArray(location);
        gl.vertexAttribPointer(location, 3, gl.FLOAT, false, 24, 12 * location);
      }
    }
    gl.drawElements(gl.TRIANGLES, mesh.indices.length, gl.UNSIGNED_INT, 0);
  }

  /**
   * Makes a program, and returns what takes it up and sets some of its uniforms.
   * @param {string} fragment
   * @returns {(uniforms: Record<string, number[]>) => void}
   */
  #link(fragment) {
    const gl = this.#gl;
    const program = gl.createProgram();
    [VERTEX, fragment].forEach((source, index) => {
      const shader = gl.createShader(index === 0 ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER);
      if (!shader) return;
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
      throw new Error(`a shader failed: ${gl.getProgramInfoLog(program)}`);
    }
    /** @type {Record<string, WebGLUniformLocation | null>} */
    const places = {};
    const setters = /** @type {const} */ (["uniform1fv", "uniform2fv", "uniform3fv", "uniform4fv"]);
    return (uniforms) => {
      gl.useProgram(program);
      for (const [name, values] of Object.entries(uniforms)) {
        const place = (places[name] ??= gl.getUniformLocation(program, name));
        if (values.length === 16) gl.uniformMatrix4fv(place, false, values);
        else gl[setters[values.length - 1]](place, values);
      }
    };
  }
}
