"""Taking a look away as a GLB or an appearance, and bringing one back."""

import json
import re
from pathlib import Path
from typing import Any

from nicegui import ui

from npckit.core.errors import NpckitError
from npckit.formats import gltf
from npckit.pipeline.recipes.reading import is_reserved
from npckit.studio import frame
from npckit.studio.views.wardrobe.fitting import Fitted, Fitting
from npckit.studio.workspace import Opened
from npckit.studio.workspace.saving import typed_name
from npckit.wardrobe.drafts import Draft
from npckit.wardrobe.folders import refuse_inside
from npckit.wardrobe.model import Appearance
from npckit.wardrobe.stored import read_from

_KINDS = {".glb": "Model (.glb)", ".json": "Appearance (.json)"}
_MOST_BYTES = 100_000
# The file is read in the page, and goes as byte values so that its encoding is ours to find.
_READ = f"""async event => {{
  const [file] = event.target.files;
  if (!file) return;
  const data = file.size > {_MOST_BYTES} ? null : [...new Uint8Array(await file.arrayBuffer())];
  emit({{name: file.name, data}});
  event.target.value = "";
}}"""


def file_buttons(fitting: Fitting) -> None:
    session = fitting.session

    async def download(suffix: str) -> None:
        now = await fitting.current()
        ui.download.content(await session.work(_encoded, now, suffix), _stem(now) + suffix)

    def bring(event: Any) -> None:
        look = _appearance(str(event.args["name"]), event.args["data"])
        fitting.start(lambda: Draft(look))

    chooser = ui.element("input").props("type=file accept=.json hidden")
    chooser.on("change", bring, js_handler=_READ)
    frame.icon_button("folder_open", "Open an appearance").on(
        "click", js_handler=f"() => getHtmlElement({chooser.id}).click()"
    )
    with ui.button("Download", icon="download", color=None).props("flat"), ui.menu():
        for suffix, title in _KINDS.items():
            ui.menu_item(title, lambda _, suffix=suffix: download(suffix))
    frame.write_button(session, "Save…", _Saver(fitting).ask)


class _Saver:
    """It replaces only a file that this page saved, and that has not changed since."""

    def __init__(self, fitting: Fitting) -> None:
        self._fitting = fitting
        self._saved: dict[Path, Opened] = {}
        self._offered, self._name, self._suffix = "", "", ".glb"

    def ask(self) -> None:
        if (now := self._fitting.fitted) and _stem(now) != self._offered:
            self._offered = _stem(now)
            self._name = f"npcs/{self._offered}"
        title = f"Save into {self._fitting.session.workspace.root.name}"
        kind = ("As", _KINDS, self._suffix)
        frame.ask(title, "File name", self._save, value=self._name, choice=kind, verb="Save")

    async def _save(self, name: str, suffix: str) -> None:
        path = await self._fitting.session.work(
            self._write, await self._fitting.current(), name, suffix
        )
        self._name, self._suffix = name, suffix
        ui.notify(f"Saved {path.name}", icon="check")

    def _write(self, now: Fitted, name: str, suffix: str) -> Path:
        workspace, name = self._fitting.session.workspace, typed_name(name, example="folk/baker")
        if Path(name).suffix.lower() in _KINDS:
            suffix = Path(name).suffix.lower()
        else:
            name += suffix
        path = workspace.root / name
        refuse_inside(now.pack.roots, path)
        if path.name.lower() == "wardrobe.json":
            raise NpckitError("that name is for a pack's settings", hint="choose another")
        data = _encoded(now, suffix)
        before = self._saved.pop(path, None)
        saved = workspace.save(before, data) if before else workspace.save_new(path, data)
        self._saved[path] = saved
        return path


def _appearance(name: str, data: list[int] | None) -> Appearance:
    if data is None:
        hint = "choose a file that Download or Save wrote"
        raise NpckitError("this is too large for an appearance", file=name, hint=hint)
    with read_from(name):
        return Appearance.from_json(bytes(data))


def _encoded(now: Fitted, suffix: str) -> bytes:
    if suffix == ".json":
        return (json.dumps(now.appearance.to_dict(), indent=2) + "\n").encode()
    if now.character is None:
        raise now.error or NpckitError("there is nothing to show")
    return gltf.encode(now.character)


def _stem(now: Fitted) -> str:
    name = now.appearance.name or (now.draft.preset or "").partition(":")[2]
    stem = "_".join(re.findall(r"[^\W_]+", name[:40].lower()))
    return stem if stem and not is_reserved(stem) else "npc"
