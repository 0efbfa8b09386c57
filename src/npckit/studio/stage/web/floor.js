// The ground at y = 0: a grid that fades out, takes the shadow, and can move like a treadmill.

import { THREE } from "nicegui-scene";

const DECLARE = `
  varying vec2 vGround;
  varying vec2 vDisc;
  uniform vec2 shift;
  uniform float cell;
`;
const RULED = `
  float ruled(vec2 place) {
    vec2 pixel = max(fwidth(place), 1e-6);
    vec2 away = abs(fract(place - 0.5) - 0.5) / pixel;
    vec2 lines = (1.0 - min(away, 1.0)) * (1.0 - smoothstep(0.1, 0.4, pixel));
    return max(lines.x, lines.y);
  }
`;
const PAINT = `
  vec2 place = (vGround - shift) / cell;
  float line = max(0.35 * ruled(place), ruled(place / 5.0));
  vec3 paint = mix(vec3(0.052, 0.060, 0.076), vec3(0.125, 0.145, 0.185), line);
  float fade = 1.0 - smoothstep(0.25, 1.0, length(vDisc));
  gl_FragColor = vec4(paint * mix(0.3, 1.0, getShadowMask()), 0.88 * fade);
`;

export class Floor extends THREE.Group {
  /** How far the ground has moved, as (x, z) in metres. */
  shift = new THREE.Vector2();
  #cell = { value: 0.2 };

  constructor() {
    super();
    // Grid and shadow share one pass, since filling pixels is what software WebGL is slow at.
    const material = new THREE.ShadowMaterial({ depthWrite: false });
    material.onBeforeCompile = (shader) => {
      Object.assign(shader.uniforms, { shift: { value: this.shift }, cell: this.#cell });
      shader.vertexShader =
        DECLARE +
        shader.vertexShader.replace(
          "#include <begin_vertex>",
          "$&\nvDisc = position.xz; vGround = (modelMatrix * vec4(position, 1.0)).xz;",
        );
      shader.fragmentShader =
        DECLARE + RULED + shader.fragmentShader.replace(/gl_FragColor = [^;]*;/, PAINT);
    };
    const disc = new THREE.Mesh(new THREE.CircleGeometry(1, 24).rotateX(-Math.PI / 2), material);
    disc.receiveShadow = true;
    disc.renderOrder = -1;
    const ends = [-1, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, 1];
    this.horizon = new THREE.LineSegments(
      new THREE.BufferGeometry().setAttribute("position", new THREE.Float32BufferAttribute(ends, 3)),
      new THREE.LineBasicMaterial({ color: 0x66718a }),
    );
    this.disc = disc;
    this.edgeOn = false;
    this.add(disc, this.horizon);
  }

  /** Seen edge on, the floor is drawn as a line. */
  set edgeOn(flat) {
    this.horizon.visible = flat;
    this.disc.visible = !flat;
  }

  /** Lie under a sphere. Squares are a round size: for a person, 20 cm with a line each metre. */
  fit(center, radius) {
    this.position.set(center.x, 0, center.z);
    this.scale.setScalar(radius * 2.6);
    this.#cell.value = 0.2 * 10 ** Math.round(Math.log10(radius));
  }
}
