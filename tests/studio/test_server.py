"""The command and its guards, on a studio that the test starts."""

import asyncio
import json
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

import npckit
from npckit.cli import main
from support import figures, needs
from support.studio import PATIENCE, running
from support.workshop import contents

pytest.importorskip("nicegui")

from fastapi import FastAPI, Request
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from npckit.studio.guard import MOST_SENT, Guard
from npckit.studio.listening import listen, origin
from npckit.studio.session import _LookingOnly
from npckit.studio.workspace import Workspace, drops

SECRET = "kept outside the studio's folder"
SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport="


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    outer = tmp_path_factory.mktemp("server")
    (outer / "secret.txt").write_text(SECRET)
    (outer / "cast").mkdir()
    for name in ("ann", "bob"):
        npckit.save(figures.biped(), outer / "cast" / f"{name}.glb")
    return outer / "cast"


@pytest.fixture(scope="module")
def studio(folder):
    before = contents(folder)
    with running(folder) as studio:
        yield studio
        assert studio.stop() == 0
        assert "Traceback" not in studio.output
        assert not list(studio.cwd.iterdir())
    assert contents(folder) == before


def cookie(studio):
    return {"Cookie": f"npckit-{studio.port}={studio.token}"}


def page_of(studio, route="/", *, token):
    """The id and the elements of a new page."""
    text = studio.request("GET", route, token=token).body.decode()
    elements = json.loads(re.search(r"String\.raw`(.*?)`", text, re.S)[1])
    return re.search(r"client_id\W+([0-9a-f-]{36})", text)[1], elements


@contextmanager
def socket_of(studio, page, headers=None, *, site=None):
    """A socket as `page`'s own script opens it, and whether it was let in."""
    query = f"&client_id={page}&tab_id=tab&document_id=document&implicit_handshake=true"
    url = f"ws://127.0.0.1:{studio.port}{SOCKET}websocket{query}"
    with connect(url, origin=site or studio.url, additional_headers=headers, proxy=None) as link:
        link.recv(PATIENCE)
        link.send("40")
        yield link, until(link, "40", "44").startswith("40")


def until(link, *starts):
    while not (message := link.recv(PATIENCE)).startswith(starts):
        pass
    return message


def emit(link, event, message):
    """Send a Socket.IO event, and wait until it has been handled."""
    link.send(f"421{json.dumps([event, message])}")
    return json.loads(until(link, "431")[3:])


def test_it_listens_on_loopback_and_prints_the_token(studio):
    assert f"http://127.0.0.1:{studio.port}/?token={studio.token}" in studio.output
    assert len(studio.token) >= 32
    assert studio.token not in studio.request("GET", "/", token=True).body.decode()


def test_the_token_becomes_a_cookie_and_leaves_the_address(studio):
    answer = studio.request("GET", f"/review?who=a+b&token={studio.token}")
    assert (answer.status, answer.headers["Location"]) == (303, "/review?who=a+b")
    parts = answer.headers["Set-Cookie"].split("; ")
    assert parts[0] == cookie(studio)["Cookie"]
    assert {"HttpOnly", "SameSite=strict"} <= set(parts)


@pytest.mark.parametrize("token", ["", "stale", "%E4%B8%AD"])
def test_a_wrong_token_earns_no_cookie(studio, token):
    answer = studio.request("GET", f"/?token={token}")
    assert answer.status == 303 and "Set-Cookie" not in answer.headers


@pytest.mark.parametrize("path", ["//other.invalid/", "/%5Cother.invalid/", "/%09/other.invalid"])
def test_the_redirect_stays_on_the_studio(studio, path):
    location = studio.request("GET", f"{path}?token=x").headers["Location"]
    assert re.match(r"/[\w%]", location)


