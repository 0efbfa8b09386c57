// What the tests call in the page, beside the exported module itself.
import * as THREE from "three";

const renderer = new THREE.WebGLRenderer({ alpha: true, preserveDrawingBuffer: true });
renderer.setSize(96, 120);
const camera = new THREE.OrthographicCamera(-0.8, 0.8, 1.9, -0.1, -5, 5);
const scene = new THREE.Scene().add(new THREE.AmbientLight(0xffffff, Math.PI));

Object.assign(window, {
  THREE,
  renderer,

  load: async (folder) => (await import(`/${folder}/npckit.js`)).loadCharacters(),

  // In the world, by the name of each mesh; only every `stride`th of each primitive.
  vertices(npc, stride = 1) {
    const found = new Map();
    npc.group.updateMatrixWorld(true);
    npc.group.traverse((mesh) => {
      if (!mesh.isMesh) return;
      const label = mesh.userData.npckit ?? mesh.parent.userData.npckit;
      const name = label.mesh ?? label.name;
      if (!found.has(name)) found.set(name, []);
      for (let i = 0; i < mesh.geometry.attributes.position.count; i += stride) {
        found.get(name).push(mesh.localToWorld(mesh.getVertexPosition(i, new THREE.Vector3())).toArray());
      }
    });
    return JSON.stringify([...found]);
  },

  handsApart(...npcs) {
    const [a, b] = npcs.map((npc) => npc.socket("hand.L").getWorldPosition(new THREE.Vector3()));
    return a.distanceTo(b);
  },

  // From the front, in light that shows the base colour as it is.
  picture(npc, by = renderer) {
    by.render(scene.add(npc.group), camera);
    scene.remove(npc.group);
    return by.domElement.toDataURL();
  },

  // On its WebGL backend, since the tests have no GPU.
  async nodeRenderer() {
    const { WebGPURenderer } = await import("three/webgpu");
    const made = new WebGPURenderer({ alpha: true, forceWebGL: true });
    made.setSize(96, 120);
    await made.init();
    return made;
  },

  // `script` has (step, name, value) as in support/scripted.py. `each` is called after every tick.
  perform(npc, script, steps, dt, each) {
    const [states, events] = [[], []];
    npc.addEventListener("event", ({ name }) => events.push([states.length, name]));
    for (let step = 0; step < steps; step++) {
      for (const [, name, value] of script.filter(([at]) => at === step)) {
        if (value === null) npc.trigger(name);
        else if (value === "send") npc.send(name);
        else npc.set(name, value);
      }
      npc.tick(dt);
      states.push(npc.state);
      each?.(step);
    }
    return [states, events];
  },

  // Makes the calls of a case of support/traces.py, and gives the trace.
  replay(npc, script, dt, every) {
    const calls = {
      set: (name, value) => npc.set(name, value),
      trigger: (name) => npc.trigger(name),
      send: (name) => npc.send(name),
      play: (clip, { root_motion: rootMotion, ...rest }) =>
        npc.setAnimation(clip, { ...rest, rootMotion, hold: true }),
      play_layer: (clip, options) => npc.playLayer(clip, options),
      stop_layer: (clip, options) => npc.stopLayer(clip, options),
    };
    const events = [];
    npc.addEventListener("event", ({ name, clip, fading }) => events.push([name, clip, fading]));
    const place = (joint) => joint.getWorldPosition(new THREE.Vector3()).toArray();
    const trace = script.map((lines, step) => {
      for (const [call, ...given] of lines) calls[call](...given);
      npc.tick(dt);
      const { offset, turn } = npc.rootMotion;
      const joints = step % every ? undefined : npc.nodes.slice(0, npc.model.joints).map(place);
      return { state: npc.state, events: events.splice(0), root: [...offset, turn], joints };
    });
    return JSON.stringify(trace);
  },
});
