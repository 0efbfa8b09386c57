"""Model definitions in XML: `<ModelDef name>` with `<ModelFile>`, `<Texture>`, `<AttachPoint>`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from npckit.core.character import Note
from npckit.core.errors import NpckitError, located
from npckit.runtime.world.definitions import ModelDefinition, name_or_file
from npckit.storage.files import read_bytes, resolve
from npckit.storage.markup import feed, xml_text

_EXAMPLE = '<ModelDef name="guard"> <ModelFile path="guard.glb"/> </ModelDef>'


@dataclass
class _XmlElement:
    """Tags and the names of attributes are looked up in any letter case."""

    tag: str
    attributes: dict[str, str]
    place: str
    children: list["_XmlElement"] = field(default_factory=list)

    def __getitem__(self, name: str) -> str:
        if value := self.attributes.get(name, "").strip():
            return value
        cause = f"<{self.tag}> has no {name}"
        raise NpckitError(cause, place=self.place, hint=f'add {name}="..." to it')

    def all(self, tag: str) -> list["_XmlElement"]:
        return [child for child in self.children if child.tag.lower() == tag]


def from_xml(file: Path) -> tuple[list[ModelDefinition], list[Note]]:
    """Read every `<ModelDef>` in `file`, however deep, and note what in them is passed over."""
    with located(file):
        models = [each for each in _elements(file) if each.tag.lower() == "modeldef"]
        if not models:
            raise NpckitError("it defines no model", hint=f"add one: {_EXAMPLE}")
        definitions = [_definition(model, file) for model in models]
    unknown = dict.fromkeys(
        f"<{child.tag}>"
        for model in models
        for child in model.children
        if child.tag.lower() not in ("modelfile", "texture", "attachpoint")
    )
    message = f"{file}: npckit does not read {', '.join(unknown)}"
    return definitions, [Note("dropped", message)] if unknown else []


def _definition(model: _XmlElement, file: Path) -> ModelDefinition:
    name, files = model["name"], model.all("modelfile")
    if len(files) != 1:
        cause = f'the model "{name}" has {len(files)} <ModelFile>'
        raise NpckitError(cause, place=model.place, hint=f"give it one: {_EXAMPLE}")
    attachments: dict[str, str | Path] = {}
    for point in model.all("attachpoint"):
        if point["slot"] in attachments:
            cause = f'the slot "{point["slot"]}" is given twice'
            raise NpckitError(cause, place=point.place, hint="remove one")
        if point.attributes.get("model", "").strip():  # a slot may be declared empty
            attachments[point["slot"]] = name_or_file(point["model"], file.parent)
    textures = tuple(resolve(file.parent, each["path"]) for each in model.all("texture"))
    path = resolve(file.parent, files[0]["path"])
    return ModelDefinition(
        name, path, textures, attachments, origin=(file, model.place), textures_from=file
    )


def _elements(file: Path) -> Iterator[_XmlElement]:
    """Parse `file`, and return all its elements in order."""
    text = xml_text(read_bytes(file), file)
    if "<!DOCTYPE" not in text and not text.startswith("<?xml"):
        text = f"<file>{text}</file>"  # people list definitions with no root round them
    parser = expat.ParserCreate()
    found: list[_XmlElement] = []
    open_ = [_XmlElement("", {}, "")]

    def start(tag: str, attributes: dict[str, str]) -> None:
        folded = {name.lower(): value for name, value in attributes.items()}
        found.append(_XmlElement(tag.split(":")[-1], folded, f"line {parser.CurrentLineNumber}"))
        open_[-1].children.append(found[-1])
        open_.append(found[-1])

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_.pop()
    feed(parser, text)
    return iter(found)
