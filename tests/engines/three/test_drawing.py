"""How three.js draws an export, in real Chromium: tints, shared materials, culling and releases."""

from dataclasses import replace

import numpy as np
import pytest

from npckit.engines.planning import Entry
from npckit.formats.registry import as_written
from npckit.mesh.tint import tint
from support import traces
from support.figures import biped, move
from support.pages import changed, export_entries, pixels
from support.shop_cast import PEOPLE


def test_a_shared_model_in_its_tint_looks_like_that_characters_own_build(
    run, site, shop, shop_cast
):
    alone = site.export(shop_cast / "owner" / "owner.glb", "alone")  # a file has no tint to lay on
    baked = run(alone, 'return picture(cast.create("owner"));')
    owner, collector, dyed, restored = run(
        shop,
        """const npc = cast.create("collector", { tint: color });
        const dyed = picture(npc);
        npc.setTint(null);
        const fresh = ["owner", "collector"].map((id) => picture(cast.create(id)));
        return [...fresh, dyed, picture(npc)];""",
        color=PEOPLE["owner"][2],
    )
    assert changed(owner, baked).sum() <= 10
    assert (dyed, restored) == (owner, collector)
    clothing = changed(owner, collector)
    assert clothing.sum() > 500
    assert not clothing[:45].any()  # the head


@pytest.fixture(scope="module", params=["factor", "vertices"])
def untextured(server, request):
    carrier = request.param

    def dressed(mesh):
        color = (0.05, 0.1, 0.6, 1.0) if mesh.name in ("Spine", "Hips") else (0.6, 0.6, 0.6, 1.0)
        if carrier == "factor":
            return replace(mesh, material=replace(mesh.material, base_color=color))
        shades = np.where(mesh.positions[:, :1] > 0, [0.7, 0.7, 0.7, 1], 1)
        white = replace(mesh.material, base_color=(1.0, 1.0, 1.0, 1.0))
        return replace(mesh, material=white, colors=(shades * color,))

    figure = replace(biped(), meshes=tuple(map(dressed, biped().meshes)))
    red, green = (as_written(tint(figure, c, replace="#3f59cb")) for c in ("#c03020", "#30a040"))
    return export_entries(
        server,
        carrier,
        Entry(replace(red, name="red"), None, b"", "#c03020"),
        Entry(replace(green, name="green"), None, b"", "#30a040"),
        Entry(replace(green, name="baked"), None, b""),
    )


def test_a_tint_works_without_a_texture(run, site, untextured):
    folder = untextured
    assert {path.stem for path in (site.root / folder).glob("models/*")} == {"red", "baked"}
    red, green, baked = run(folder, "return cast.ids.map((id) => picture(cast.create(id)));")
    assert not changed(green, baked, by=2).any()
    assert changed(green, red).sum() > 500


def test_a_tint_multiplies_a_model_that_has_no_mask(run, site):
    plain, red = run(
        site.export(biped(), "unmasked"),
        'return [undefined, "#f00"].map((tint) => picture(cast.create("biped", { tint })));',
    )
    before, after = pixels(plain)[45, 48], pixels(red)[45, 48]
    assert after[0] == before[0] == before[1]
    assert after[1] == after[2] < before[1] / 4  # what is left is its sheen


BY_BOTH_RENDERERS = """const { useNodeMaterials } = await import(`/${at}/npckit.js`);
useNodeMaterials(await import("three/tsl"));
const pictures = (by) => {
  const npcs = [...ids.map((id) => cast.create(id)), cast.create(ids[0], { tint: "#ff0" })];
  const found = npcs.map((npc) => picture(npc, by));
  npcs.at(-1).setTint("#f0f");
  const lit = cast.create(ids[0], { tint: "#0ff" });
  lit.setDisplay({ highlight: 0.001 }); // it is drawn with copies of its materials
  return [...found, picture(npcs.at(-1), by), picture(lit, by)];
};
return [pictures(renderer), pictures(await nodeRenderer())];"""


def assert_alike(classic, nodes):
    for index, (ours, theirs) in enumerate(zip(classic, nodes, strict=True)):
        assert changed(ours, theirs).sum() <= 30
        assert changed(theirs, nodes[index - 1]).sum() > 400


def test_webgpus_renderer_tints_a_texture_as_webgls_does(run, shop):
    assert_alike(*run(shop, BY_BOTH_RENDERERS, ids=["owner", "collector"]))


def test_webgpus_renderer_tints_factors_and_vertices_as_webgls_does(run, untextured):
    assert_alike(*run(untextured, BY_BOTH_RENDERERS, ids=["red", "green"]))