def test_only_a_page_without_the_token_is_read_only(studio):
    assert b"Read-only" in studio.request("GET", "/").body
    assert b"Read-only" not in studio.request("GET", "/", headers=cookie(studio)).body


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
def test_anything_but_looking_needs_the_token(studio, method):
    def status(headers):
        return studio.request(method, "/nothing", headers=headers).status

    assert status({}) == status({"Authorization": "Bearer stale"}) == 401
    assert status(cookie(studio)) == 401
    assert status(cookie(studio) | {"Origin": "http://127.0.0.1:1"}) == 403
    assert status(cookie(studio) | {"Origin": studio.url}) == 404
    assert status({"Authorization": f"bearer {studio.token}"}) == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "LocalHost:9000"}, 404),
        ({"Host": "[::1]:9000"}, 404),
        ({"Host": "other.invalid"}, 403),
        ({"Host": "localhost.other.invalid"}, 403),
        ({"Host": "other.invalid@localhost"}, 403),
        ({"Host": "localhost:1; script-src *"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Host": "other.invalid", "X-Forwarded-Host": "localhost"}, 403),
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 404),
    ],
)
def test_host_and_origin_are_checked_even_with_the_token(studio, headers, status):
    assert studio.request("GET", "/nothing", headers=headers, token=True).status == status


def test_on_a_network_it_goes_by_addresses_and_its_own_names():
    guard = Guard(None, "Desk.invalid", 8642, loopback=False)
    for name in ("192.0.2.1:8642", "desk.invalid:8642", socket.gethostname()):
        assert guard._is_ours(name)
    assert not guard._is_ours("other.invalid:8642")


def test_sockets_are_checked_as_requests_are(studio):
    page, _ = page_of(studio, token=True)
    with (
        pytest.raises(InvalidStatus, match="403"),
        socket_of(studio, page, cookie(studio), site="http://other.invalid"),
    ):
        pass
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    for host, status in (("other.invalid", 403), ("localhost", 101)):
        answer = studio.request("GET", f"{SOCKET}websocket", headers=upgrade | {"Host": host})
        assert answer.status == status
    assert studio.request("GET", f"{SOCKET}polling").status == 400


def test_a_reader_cannot_borrow_a_writing_page(studio):
    writing, elements = page_of(studio, "/review?who=ann", token=True)
    reading, _ = page_of(studio, token=False)
    number, picker = next(e for e in elements.items() if "studio-picker" in e[1].get("class", ()))
    listener = next(e for e in picker["events"] if e["type"] == "update:modelValue")

    def choose_bob(link):
        event = {"client_id": writing, "id": int(number), "listener_id": listener["listener_id"]}
        return emit(link, "event", event | {"args": [json.dumps({"value": 1, "label": "bob"})]})

    with socket_of(studio, writing) as (_, admitted):
        assert not admitted
    with (
        socket_of(studio, writing, cookie(studio)) as (writer, writer_admitted),
        socket_of(studio, reading) as (reader, reader_admitted),
    ):
        assert writer_admitted and reader_admitted
        assert choose_bob(reader) == [False]
        hello = {"client_id": writing, "tab_id": "tab", "document_id": "document"}
        assert emit(reader, "handshake", hello) == [False]
        for link, name in ((reader, "by the reader"), (writer, "by the writer")):
            emit(link, "log", {"client_id": writing, "level": "error", "message": name})
        assert "by the writer" in studio.output and "by the reader" not in studio.output
        assert choose_bob(writer) == []
        assert "/review?who=bob" in until(writer, '42["open"')


def test_no_address_leads_to_a_file(studio, folder):
    text = studio.request("GET", "/").body.decode()
    own = re.search(r"/_nicegui/[^/]+", text)[0]
    secret = (folder.parent / "secret.txt").as_posix()
    for base in ("", "/blob", f"{own}/static", f"{own}/components", f"{own}/libraries"):
        for rest in ("ann.glb", "../secret.txt", "..%2Fsecret.txt", secret, "../" * 12 + secret):
            answer = studio.request("GET", f"{base}/{rest}", token=True)
            assert answer.status == 404 and SECRET.encode() not in answer.body
    for path in ("/docs", "/openapi.json", "/redoc"):
        assert studio.request("GET", path).status == 404


def test_a_stated_length_is_refused_before_the_body_is_read(studio):
    for path, most in (("/nothing", MOST_SENT), ("/_nicegui/client/a/upload/1", drops.LIMIT)):
        for length, status in ((most, 404), (2 * most, 413)):
            headers = {"Content-Length": str(length)}
            assert studio.request("POST", path, headers=headers, token=True).status == status


