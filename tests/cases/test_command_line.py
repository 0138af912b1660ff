"""What all commands share: usage, exit statuses and the configuration."""

import json
import re

import pytest

from support.basics import ROOT


def test_every_command_has_help_with_an_example(tagloom):
    commands = re.findall(r"^  (\w+) ", tagloom("--help", status=0).stdout, re.M)
    assert {"apply", "coordinator", "doctor", "status"} <= set(commands)
    for command in commands:
        assert f"tagloom {command}" in tagloom(command, "--help", status=0).stdout.split("Example:")[1]
    assert re.fullmatch(r"tagloom \d+\.\d+\.\d+\n", tagloom("--version", status=0).stdout)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Commands:"),
        (["stauts"], 'did you mean "status"'),
        (["status", "--wiat"], "--wiat"),
        (["apply"], "too few arguments"),
        (["pause", "a", "b"], "too many arguments"),
        (["replay", "a", "--from", "-1d"], "--to"),
        (["status", "--wait", "--timeout", "soon"], "--timeout"),
        (["status", "--timeout", "5m"], "needs --wait"),
        (["publish", "a.csv", "--topic", "t", "--set", "a=1"], "needs --task"),
        (["status", "--config", "absent.json"], "absent.json"),
        (["console", "--listen", "8470"], "HOST:PORT"),
        (["console", "absent"], "no folder"),
    ],
)
def test_bad_usage_exits_2(tagloom, words, message):
    done = tagloom(*words, status=2)
    assert message in done.stderr
    assert not done.stdout


@pytest.mark.parametrize(
    "words", [["status"], ["pause", "pumps"], ["apply", ROOT / "examples/pumps/cluster-task.json"]]
)
def test_a_coordinator_that_is_down_is_named(tagloom, closed_port, words):
    assert f"127.0.0.1:{closed_port}" in tagloom(*words, status=1).stderr


def test_an_invalid_task_is_refused_with_no_coordinator(tagloom, tmp_path):
    (tmp_path / "task.json").write_text(json.dumps({"source": {"topic": "readings"}, "shardz": 2}))
    done = tagloom("apply", "task.json", "--json", status=2)
    assert [error["path"] for error in json.loads(done.stdout)["errors"]] == ["shardz"]


def test_a_table_that_cannot_be_reached_is_no_fault_of_the_task(tagloom):
    task = ROOT / "examples/automap/task.json"
    tagloom("matches", task, status=1)
    tagloom("publish", "a.csv", "--topic", "t", "--task", task, status=1)


def test_messages_pass_no_control_character_to_the_terminal(tagloom, tmp_path):
    wipe = "\x1b[2J"
    (tmp_path / "task.json").write_text(json.dumps({"source": {"file": "a.csv"}, wipe: 1}))
    for words in (["check", "task.json"], [wipe]):
        assert " [2J" in tagloom(*words, status=2).stderr


def test_every_error_of_a_configuration_is_given_and_no_secret(tagloom, tmp_path):
    endpoints = {
        "db": {"type": "postgres", "url": "postgresql://etl:${UNSET_PASSWORD}@localhost/plant"},
        "out": {"type": "files", "rot": "/data"},
        "odd": {"type": "postgress", "url": "hunter2"},
        "schemas": {"type": "registry", "url": "http://localhost", "password": 918273645},
    }
    (tmp_path / "config.json").write_text(json.dumps({"endpoints": endpoints, "kafka": {"a": []}, "memory": "lots"}))
    message = tagloom("status", status=2, env={"TAGLOOM_CONFIG": "config.json"}).stderr
    for part in ["UNSET_PASSWORD", "endpoints.out.rot", "endpoints.odd.type", "schemas.password", "kafka.a", "lots"]:
        assert part in message
    assert "hunter2" not in message
    assert "918273645" not in message


@pytest.mark.parametrize("text", ['{"token": hunter}', '{"token" "hunter"}', '{"token": "hunter\\q"}'])
def test_a_configuration_that_is_not_json_is_not_quoted(tagloom, tmp_path, text):
    (tmp_path / "config.json").write_text(text)
    message = tagloom("status", "--config", "config.json", status=2).stderr
    assert "config.json" in message
    assert "hunter" not in message