def test_webgpus_renderer_without_nodes_says_once_what_to_add(site, shop):
    page = site.open("index.html")
    page.evaluate(
        """async (at) => {
          const [cast, by] = [await load(at), await nodeRenderer()];
          for (const id of ["owner", "collector"]) picture(cast.create(id), by);
        }""",
        shop,
    )
    page.close()
    (said,) = site.faults
    assert "useNodeMaterials(TSL)" in said
    site.faults.clear()


def test_instances_share_materials_until_one_is_tinted_or_asks(run, site, shop):
    body = """const worn = (npc) => new Set(npc.meshes.map((mesh) => mesh.material));
    const shares = (a, b) => [...worn(a)].filter((each) => worn(b).has(each)).length / worn(a).size;
    const [a, b, c, d] = [0, 1, 2, 3].map(() => cast.create(cast.ids[0]));
    const [before, first] = [picture(a), [b, c, d].map((npc) => shares(a, npc))];
    b.setTint(null); c.setTint("red");
    const own = d.ownMaterials(), alike = picture(d) === before;
    for (const material of own) material.visible = false;
    const then = [b, c, d].map((npc) => shares(a, npc)), hidden = picture(d) !== before;
    for (const npc of [b, c, d]) npc.dispose();
    return [first, then, alike, hidden, picture(a) === before];"""
    for folder in (shop, site.export(biped(), "sharing")):
        assert run(folder, body) == [[1, 1, 1], [1, 0, 0], True, True, True]


def test_a_character_is_drawn_only_where_a_clip_can_take_it(run, site):
    leap = replace(biped().clip("Idle"), name="Leap", loop=False)
    leap = replace(leap, channels=(move("root", [0, 1], [(0, 0, 0), (3, 0, 0)]),))
    near, far, mixed, measured = run(
        site.export(replace(biped(), clips=(*biped().clips, leap)), "culled"),
        """const drawn = (x, prepare) => {
          const npc = cast.create("biped");
          npc.group.position.x = x;
          picture(npc); // three.js would keep the bounds of this first pose
          prepare?.(npc);
          npc.setAnimation("Leap", { fade: 0, hold: true }); npc.tick(1);
          picture(npc);
          return renderer.info.render.calls / npc.meshes.length;
        };
        const measure = (npc) => npc.meshes.forEach((mesh) => mesh.computeBoundingSphere());
        return [drawn(-3), drawn(-6), drawn(-6, (npc) => npc.mixer), drawn(-3, measure)];""",
    )
    assert (near, far, mixed, measured) == (1, 0, 1, 1)


def test_no_vertex_leaves_the_bounds_in_blends_and_layers(run, players):
    furthest = run(
        players,
        """const npc = cast.create("player"), point = new THREE.Vector3();
        let furthest = 0;
        npc.afterPose.push(() => {
          npc.group.updateMatrixWorld(true);
          for (const mesh of npc.meshes) {
            const { center, radius } = mesh.boundingSphere;
            for (let i = 0; i < mesh.geometry.attributes.position.count; i += 7) {
              const out = mesh.getVertexPosition(i, point).distanceTo(center) / radius;
              furthest = Math.max(furthest, out);
            }
          }
        });
        for (const { script, dt } of cases) replay(npc, script, dt, Infinity);
        return furthest;""",
        cases=[vars(traces.CASES[name]) for name in ("called", "slow frames", "fight")],
    )
    assert 0.4 < furthest < 1


def test_a_ray_hits_a_character_that_has_left_its_first_pose(run, players):
    hits = run(
        players,
        """const npc = cast.create("player"), down = new THREE.Vector3(0, -1, 0);
        const hit = () => {
          npc.group.updateMatrixWorld(true);
          const above = npc.socket("head").getWorldPosition(new THREE.Vector3()).setY(5);
          return new THREE.Raycaster(above, down).intersectObject(npc.group).length > 0;
        };
        const standing = hit();
        npc.trigger("Die"); npc.tick(5);
        return [standing, hit()];""",
    )
    assert hits == [True, True]


def test_an_old_release_of_three_js_gets_one_message(site, players):
    real = "/node_modules/three/build/three.module.js"
    (site.root / "old.js").write_text(f'export * from "{real}"; export const REVISION = "150";')
    (site.root / "old.html").write_text(
        (site.root / "index.html").read_text().replace(real, "/old.js")
    )
    page = site.open("old.html")
    said = page.evaluate("(at) => load(at).catch((error) => error.message)", players)
    page.close()
    assert said.startswith("npckit: this export needs three.js r152 or later, and this is r150.")
