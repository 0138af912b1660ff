"""The alert rules, the dashboard and the scaling query, against promtool and a running cluster."""

import json
import re
import subprocess

import yaml

from support.api import Api
from support.basics import ROOT, free_port, wait_for
from support.meters import Meters

ALERTS = ROOT / "deploy/monitoring/alerts.yml"
RULES = {rule["alert"]: rule for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]}
DASHBOARD = json.loads((ROOT / "deploy/monitoring/dashboard.json").read_text())
PANELS = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
[TRIGGER] = yaml.safe_load((ROOT / "deploy/kubernetes/autoscaling.yaml").read_text())["spec"]["triggers"]
SCALING = TRIGGER["metadata"]["query"]

# Half an hour in which each task is named for its trouble.
SERIES = {
    'up{job="tagloom-worker",instance="w1"}': "0x30",
    'up{job="another",instance="other"}': "0x30",
    'tagloom_kafka_up{instance="c1"}': "1x30",
    'tagloom_kafka_up{instance="c2"}': "0x30",
    'tagloom_task_state{task="stopped",state="stopped"}': "1x30",
    'tagloom_task_state{task="lonely",state="waiting"}': "1x30",
    'tagloom_task_state{task="flapping",state="retrying"}': "1 1 1 0 " * 8,
    'tagloom_task_state{task="paused",state="paused"}': "1x30",
    'tagloom_task_state{task="slow",state="running",instance="c1"}': "1x30",
    'tagloom_task_state{task="slow",state="running",instance="c2"}': "1x30",
    'tagloom_task_state{task="slow",state="stopped"}': "0x30",
    'tagloom_task_lag_messages{task="slow",collection="default",instance="c1"}': "0+50000x30",
    'tagloom_task_lag_messages{task="slow",collection="default",instance="c2"}': "0+50000x30",
    'tagloom_task_lag_messages{task="paused",collection="default"}': "0+50000x30",
    'tagloom_task_lag_messages{task="catching_up",collection="other"}': "9000000-50000x30",
    'tagloom_worker_task_trouble{task="blocked",kind="held_back"}': "1x30",
    'tagloom_task_rejects_total{task="first",reason="bad_time"}': "_x25 3x5",
    'tagloom_task_rejects_total{task="long_ago",reason="bad_time"}': "3x30",
    'tagloom_task_needs_replay{task="late"}': "1x30",
}
FIRING = {
    "TagloomDown": 'instance="w1"',
    "TagloomKafkaUnreachable": 'instance="c2"',
    "TagloomTaskStopped": 'task="stopped"',
    "TagloomTaskHasNoWorker": 'task="lonely"',
    "TagloomTaskRetrying": 'task="flapping"',
    "TagloomTaskFallingBehind": 'task="slow"',
    "TagloomOutputStalled": 'task="blocked"',
    "TagloomRejects": 'task="first"',
    "TagloomReplayNeeded": 'task="late"',
}


def promtool(*words, **options):
    done = subprocess.run(["promtool", *words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def story(series, samples):
    """samples maps a query to its labels and values after half an hour."""
    return {
        "interval": "1m",
        "input_series": [{"series": name, "values": values.strip()} for name, values in series.items()],
        "promql_expr_test": [
            {"expr": query, "eval_time": "30m", "exp_samples": [{"labels": k, "value": v} for k, v in found.items()]}
            for query, found in samples.items()
        ],
    }


def test_each_alert_fires_for_its_trouble_alone_and_scaling_follows_running_tasks(tmp_path):
    firing = 'count by (alertname, task, instance) (ALERTS{alertstate="firing"})'
    troubles = {f'{{alertname="{name}",{label}}}': 1 for name, label in FIRING.items()}
    stories = [
        story(SERIES, {firing: troubles, SCALING: {"{}": 1_500_000}}),
        story({}, {firing: {'{alertname="TagloomUnwatched"}': 1}, SCALING: {"{}": 0}}),
    ]
    assert set(RULES) == {*FIRING, "TagloomUnwatched"}
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": stories}))
    promtool("check", "rules", ALERTS)
    promtool("test", "rules", tmp_path / "test.yml")


def test_the_dashboards_queries_parse(tmp_path):
    rules = [{"record": f"panel_{n}", "expr": expr.replace("$__rate_interval", "1m")} for n, expr in enumerate(PANELS)]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "panels.yml")


def test_every_metric_that_is_named_is_served(cluster, kafka, postgres, tmp_path):
    meters = Meters(cluster, kafka, postgres, tmp_path)
    worker = f"127.0.0.1:{free_port()}"
    cluster.start(workers=0).add_worker("--listen", worker)
    meters.send()
    kafka.produce(meters.topic, ["not JSON"])
    meters.apply("watched", "postgres")
    cluster.wait("watched")

    def scrape():
        return [Api(url).raw("GET", "/metrics").body.decode() for url in (cluster.url, f"http://{worker}")]

    wait_for(lambda: all('reason="bad_json"' in page for page in scrape()), "the reject to be counted")
    pages = scrape()
    for page in pages:
        promtool("check", "metrics", input=page)
    samples = re.findall(r"^(\w+)(\S*) ", "".join(pages), re.M)
    texts = [rule["expr"] for rule in RULES.values()] + PANELS + [SCALING, json.dumps(DASHBOARD["templating"])]
    texts.append((ROOT / "docs/operations.md").read_text())
    for name, selector in re.findall(r"\b((?:tagloom|process)_\w+)(\{.*?\})?", "\n".join(texts)):
        labels = re.findall(r'\w+="\w+"', selector)
        assert any(name == served and all(label in its for label in labels) for served, its in samples), name + selector
