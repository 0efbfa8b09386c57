"""A real studio process on a free loopback port, and Chromium looking at it.

    @pytest.fixture(scope="module")
    def tab(tmp_path_factory):
        with running(folder) as studio, browsing(studio) as tab:
            yield tab

    def test_it(tab):
        page = tab.open("/review", who="owner")  # a Playwright page, with the view built
        ...
        tab.assert_clean()  # no console error, outside request or trace in the server's log

`open` and the end of `browsing` assert that too.
"""

import contextlib
import http.client
import io
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from support import needs

PATIENCE = 120  # seconds
LAPTOP = {"width": 1366, "height": 768}
_FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--no-proxy-server",
]


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass
class Studio:
    process: subprocess.Popen
    cwd: Path  # empty at the start
    log: Path
    host: str = ""
    port: int = 0
    token: str = ""

    @property
    def url(self):
        return f"http://{self.host}:{self.port}"

    @property
    def output(self):
        return self.log.read_text(encoding="utf-8", errors="replace")

    def request(self, method, path, body=None, *, headers=None, token=False):
        """Ask as a script would. A dict `body` goes as JSON; `token` adds the Bearer header."""
        headers = dict(headers or {})
        if token:
            headers["Authorization"] = f"Bearer {self.token}"
        if isinstance(body, dict):
            body = json.dumps(body).encode()
            headers.setdefault("Content-Type", "application/json")
        connection = http.client.HTTPConnection(f"{self.host}:{self.port}", timeout=PATIENCE)
        with contextlib.closing(connection):
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def stop(self):
        """Press Ctrl+C, and return the exit status."""
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()


@contextlib.contextmanager
def running(path=None, *arguments, env=None, program=("-m", "npckit")):
    """`npckit studio path`, answering."""
    pytest.importorskip("nicegui")
    command = [sys.executable, *program, "studio", *([str(path)] if path else [])]
    # NiceGUI behaves differently when it sees that pytest is running.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    with tempfile.TemporaryDirectory() as folder:
        cwd, log = Path(folder, "cwd"), Path(folder, "log.txt")
        cwd.mkdir()
        if "PYTEST_CURRENT_TEST" in os.environ:  # a test leaves no builds in the user's cache
            environment["NPCKIT_CACHE"] = str(Path(folder, "cache"))
        with log.open("wb") as stream:
            process = subprocess.Popen(
                [*command, "--port", "0", "--no-browser", *arguments],
                cwd=cwd,
                env=environment | (env or {}),
                stdout=stream,
                stderr=stream,
            )
        studio = Studio(process, cwd, log)
        try:
            deadline = time.monotonic() + PATIENCE
            while not (found := re.search(r"//(\S+):(\d+)/\?token=(\S+)\s", studio.output)):
                assert process.poll() is None and time.monotonic() < deadline, studio.output
                time.sleep(0.05)
            studio.host, studio.port, studio.token = found[1], int(found[2]), found[3]
            yield studio
        finally:
            studio.stop()


class Tab:
    """A page in a browser profile of its own, which holds the token if `write`."""

    def __init__(self, browser, studio, *, write=True):
        self.browser, self.studio, self.problems = browser, studio, []
        self._log_read = 0
        context = browser.new_context(viewport=LAPTOP)
        context.set_default_timeout(PATIENCE * 1000)
        context.on("request", lambda request: self._requested(request.url))
        self._token = {"token": studio.token} if write else {}
        self.page = context.new_page()
        self.page.on("websocket", lambda socket: self._requested(socket.url))
        self.page.on("pageerror", lambda error: self.problems.append(f"{error}\n{error.stack}"))
        self.page.on("console", self._logged)

    def _requested(self, url):
        parts, own = urlsplit(url), urlsplit(self.studio.url)
        if parts.scheme not in ("blob", "data") and parts.netloc != own.netloc:
            self.problems.append(f"outside request: {url}")

    def _logged(self, message):
        if message.type == "error":
            self.problems.append(f"{message.text} ({message.location.get('url')})")

    def open(self, route="/", **query):
        """Go to a view, and wait until `open_page` has returned and its socket is up."""
        query = urlencode(query | self._token)
        self.page.goto(f"{self.studio.url}{route}{'&' if '?' in route else '?'}{query}")
        self.page.wait_for_function(
            "() => window.did_handshake && document.querySelector('.studio-view[data-ready]')",
            polling=50,
        )
        self.assert_clean()
        return self.page

    @contextlib.contextmanager
    def another(self, *, write):
        """A second tab in the same browser, with no cookie in common."""
        tab = Tab(self.browser, self.studio, write=write)
        with contextlib.closing(tab.page.context):
            yield tab
            tab.assert_clean()

    def assert_clean(self):
        problems, self.problems = self.problems, []
        output = self.studio.output
        news, self._log_read = output[self._log_read :], len(output)
        assert "Traceback" not in news, news
        assert not problems, "\n".join(problems)

    def screenshot(self, path):
        """Save the window as PNG or WebP, by the suffix of `path`."""
        Image.open(io.BytesIO(self.page.screenshot())).save(path, quality=80)


@contextlib.contextmanager
def browsing(studio, *, write=True):
    """A `Tab` in a new Chromium."""
    executable = needs.chromium()
    expect.set_options(timeout=PATIENCE * 1000 / 2)
    with sync_playwright() as playwright:
        only = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {studio.host.strip('[]')}"
        browser = playwright.chromium.launch(executable_path=executable, args=[*_FLAGS, only])
        with contextlib.closing(browser):
            tab = Tab(browser, studio, write=write)
            yield tab
            tab.assert_clean()
