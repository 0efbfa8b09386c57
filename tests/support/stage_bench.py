"""The studio with a bare Viewer in place of the Review view, which a test drives from the page.

`emitEvent("call", [[method, args, options], ...])` calls the Viewer's methods in Python, and
`window.heard` lists what came back.
"""

import json
import sys

from nicegui import ui

import npckit
from npckit.cli import main
from npckit.studio.stage import Marker, Viewer


def open_page(session, member):
    viewer = Viewer(session)

    def tell(*news):
        viewer.client.run_javascript(f"(window.heard ??= []).push({json.dumps(news)})")

    def read(name):
        return npckit.load(session.workspace.root / name)

    async def call(event):
        pending = []
        for method, args, options in event.args:
            if method == "load":
                args = [args[0] and read(args[0])]
                options |= {"compare": read(options["compare"])} if "compare" in options else {}
            if method == "markers":
                args = [[Marker(*marker) for marker in args[0]]]
                options = {"on_move": lambda name, place: tell("moved", name, place)}
            pending.append(getattr(viewer, method)(*args, **options))
        for work in filter(None, pending):
            await work
        tell("done")

    ui.on("call", call)


if __name__ == "__main__":
    sys.modules["npckit.studio.views.review"] = sys.modules[__name__]
    sys.exit(main())
