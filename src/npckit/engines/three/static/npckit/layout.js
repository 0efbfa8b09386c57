// Where each animated number of a model lies in a pose, which is one Float64Array.
//
// Node `n` of the GLB has its quaternion at `NODE * n`, then its position and its scale. The weights
// of morph targets follow the last node.

export const NODE = 10;
export const PLACES = { quaternion: 0, position: 4, scale: 7 };
export const MORPHS = "morphTargetInfluences";
// Keys that differ by less are the same.
export const SAME = 1e-6;

// In an order that a clone shares.
export function objectsOf(root) {
  const objects = [];
  root.traverse((object) => objects.push(object));
  return objects;
}

export class Layout {
  // Each is a `property` of the `object` of that number, with `size` numbers from `at`. It `moves`
  // if anything takes it from rest.
  channels = [];
  // By the number of a node; -1 at the top.
  parents = [];
  #byTrack = new Map();

  constructor(scene, animations, { joints, waist }) {
    const objects = objectsOf(scene);
    this.joints = joints;
    this.names = [];
    objects.forEach(({ userData, parent }, object) => {
      const node = userData.npckit?.index;
      if (node === undefined) return;
      this.names[node] = userData.npckit.name;
      this.parents[node] = parent.userData.npckit?.index ?? -1;
      for (const [property, place] of Object.entries(PLACES)) {
        this.#add(objects, object, property, node, NODE * node + place);
      }
    });
    let size = NODE * this.parents.length;
    objects.forEach((mesh, object) => {
      if (mesh[MORPHS]) size += this.#add(objects, object, MORPHS, -1, size).size;
    });
    this.rest = new Float64Array(size);
    this.scratch = new Float64Array(size); // for a sample on its way into a pose
    for (const { object, property, at } of this.channels) {
      this.rest.set([...objects[object][property]], at);
    }

    for (const track of animations.flatMap((clip) => clip.tracks)) {
      const channel = this.channelOf(track);
      if (channel) channel.moves ||= !holds(track, this.rest, channel);
    }
    const bent = new Set(waist.map(({ joint }) => NODE * joint));
    for (const channel of this.channels) channel.moves ||= bent.has(channel.at);
    const moving = this.channels.filter(({ moves }) => moves);
    // Where the quaternions that move begin, and every other number that moves.
    this.turns = Int32Array.from(moving.filter(isTurn), ({ at }) => at);
    this.values = Int32Array.from(moving.filter((channel) => !isTurn(channel)).flatMap(placesOf));
  }

  channelOf(track) {
    return this.#byTrack.get(track.name);
  }

  // The nodes from the top down to `node`.
  lineage(node) {
    return node < 0 ? [] : [...this.lineage(this.parents[node]), node];
  }

  #add(objects, object, property, node, at) {
    const size = [...objects[object][property]].length;
    const channel = { object, property, node, at, size, moves: false };
    this.channels.push(channel);
    const key = trackName(objects[object], property);
    if (!this.#byTrack.has(key)) this.#byTrack.set(key, channel);
    return channel;
  }
}

// As GLTFLoader names them. A mixer blends only tracks of the same name.
export const trackName = ({ name, uuid }, property) => `${name || uuid}.${property}`;

export const isTurn = ({ property }) => property === "quaternion";

const placesOf = ({ at, size }) => Array.from({ length: size }, (_, index) => at + index);

// Whether all keys of `track` are what `pose` has in that channel. A spline may swing between them.
export function holds({ times, values }, pose, { at, size }) {
  if (values.length !== times.length * size) return false;
  return values.every((value, index) => Math.abs(value - pose[at + (index % size)]) < SAME);
}
