"""The pack's presets."""

from npckit.pipeline.cast.town.pieces import NAMESPACE, document


def files() -> dict[str, bytes]:
    """Their files, by path."""
    worn = "body/man eyes/round eyebrows/level outfit_top/tunic outfit_bottom/trousers shoes/boots"
    parts = {path.split("/")[0]: f"{NAMESPACE}:{path}" for path in worn.split()}
    palette = {"skin": "F0C4A0", "outfit_primary": "4A63B0", "outfit_secondary": "6B5A48"}
    preset = {"gender": "male", "parts": parts, "palette": palette}
    return {
        f"data/{NAMESPACE}/npc_presets/{name}.json": document(preset)
        for name in ("wizard", "guard")
    }
