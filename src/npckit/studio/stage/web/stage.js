// What every 3D view shares: renderer, lights, floor, orbit and framing. Metres, Y up.
//
//   import { Stage, THREE, loadModel, release } from "npckit-stage/stage.js";
//   const stage = new Stage(element);           // fills the element, which needs a size
//   const model = await loadModel(url);
//   stage.scene.add(model.root);
//   stage.fit(model.bounds);                    // sizes the shadow and the floor
//   stage.frame(model.bounds);
//   stage.onFrame = (seconds) => false;         // runs before a draw; true asks for another
//   stage.invalidate();                         // after any change
//   stage.dispose();

import { OrbitControls, THREE } from "nicegui-scene";
import { Floor } from "./floor.js";
import { loadModel, release } from "./model.js";

export { THREE, loadModel, release };

document.head.append(
  Object.assign(document.createElement("link"), {
    rel: "stylesheet",
    href: new URL("stage.css", import.meta.url),
  }),
);

// A lens of one degree is as good as orthographic, and needs no second camera.
const VIEWS = {
  orbit: { from: [0.62, 0.3, 1], fov: 28 },
  front: { from: [0, 0, 1], fov: 1 },
  side: { from: [1, 0, 0], fov: 1 },
};
const SUN = new THREE.Vector3(-0.3, 1, 0.8).normalize();
// Milliseconds between frames where WebGL runs on the processor, which the server needs too.
const SOFTWARE_REST = 50;

function inSoftware(gl) {
  let name = gl.getParameter(gl.RENDERER);
  if (/^WebKit/.test(name)) {
    const info = gl.getExtension("WEBGL_debug_renderer_info");
    if (info) name = gl.getParameter(info.UNMASKED_RENDERER_WEBGL);
  }
  return /swiftshader|llvmpipe|software|basic render/i.test(name);
}

export class Stage {
  /** Called before each draw with the seconds since the last. Return true to keep drawing. */
  onFrame = null;
  /** Called after each draw: the time to place labels. */
  onDrawn = null;
  /** Called with a pane's index before it is drawn, to show what belongs in it. */
  onPane = null;
  /** Radians about Y from +Z to the way that the subject faces, for `view`. */
  heading = 0;
  draws = 0;

  #panes = 1;
  #waiting = false;
  #last = null;
  #framed = null;
  #disposed = false;

