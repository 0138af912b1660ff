"""The API as `tagloom console` serves it: drafts, local files and access."""

import json
import re
import shutil
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from support.api import OPENAPI, Api
from support.basics import ROOT, wait_for

TASK = json.loads((ROOT / "examples/pumps/task.json").read_text())
DRAFT = {"task": TASK, "path": "task.json"}
TOKENS = {"TAGLOOM_TOKEN": "may-write", "TAGLOOM_READ_TOKEN": "may-read"}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "examples/pumps", tmp_path / "tasks")


@pytest.fixture
def serve(tagloom, folder):
    def start(*words, env=None):
        process = tagloom.start("console", folder, "--listen", "127.0.0.1:0", *words, env=env)
        return wait_for(lambda: re.search(r"is at (\S+)\n", process.log()), "the console")[1]

    return start


@pytest.fixture
def api(serve):
    return Api(serve())


def test_the_editor_is_told_what_it_needs(api):
    assert api("GET", "/info")["mode"] == "local"
    assert api("GET", "/schemas/openapi.json") == OPENAPI
    assert api("GET", "/help/units")["quantities"]
    assert {"name": "postgres", "type": "postgres"} in api("GET", "/endpoints")["endpoints"]
    assert api("POST", "/draft/check", DRAFT)["errors"] == []
    assert api("POST", "/draft/destination", DRAFT)["type"] == "stdout"
    assert api("POST", "/draft/lookup", DRAFT | {"file": "owners.csv"})["columns"][0] == "Pump"
    assert api("POST", "/draft/lookup-template", DRAFT | {"step": 1}).startswith(b"Pump,Owner\n")
    assert len(api("POST", "/draft/preview", DRAFT | {"rows": 3})["rows"]) == 3
    assert "no cluster" in api("GET", "/status", status=404)["error"]


def test_assets_and_matches_come_in_pages_before_the_task_is_whole(api):
    draft = {"task": {"assets": "assets.json", "pattern": {"e1": {"template": "Pump"}}}}
    roots = api("POST", "/draft/assets", draft)
    assert [(asset["path"], asset["children"]) for asset in roots["assets"]] == [("Harbour", 3), ("Ridge", 3)]
    assert roots["templates"] == ["Pump", "WeatherStation"]
    level = api("POST", "/draft/assets", draft | {"parent": "Ridge", "offset": 1, "limit": 1})
    assert (level["total"], [asset["name"] for asset in level["assets"]]) == (3, ["P202"])
    assert api("POST", "/draft/assets", draft | {"search": "weather"})["total"] == 2
    matches = api("POST", "/draft/matches", draft | {"offset": 3})
    assert (matches["total"], len(matches["matches"])) == (4, 1)


def test_an_invalid_draft_is_an_answer_and_a_wrong_request_is_not(api):
    wrong = {"task": TASK | {"rows": {"evry": "1m"}}}
    assert api("POST", "/draft/preview", wrong)["errors"][0]["path"] == "rows.evry"
    api("POST", "/draft/check", b"{", status=400)
    api("POST", "/draft/check", {}, status=400)
    api("POST", "/draft/matches", DRAFT | {"limit": -1}, status=400)
    api("POST", "/draft/check", DRAFT | {"files": {"assets.json": "0" * 64}}, status=410)


def test_uploads_stand_in_for_the_folder_s_files(api):
    owners, sample = b"Pump;Owner\nP101;Uploaded\n", b"tag,time,value\nHarbour.P101.FT,2026-03-02T08:00:00Z,1\n"
    files = {"owners.csv": api.upload(owners), "readings.csv": api.upload(sample)}
    assert api("GET", f"/files/{files['owners.csv']}") == owners
    [row] = api("POST", "/draft/preview", DRAFT | {"files": files})["rows"]
    assert "Uploaded" in row
    assert api("GET", f"/files/{api.upload(b'')}") == b""


def test_local_tasks_are_listed_read_and_saved(api, folder):
    api("PUT", "/local/file?path=new/copy.json", json.dumps(TASK).encode())
    assert json.loads((folder / "new/copy.json").read_text()) == TASK
    listing = api("GET", "/local")
    assert {"task.json", "new/copy.json"} <= {task["path"] for task in listing["tasks"]}
    assert "assets.json" in listing["files"]
    assert api("GET", "/local/file?path=owners.csv") == (folder / "owners.csv").read_bytes()
    api("PUT", "/local/file?path=run.sh", b"", status=400)


def test_nothing_outside_the_folder_is_read_or_written(serve, folder, tmp_path):
    secret = "tag,time,value\nHarbour.P101.FT,2026-03-02T08:00:00Z,918273\n"
    (tmp_path / "secret.csv").write_text(secret)
    (folder / ".hidden.csv").write_text(secret)
    (folder / "link.csv").symlink_to(tmp_path / "secret.csv")
    (folder / "up").symlink_to(tmp_path)
    (folder / "config.json").write_text(json.dumps({"description": "918273"}))
    api = Api(serve("--config", folder / "config.json"))
    outside = ["../secret.csv", str(tmp_path / "secret.csv"), "link.csv", "up/secret.csv"]
    for path in [*outside, ".hidden.csv", "config.json"]:
        api("GET", f"/local/file?path={path}", status=403)
        api("PUT", f"/local/file?path={path}", b"changed", status=403)
        assert api("POST", "/draft/lookup", DRAFT | {"file": path})["errors"]
        assert "outside" in api("POST", "/draft/check", {"task": TASK | {"assets": path}})["errors"][0]["message"]
    for path in [*outside, "../s*.csv", "*/secret.csv", "-", ".hidden.csv", "conf*.json"]:
        answer = api("POST", "/draft/preview", {"task": {"name": "records", "source": {"file": path}}})
        assert [error["path"] for error in answer["errors"]] == ["source"]
        assert "918273" not in json.dumps(answer)
    api("PUT", "/local/file?path=up/new/task.json", b"{}", status=403)
    api("GET", "/files/..%2Fsecret.csv", status=410)
    assert (tmp_path / "secret.csv").read_text() == secret
    assert not {".hidden.csv", "link.csv", "config.json"} & set(api("GET", "/local")["files"])