@pytest.mark.parametrize(("chunks", "status"), [(4, 200), (50, 413)])
def test_a_body_of_no_stated_length_is_cut_off(chunks, status):
    site, left, sent = FastAPI(), [bytes(MOST_SENT // 4)] * chunks, []

    @site.post("/")
    async def swallow(request: Request):
        return len(await request.body())

    async def receive():
        return {"type": "http.request", "body": left.pop(), "more_body": bool(left)}

    async def send(message):
        sent.append(message)

    guard = Guard(site, "127.0.0.1", 8642, loopback=True, token="t")
    headers = [(b"host", b"localhost"), (b"authorization", b"Bearer t")]
    scope = {"type": "http", "method": "POST", "path": "/", "query_string": b"", "headers": headers}
    with ThreadPoolExecutor(1) as pool:  # Playwright may have a loop running on this thread
        pool.submit(asyncio.run, guard(scope, receive, send)).result()
    assert sent[0]["status"] == status and chunks - len(left) <= 5


@pytest.mark.parametrize(
    ("host", "is_sent"), [("localhost", True), ("[::1]:80", True), ("desk.invalid:8642", False)]
)
def test_the_opener_policy_goes_only_where_browsers_accept_it(host, is_sent):
    sent = []

    async def send(message):
        sent.append(message)

    guard = Guard(FastAPI(), "desk.invalid", 8642, loopback=False)
    scope = {"type": "http", "method": "GET", "path": "/", "query_string": b""}
    scope["headers"] = [(b"host", host.encode())]
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, guard(scope, None, send)).result()
    headers = dict(sent[0]["headers"])
    assert b"cross-origin-resource-policy" in headers
    assert (b"cross-origin-opener-policy" in headers) == is_sent


def test_the_workspace_of_a_read_only_page_refuses_to_save(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("NPCKIT_CACHE", str(tmp_path))
    with closing(Workspace(folder)) as workspace:
        looking = _LookingOnly(workspace)
        with pytest.raises(npckit.NpckitError, match="read-only"):
            looking.save(looking.open("ann.glb"), b"")
        with pytest.raises(npckit.NpckitError, match="read-only"):
            looking.save_new("new.toml", b"")


def test_a_long_message_closes_its_socket(studio):
    page, _ = page_of(studio, token=False)
    with socket_of(studio, page) as (link, _), pytest.raises(ConnectionClosed):
        emit(link, "ack", {"client_id": page, "next_message_id": 0, "pad": "x" * MOST_SENT})


@needs.posix
def test_being_terminated_tidies_up_as_ctrl_c_does(folder, tmp_path):
    with running(folder, env={"TMPDIR": str(tmp_path)}) as studio:
        assert list(tmp_path.glob("npckit-studio-*"))
        page, _ = page_of(studio, token=False)
        with socket_of(studio, page):
            studio.process.send_signal(signal.SIGTERM)
            assert studio.process.wait(PATIENCE) == 0
        assert "Traceback" not in studio.output
    assert not list(tmp_path.glob("npckit-studio-*"))
    listen("127.0.0.1", studio.port).close()


def test_a_busy_port_is_an_error_only_if_it_was_asked_for(folder, capsys, monkeypatch):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        assert main(["studio", str(folder), "--port", str(port)]) == 2
        assert f"port {port} is in use" in capsys.readouterr().err
        monkeypatch.setattr("npckit.studio.listening._USUAL_PORTS", [port])
        with listen("127.0.0.1", None) as other:
            assert origin(other) != origin(taken)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["no such folder"], "no such folder: "),
        (["--port", "70000"], "70000 is not a port"),
        (["--host", " "], "--host is empty"),
    ],
)
def test_bad_arguments_are_explained(arguments, message, capsys):
    assert main(["studio", *arguments, "--no-browser"]) == 2
    error = capsys.readouterr().err
    assert message in error and "bug" not in error


def test_without_the_extra_it_says_what_to_install():
    code = "import sys; sys.modules['nicegui'] = None; import npckit.cli as c; sys.exit(c.main())"
    done = subprocess.run([sys.executable, "-c", code, "studio"], capture_output=True, text=True)
    assert done.returncode == 2 and 'pip install "npckit[studio]"' in done.stderr
