"""deploy/services.sh, which every other test here stands on, and the first steps that a new user takes on it."""

import subprocess

import psycopg
import pytest

from support.basics import ROOT
from support.program import PROGRAM, environment


def test_a_crash_and_a_restart_keep_ports_and_data(own_services, kafka, postgres):
    before = dict(own_services.env)
    topic = kafka.create(partitions=3)
    kafka.produce(topic, [{"tag": "a", "value": 1}, {"tag": "a", "value": 2}], key="a")
    postgres.query("create table kept as select 7 as number")

    own_services.kill()
    with pytest.raises(psycopg.OperationalError):
        postgres.connect()
    own_services.start()

    assert own_services.env == before
    assert kafka.last_per_key(topic) == {b"a": {"tag": "a", "value": 2}}
    assert postgres.value("select number from kept") == 7


def test_the_cluster_demo_fills_its_table_whatever_the_callers_settings():
    env = environment({"TAGLOOM": PROGRAM, "TAGLOOM_READ_TOKEN": "theirs", "TAGLOOM_CONFIG": "missing.json"})
    done = subprocess.run([ROOT / "deploy/demo-cluster.sh"], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.split()[-3:] == ["40", "(1", "row)"]


def test_doctor_passes_a_broker_that_has_never_had_a_group(own_services, tagloom, kafka, postgres):
    """As in the tutorial: doctor's own request makes the broker create the topic of the groups."""
    done = tagloom("doctor")
    assert done.returncode == 0, done.stdout