@pytest.mark.parametrize("path", ["/", "/healthz", "/metrics", "/api/v1/info", "/absent"])
def test_foreign_origins_and_hosts_are_refused_on_every_path(serve, path):
    api = Api(serve(env={"TAGLOOM_HOSTS": "console.test"}))
    port = api.address.split(":")[1]
    for origin in ["http://other.test", "null", "http://127.0.0.1:1", f"http://{api.address}.other.test"]:
        assert api.raw("GET", path, headers={"Origin": origin}).status == 403
    for host in [f"other.test:{port}", f"127.0.0.1.other.test:{port}", "localhost.other.test", ""]:
        assert api.raw("GET", path, headers={"Host": host, "Origin": f"http://{host}"}).status == 403
    for host in [api.address, f"LOCALHOST:{port}", f"[::1]:{port}", "console.test"]:
        response = api.raw("GET", path, headers={"Host": host, "Origin": f"http://{host}"})
        assert response.status != 403
        assert "default-src 'self'" in response.headers["Content-Security-Policy"]


def test_tokens_guard_all_but_the_pages_and_probes(serve):
    url = serve(env=TOKENS)
    for token in [None, "may-writ", "may-write2"]:
        Api(url, token)("GET", "/info", status=401)
        assert Api(url, token).raw("GET", "/metrics").status == 401
        assert Api(url, token).raw("GET", "/readyz").status == 200
    assert Api(url, "may-write")("GET", "/info")["access"] == "write"
    assert Api(url, "may-read")("GET", "/info")["access"] == "read"
    Api(url, "may-read")("PUT", "/local/file?path=task.json", status=403)


def test_listening_beyond_loopback_needs_a_token(tagloom):
    assert "TAGLOOM_TOKEN" in tagloom("console", "--listen", "0.0.0.0:0", status=2).stderr
    assert (
        "TAGLOOM_TOKEN"
        in tagloom("console", "--listen", "127.0.0.1:0", status=2, env={"TAGLOOM_READ_TOKEN": "r"}).stderr
    )


def test_a_refused_address_is_refused_before_kafka_is_touched(tagloom):
    with socket.create_server(("127.0.0.1", 0)) as broker:
        env = {"TAGLOOM_BROKERS": f"127.0.0.1:{broker.getsockname()[1]}"}
        assert "TAGLOOM_TOKEN" in tagloom("coordinator", "--listen", "0.0.0.0:0", status=2, env=env).stderr
        broker.setblocking(False)
        with pytest.raises(BlockingIOError):
            broker.accept()


def test_uploads_go_with_their_server_or_after_a_kill_with_the_next(tagloom, folder, tmp_path):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    (temporary / "tagloom-server-linked").symlink_to(folder)

    def start():
        process = tagloom.start("console", folder, "--listen", "127.0.0.1:0", env={"TMPDIR": temporary})
        api = Api(wait_for(lambda: re.search(r"is at (\S+)\n", process.log()), "the console")[1])
        return process, api, api.upload(b"kept")

    living, api, upload = start()
    start()[0].kill()
    assert start()[0].stop() == 0
    assert api("GET", f"/files/{upload}") == b"kept"
    assert living.stop() == 0
    assert [path.name for path in temporary.iterdir()] == ["tagloom-server-linked"]
    assert (folder / "task.json").exists()


def test_tls_is_served_from_certificate_files(tagloom, serve, tmp_path):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem"
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(request.split() + names, cwd=tmp_path, check=True, capture_output=True)
    url = serve("--tls-cert", "cert.pem", "--tls-key", "key.pem")
    assert Api(url, tls=ssl.create_default_context(cafile=tmp_path / "cert.pem"))("GET", "/info")
    assert "certificate" in tagloom("status", status=1, env={"TAGLOOM_URL": url}).stderr
    assert "no cluster" in tagloom("status", status=1, env={"TAGLOOM_URL": url, "TAGLOOM_CA_FILE": "cert.pem"}).stderr


def test_bodies_and_connections_are_limited(api):
    for path, size in [("/api/v1/draft/check", 5 << 20), ("/api/v1/files", 2 << 30)]:
        assert api.raw("POST", path, headers={"Content-Length": str(size)}).status == 413
    host, port = api.address.split(":")
    idle = [socket.create_connection((host, int(port)), timeout=60) for _ in range(80)]
    assert idle[-1].recv(1) == b""
    for connection in idle:
        connection.close()


def test_a_preview_that_hangs_or_dies_costs_the_server_nothing(tagloom, folder):
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor(1) as pool:
        brokers = f"127.0.0.1:{silent.getsockname()[1]}"
        process = tagloom.start("console", folder, "--listen", "127.0.0.1:0", env={"TAGLOOM_BROKERS": brokers})
        api = Api(wait_for(lambda: re.search(r"is at (\S+)\n", process.log()))[1])
        stuck = pool.submit(api, "POST", "/draft/preview", {"task": TASK | {"source": {"topic": "readings"}}}, 500)
        [child] = wait_for(psutil.Process(process.pid).children, "the preview's process")
        assert api("GET", "/info")
        child.kill()
        assert "ended early" in stuck.result()["error"]
        assert api("POST", "/draft/check", DRAFT)["errors"] == []
