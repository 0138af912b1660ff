"""The Compose, Kubernetes and systemd files, as plain processes on loopback."""

import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from support.api import Api
from support.basics import ROOT, free_port, wait_for
from support.installed import install
from support.program import environment
from support.tools import tool

COMPOSE = ROOT / "docker-compose.yml"
SERVICES = yaml.safe_load(re.sub(r"\$\{\w+:-(.*?)\}", r"\1", COMPOSE.read_text()))["services"]


def test_compose_accepts_the_file():
    done = subprocess.run([tool("compose"), "-f", COMPOSE, "config", "--quiet"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_compose_publishes_only_on_loopback():
    assert [port for service in SERVICES.values() for port in service.get("ports", [])] == ["127.0.0.1:8470:8470"]


@pytest.fixture
def own_services(unstarted_services):
    """The broker takes the file's settings, named as its image would name them."""
    settings = SERVICES["kafka"]["environment"] | {"KAFKA_LOG_DIRS": unstarted_services.folder / "kafka/data"}
    text = "".join(f"{name[6:].lower().replace('_', '.')}={value}\n" for name, value in settings.items())
    text = text.replace("kafka:9092", "127.0.0.1:@PORT@").replace("kafka:9093", "127.0.0.1:@CONTROLLER_PORT@")
    (unstarted_services.folder / "kafka.properties").write_text(text)
    return unstarted_services.start()


class Containers:
    """Runs the file's services from an installed tree, with loopback addresses in place of the network's."""

    def __init__(self, folder, brokers):
        self.folder, self.processes = folder, []
        self.usr = install(folder)
        self.places = {"kafka:9092": brokers, "/usr/share/": f"{self.usr}/share/"}
        self.place_port(8470)

    def place_port(self, port):
        address = f"127.0.0.1:{free_port()}"
        self.places |= {f"{host}:{port}": address for host in ("0.0.0.0", "127.0.0.1", "coordinator")}

    def local(self, text):
        return re.sub("|".join(map(re.escape, self.places)), lambda found: self.places[found[0]], text)

    def start(self, name, words=None):
        service = SERVICES[name]
        words = words or service.get("entrypoint", ["tagloom"]) + service.get("command", [])
        env = {key: self.local(value) for key, value in service["environment"].items()}
        env |= {"PGHOST": os.environ["PGHOST"], "PATH": f"{self.usr}/bin:{os.environ['PATH']}"}
        words = list(map(self.local, words))
        self.processes.append(subprocess.Popen(words, env=environment(env), cwd=self.folder, process_group=0))
        return self.processes[-1]

    def await_health(self, name):
        wait_for(lambda: self.start(name, SERVICES[name]["healthcheck"]["test"][1:]).wait() == 0, name)

    def down(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def test_compose_keeps_the_example_flowing(request, own_services, kafka, postgres, tmp_path):
    database = SERVICES["postgres"]["environment"]
    postgres.query("create role {POSTGRES_USER} login".format(**database))
    postgres.query("create database {POSTGRES_DB} owner {POSTGRES_USER}".format(**database))
    postgres.name = database["POSTGRES_DB"]
    containers = Containers(tmp_path, kafka.brokers)
    request.addfinalizer(containers.down)

    for name in ("coordinator", "worker", "worker"):
        containers.place_port(8471)
        containers.start(name)
        containers.await_health(name)
    assert containers.start("example").wait() == 0
    assert containers.start("coordinator", ["tagloom", "status", "pumps", "--wait"]).wait() == 0
    assert postgres.value("select count(power_kw) from pump_power where owner is not null") >= 4 * 30

    api = Api(containers.local("http://coordinator:8470"), SERVICES["coordinator"]["environment"]["TAGLOOM_TOKEN"])
    before = api("GET", "/tasks/pumps")["readings"]
    feed = containers.start("feed")
    wait_for(lambda: api("GET", "/tasks/pumps")["readings"] > before, "the feed's readings")
    assert feed.poll() is None


def assert_serves(tagloom, words, env, paths):
    address = f"127.0.0.1:{free_port()}"
    process = tagloom.start(*[re.sub(r"^[\d.]+:\d+$", address, word) for word in words], env=env)
    wait_for(lambda: address in process.log() or not process.running(), "it to listen")
    for path in paths:
        wait_for(lambda path=path: Api(f"http://{address}").raw("GET", path).status == 200, path)
    assert process.stop() == 0


@pytest.mark.parametrize("role", ["coordinator", "worker"])
def test_a_pod_answers_its_probes(tagloom, kafka, role):
    folder = ROOT / "deploy/kubernetes"
    [config] = yaml.safe_load((folder / "kustomization.yaml").read_text())["configMapGenerator"]
    *_, deployment = yaml.safe_load_all((folder / f"{role}.yaml").read_text())
    [container] = deployment["spec"]["template"]["spec"]["containers"]
    assert container["args"][-1] == f"0.0.0.0:{container['ports'][0]['containerPort']}"
    env = dict(literal.split("=") for literal in config["literals"])
    env |= {"TAGLOOM_BROKERS": kafka.brokers, "TAGLOOM_CLUSTER": kafka.name("pod"), "TAGLOOM_TOKEN": "secret"}
    probes = [container[probe]["httpGet"]["path"] for probe in ("livenessProbe", "readinessProbe")]
    assert_serves(tagloom, container["args"], env, probes)


@pytest.mark.parametrize("role", ["coordinator", "worker"])
def test_a_unit_starts_and_stops(tagloom, kafka, role):
    folder = ROOT / "deploy/systemd"
    env = dict(re.findall(r"^(\w+)=(.*)", (folder / "environment").read_text(), re.M))
    [command] = re.findall(r"^ExecStart=(.*)", (folder / f"tagloom-{role}.service").read_text(), re.M)
    program, *words = shlex.split(re.sub(r"\$(\w+)", lambda found: env[found[1]], command))
    assert Path(program).name == "tagloom"
    env |= {"TAGLOOM_BROKERS": kafka.brokers, "TAGLOOM_CLUSTER": kafka.name("unit")}
    assert_serves(tagloom, words, env, ["/readyz"])
