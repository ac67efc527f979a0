"""The explorer, on a server that each test starts."""

import contextlib
import http.client
import json
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from support import BUILD, column, refusal, run, saved

REQUEST = json.dumps({"avoid": [], "spots": [], "from": [0, 0], "to": [1, 1]})


@pytest.fixture
def address(digits):
    with subprocess.Popen([BUILD / "geodesica", "explore", digits], stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.terminate()


def status_of(address, method, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request(method, path, body, headers)
    status = connection.getresponse().status
    connection.close()
    return status


def click(page, point):
    x, y = page.evaluate("(point) => toScreen(point)", point)
    page.locator(".stage > canvas").click(position={"x": x, "y": y})


def way(page, kind):
    page.evaluate("queue")
    return page.evaluate("(kind) => shown.ways.find((way) => way.kind === kind)", kind)


def test_clicks_solve_a_path_that_steering_changes_and_the_saved_recipe_repeats(address, visit):
    page = visit(address)
    page.wait_for_function("() => frame.units[0] > 1")
    click(page, [-2, -1])
    click(page, [2, -1.5])
    expect(page.locator("#shortest")).to_contain_text("converged")
    shortest = way(page, "shortest")
    pair = saved("pair", [shortest["points"][0], shortest["points"][-1]])
    assert np.load(pair) == pytest.approx(np.array([[-2, -1], [2, -1.5]]), abs=0.05)
    assert shortest["length"] == pytest.approx(column(run("path", "space", "--pairs", pair), "length")[0], rel=0.01)

    def gap(found, point):
        return np.linalg.norm(np.array(found["points"]) - point, axis=1).min()

    page.locator("#avoid input").nth(2).check()
    around = way(page, "steered")
    assert gap(around, shortest["stops"][7]) > 0.5
    spot = around["stops"][7]
    page.get_by_label("clicks mark spots").check()
    click(page, spot)
    assert gap(way(page, "steered"), spot) > 0.25

    with page.expect_download() as download:
        page.get_by_text("Save the recipe").click()
    download.value.save_as("recipe.toml")
    length = column(run("path", "space", "--pairs", pair, "--metric", "recipe.toml"), "length")[0]
    assert way(page, "steered")["length"] == pytest.approx(length, rel=0.01)


def test_idle_and_slow_clients_stall_no_other(address):
    place = urlsplit(address)
    with contextlib.ExitStack() as stack:
        waiting = [stack.enter_context(socket.create_connection((place.hostname, place.port))) for _ in range(24)]
        for client in waiting:
            client.sendall(b"GET / HTTP/1.1\r\n")
        assert status_of(address, "POST", "/connect", REQUEST, Origin=address.rstrip("/")) == 200
        # The answer came before any of them was given up.
        for client in waiting:
            client.sendall(f"Host: {place.netloc}\r\n\r\n".encode())
            assert client.recv(12) == b"HTTP/1.1 200"


@pytest.mark.skipif(not (BUILD / "python").exists(), reason="only the release build has the Python module")
def test_a_steered_space_is_explored_with_its_steering(digits, monkeypatch):
    monkeypatch.setenv("PATH", str(BUILD), prepend=":")
    Path("recipe.toml").write_text('[projection]\ncomponents = 6\n[[term]]\nkind = "cost"\nlabel = 2\n')
    script = "import geodesica; geodesica.Space.load('space').steer('recipe.toml').explore()"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            for avoid in ([], [3]):
                with contextlib.closing(http.client.HTTPConnection(urlsplit(address).netloc)) as connection:
                    body = json.dumps(json.loads(REQUEST) | {"avoid": avoid})
                    connection.request("POST", "/connect", body, {"Origin": address.rstrip("/")})
                    steered = json.load(connection.getresponse())[2]
                words = ["--pairs", saved("pair", [[0, 0], [1, 1]]), "--metric", "recipe.toml"]
                rows = run("path", "space", *words, *(["--avoid", 3] if avoid else []))
                assert steered["length"] == pytest.approx(column(rows, "length")[0], rel=0.01)
        finally:
            server.send_signal(signal.SIGINT)


def test_a_huge_place_is_refused_or_answered_and_the_server_goes_on(address):
    def status(**changes):
        body = json.dumps(json.loads(REQUEST) | changes)
        return status_of(address, "POST", "/connect", body, Origin=address.rstrip("/"))

    for size in (1e200, sys.float_info.max):
        assert status(to=[size, -size]) == status(spots=[[size, -size]]) == 400
    assert {status(to=[1e99, -1e99]), status(spots=[[1e99, -1e99]])} <= {200, 400}
    assert status() == 200


def test_only_its_own_page_is_answered_and_no_file_is_served(address):
    origin, port = address.rstrip("/"), urlsplit(address).port
    assert status_of(address, "GET", "/") == 200
    assert status_of(address, "POST", "/connect", REQUEST, Origin=origin) == 200
    assert status_of(address, "GET", "/", Host=f"other.invalid:{port}") == 403
    assert status_of(address, "POST", "/connect", REQUEST, Origin="http://other.invalid") == 403
    assert status_of(address, "POST", "/connect", REQUEST) == 403
    assert status_of(address, "GET", "/space/space.toml") == 404
    for body in ("[", "{}", REQUEST.replace('"avoid": []', '"avoid": [9]'), REQUEST.replace("[0, 0]", '"a"')):
        assert status_of(address, "POST", "/connect", body, Origin=origin) == 400
    assert status_of(address, "POST", "/connect", REQUEST, Origin=origin) == 200
    assert "cannot be used" in refusal("explore", "space", "--port", port)
    assert address.startswith("http://127.0.0.1:")
    assert Path("space/space.toml").exists()
