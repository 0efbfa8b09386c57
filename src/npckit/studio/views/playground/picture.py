"""The playground's viewport. Its frames come by a socket of their own."""

from nicegui import ui

import npckit.studio.stage  # noqa: F401  (puts the stage and three.js in the import map)


class Picture(ui.element, component="picture.js", esm={"npckit-playground": "web"}):
    """Emits `target` with [x, z], `pick` with a `number` and `more`, and `failed` with a cause."""

    def __init__(self) -> None:
        super().__init__()
        self.show(selected=[], lines=False, following=-1)

    def show(self, **props: object) -> None:
        """Set who is `selected`, whether IK `lines` show, or whom the camera is `following`."""
        self.props.update(props)
        self.update()
