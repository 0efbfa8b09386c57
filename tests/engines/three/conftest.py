"""Real Chromium, and a server on loopback that has the exports and three.js as a project would."""

import threading
from dataclasses import dataclass, field
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import ClassVar

import pytest

import npckit
from npckit.engines import three
from npckit.engines.planning import make_plan
from npckit.storage.exports import write_export
from support import needs, traces

FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PAGE = """<!doctype html><link rel="icon" href="data:,"><script type="importmap">{"imports": {
"three": "/node_modules/three/build/three.module.js",
"three/webgpu": "/node_modules/three/build/three.webgpu.js",
"three/tsl": "/node_modules/three/build/three.tsl.js",
"three/addons/": "/node_modules/three/examples/jsm/"}}</script>
<script type="module" src="/harness.js"></script>"""


class Handler(SimpleHTTPRequestHandler):
    extensions_map: ClassVar = {".js": "text/javascript"}

    def translate_path(self, path):
        found = Path(super().translate_path(path)).relative_to(self.directory)
        homes = {"node_modules": needs.NODE_FOLDER, "harness.js": Path(__file__).parent}
        return str(homes.get(next(iter(found.parts), ""), self.directory) / found)

    def log_message(self, *_):
        pass


@dataclass
class Site:
    root: Path
    origin: str
    context: object
    requests: list = field(default_factory=list)
    faults: list = field(default_factory=list)

    def export(self, source, name):
        npckit.export(source, self.root / name, engine="three")
        return name

    def open(self, path, first=""):
        page = self.context.new_page()
        page.add_init_script(first)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._heard)
        page.goto(f"{self.origin}/{path}")
        return page

    def _heard(self, message):
        if message.type == "error" or (message.type == "warning" and "THREE" in message.text):
            self.faults.append(message.text)

    def route(self, route):
        self.requests.append(url := route.request.url)
        if url.removeprefix("blob:").startswith(f"{self.origin}/"):
            route.continue_()
        else:
            self.faults.append(f"asked for {url}")
            route.abort()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    from playwright.sync_api import sync_playwright

    needs.node()
    executable, root = needs.chromium(), tmp_path_factory.mktemp("site")
    (root / "index.html").write_text(PAGE)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as http,
        sync_playwright() as playwright,
    ):
        threading.Thread(target=http.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=executable, args=FLAGS)
        context = browser.new_context(viewport={"width": 1220, "height": 1480})
        context.set_default_timeout(120_000)
        found = Site(root, f"http://127.0.0.1:{http.server_port}", context)
        context.route("**/*", found.route)
        yield found
        browser.close()
        http.shutdown()


@pytest.fixture
def site(server):
    """Every test fails on an outside request, a script's error or a warning from three.js."""
    yield server
    faults, server.faults[:] = server.faults[:], []
    assert not faults


@pytest.fixture(scope="module")
def harness(server):
    return server.open("index.html")


@pytest.fixture
def run(site, harness):
    """Runs JavaScript with `cast`, the export in `folder`, and the `values` by their names."""

    def evaluate(folder, body, **values):
        names = ", ".join(values)
        function = f"async ([at, {{ {names} }}]) => {{ const cast = await load(at); {body} }}"
        return harness.evaluate(function, [folder, values])

    return evaluate


@pytest.fixture(scope="module")
def players(server):
    """The characters of the conformance suite."""
    write_export(server.root / "players", traces_export())
    return "players"


@cache
def traces_export():
    return three.files(make_plan(list(traces.entries().values())))


@pytest.fixture(scope="module")
def shop(server, shop_cast):
    return server.export(shop_cast, "shop")