  constructor(element, { floor = true } = {}) {
    this.element = element;
    this.renderer = new THREE.WebGLRenderer({ antialias: true, alpha: true });
    this.software = inSoftware(this.renderer.getContext());
    this.renderer.shadowMap.enabled = true;
    this.canvas = this.renderer.domElement;
    this.canvas.className = "stage-canvas";
    element.classList.add("stage");
    element.prepend(this.canvas);

    this.scene = new THREE.Scene();
    this.camera = new THREE.PerspectiveCamera(VIEWS.orbit.fov);
    this.camera.position.set(...VIEWS.orbit.from).multiplyScalar(4);
    this.sun = new THREE.DirectionalLight(0xfff4e6, 2.1);
    this.sun.castShadow = true;
    this.sun.shadow.mapSize.setScalar(this.software ? 1024 : 2048);
    this.sun.shadow.radius = this.software ? 2.5 : 5;
    const rim = new THREE.DirectionalLight(0xb4ccff, 0.9);
    rim.position.set(1, 0.35, -0.55);
    const sky = new THREE.HemisphereLight(0xeef3ff, 0x77706a, 1.6);
    this.floor = new Floor();
    this.floor.visible = floor;
    this.scene.add(this.sun, this.sun.target, rim, sky, this.floor);

    this.controls = new OrbitControls(this.camera, this.canvas);
    this.controls.zoomToCursor = true;
    this.controls.addEventListener("change", () => this.invalidate());
    this.controls.addEventListener("start", () => (this.#framed = null));
    this.canvas.addEventListener("webglcontextrestored", () => this.invalidate());
    this.observer = new ResizeObserver(() => this.#resize());
    this.observer.observe(element);
    this.fit(new THREE.Box3(new THREE.Vector3(-0.5, 0, -0.5), new THREE.Vector3(0.5, 1.8, 0.5)));
    this.#resize();
    this.frame(this.bounds);
  }

  /** How many pictures stand side by side, all through the one camera. */
  get panes() {
    return this.#panes;
  }

  set panes(count) {
    this.#panes = Math.max(1, count);
    this.#resize();
  }

  /** Size the shadow, the floor and the depth range for what lies in the Box3 `bounds`. */
  fit(bounds) {
    if (bounds.isEmpty()) return;
    this.bounds = bounds.clone();
    const { center, radius } = bounds.getBoundingSphere(new THREE.Sphere());
    this.center = center;
    this.radius = Math.max(radius, 1e-3);
    const reach = this.radius * 1.6;
    this.sun.target.position.copy(center);
    this.sun.position.copy(center).addScaledVector(SUN, reach * 2);
    const box = { left: -reach, right: reach, top: reach, bottom: -reach, near: 0, far: reach * 5 };
    Object.assign(this.sun.shadow.camera, box).updateProjectionMatrix();
    this.sun.shadow.normalBias = reach * 0.012;
    this.floor.fit(center, this.radius);
    this.invalidate();
  }

  /** Fill the picture with `bounds`, from the direction `from` [3] or else from where we look. */
  frame(bounds = this.bounds, from = null) {
    if (bounds.isEmpty()) return;
    const { camera, controls } = this;
    const back = from ? new THREE.Vector3(...from) : camera.position.clone().sub(controls.target);
    back.normalize();
    bounds.getCenter(controls.target);
    camera.position.copy(controls.target).add(back);
    camera.lookAt(controls.target);
    const inverse = camera.quaternion.clone().invert();
    const slope = Math.tan(THREE.MathUtils.degToRad(camera.fov / 2)) / 1.16;
    const half = bounds.getSize(new THREE.Vector3()).multiplyScalar(0.5);
    let distance = 1e-3;
    for (let corner = 0; corner < 8; corner++) {
      const signs = new THREE.Vector3(corner & 1 || -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1);
      const { x, y, z } = signs.multiply(half).applyQuaternion(inverse);
      distance = Math.max(distance, z + Math.max(Math.abs(y), Math.abs(x) / camera.aspect) / slope);
    }
    camera.position.copy(controls.target).addScaledVector(back, distance);
    controls.update();
    // Until the user moves the camera, a resize frames again.
    this.#framed = bounds.clone();
    this.invalidate();
  }

  /** Look from "orbit", or without perspective from the "front" or the "side". */
  view(name, bounds = this.bounds) {
    this.camera.fov = VIEWS[name].fov;
    this.frame(bounds, this.#from(name).toArray());
  }

  /** The name of the view that the camera is in. Turning away from a flat one makes it "orbit". */
  get viewing() {
    const back = this.camera.getWorldDirection(new THREE.Vector3()).negate();
    const flat = (name) => this.camera.fov === VIEWS[name].fov && back.angleTo(this.#from(name)) < 1e-3;
    return ["front", "side"].find(flat) ?? "orbit";
  }

  /** Where a Vector3 shows in a pane, as {x, y} in the element's pixels; null if it is outside. */
  project(point, pane = 0) {
    const { x, y, z } = point.clone().project(this.camera);
    if (Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) > 1) return null;
    return { x: ((x + 1) / 2 + pane) * (this.width / this.#panes), y: ((1 - y) / 2) * this.height };
  }

  /** A Raycaster through a pointer event's place, taken as in the first pane. */
  raycaster({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const x = ((clientX - left) / width) * this.#panes * 2 - 1;
    const caster = new THREE.Raycaster();
    caster.setFromCamera(new THREE.Vector2(x, 1 - ((clientY - top) / height) * 2), this.camera);
    return caster;
  }

  /** Ask for a draw. Nothing is drawn unless something asks. */
  invalidate() {
    if (this.#waiting || this.#disposed) return;
    this.#waiting = true;
    requestAnimationFrame((now) => this.#draw(now));
  }

  dispose() {
    this.#disposed = true;
    this.observer.disconnect();
    this.controls.dispose();
    release(this.scene);
    this.renderer.dispose();
    // Browsers allow few contexts, and collect unused ones late.
    this.renderer.forceContextLoss();
    this.canvas.remove();
  }

  #from(name) {
    return new THREE.Vector3(...VIEWS[name].from).applyAxisAngle(this.camera.up, this.heading);
  }

  #resize() {
    this.width = Math.max(1, this.element.clientWidth);
    this.height = Math.max(1, this.element.clientHeight);
    this.camera.aspect = this.width / this.#panes / this.height;
    if (this.#framed) this.frame(this.#framed);
    this.invalidate();
  }

  #draw(now) {
    if (this.#disposed) return;
    if (this.software && this.#last !== null && now - this.#last < SOFTWARE_REST) {
      requestAnimationFrame((later) => this.#draw(later));
      return;
    }
    // A hidden tab gets no frames, and should not leap when it comes back.
    const seconds = this.#last === null ? 0 : Math.min((now - this.#last) / 1000, 0.5);
    this.#waiting = false;
    const again = this.onFrame?.(seconds);
    this.#last = again ? now : null;
    this.#render();
    this.draws++;
    this.onDrawn?.();
    if (again) this.invalidate();
  }

  #render() {
    const { camera, renderer, width, height } = this;
    const ratio = this.software ? 1 : Math.min(devicePixelRatio, 2);
    const size = renderer.getSize(new THREE.Vector2());
    if (size.x !== width || size.y !== height || renderer.getPixelRatio() !== ratio) {
      renderer.setDrawingBufferSize(width, height, ratio);
    }
    const distance = camera.position.distanceTo(this.center);
    camera.near = Math.max(distance - this.radius * 30, distance / 100, this.radius / 500);
    camera.far = distance + this.radius * 30;
    camera.updateProjectionMatrix();
    this.floor.edgeOn = this.viewing !== "orbit";
    renderer.setScissorTest(this.#panes > 1);
    for (let pane = 0; pane < this.#panes; pane++) {
      const area = [(pane * width) / this.#panes, 0, width / this.#panes, height];
      renderer.setViewport(...area);
      renderer.setScissor(...area);
      this.onPane?.(pane);
      renderer.render(this.scene, camera);
    }
  }
}
