"""Fixtures of the end-to-end tests.

A run starts one Kafka and one PostgreSQL when first needed, shares them between its processes, and removes them.
To use a pair that is already up, set TAGLOOM_TEST_SERVICES to the folder given to deploy/services.sh.
"""

import os
import socket

import pytest

from support.basics import ROOT
from support.cluster import Cluster
from support.kafka import Kafka
from support.postgres import Postgres
from support.program import Program
from support.services import Services

SERVICES_FOLDER = "TAGLOOM_TEST_SERVICES"


def pytest_configure(config):
    # pytest-xdist's processes start after this, and inherit the variable.
    if not os.environ.get(SERVICES_FOLDER):
        services = Services()
        os.environ[SERVICES_FOLDER] = str(services.folder)
        config.add_cleanup(services.remove)


def export(monkeypatch, env):
    for name, value in env.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(autouse=True)
def closed_port(monkeypatch):
    """A port that refuses connections. Every address is this one until a fixture starts the service."""
    for name in list(os.environ):
        if name.startswith(("PG", "TAGLOOM_")) and name not in (SERVICES_FOLDER, "TAGLOOM_CACHE"):
            monkeypatch.delenv(name)
    export(monkeypatch, {"G_SLICE": "always-malloc", "G_DEBUG": "fatal-criticals"})
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        host, port = holder.getsockname()
        export(monkeypatch, {"TAGLOOM_BROKERS": f"{host}:{port}", "TAGLOOM_URL": f"http://{host}:{port}"})
        export(monkeypatch, {"PGHOST": host, "PGPORT": str(port)})
        yield port


@pytest.fixture
def tagloom(tmp_path):
    """tagloom("run", "task.json", status=0) runs in tmp_path; tagloom.start(...) runs in the background."""
    program = Program(tmp_path)
    yield program
    program.close()


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the data in ../shared")
    return folder


@pytest.fixture(scope="session")
def common_services():
    return Services(os.environ[SERVICES_FOLDER]).start()


@pytest.fixture
def unstarted_services():
    """A private pair, for a test that first writes kafka.properties in its folder, or needs only one of the two."""
    services = Services()
    yield services
    services.remove()


@pytest.fixture
def own_services(unstarted_services):
    """A private pair to stop, kill and restart. The test's `kafka`, `postgres` and `cluster` use it."""
    return unstarted_services.start()


@pytest.fixture
def services(request):
    return request.getfixturevalue("own_services" if "own_services" in request.fixturenames else "common_services")


@pytest.fixture
def kafka(request, services, monkeypatch):
    """A client; sets TAGLOOM_BROKERS."""
    client = Kafka(services.env["TAGLOOM_BROKERS"])
    monkeypatch.setenv("TAGLOOM_BROKERS", client.brokers)
    yield client
    if "own_services" not in request.fixturenames:
        client.delete_own_topics()


@pytest.fixture
def postgres(request, services, monkeypatch):
    """A client of a fresh database; sets the PG* variables."""
    database = Postgres(services.env)
    export(monkeypatch, database.env)
    yield database
    if "own_services" not in request.fixturenames:
        database.drop()


@pytest.fixture
def cluster(kafka, postgres, tmp_path):
    """cluster.start(workers=2), then cluster.run("apply", task) and cluster.wait(name)."""
    program = Program(tmp_path)
    yield Cluster(program, kafka.name("cluster"))
    program.close()
