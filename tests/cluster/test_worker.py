"""Workers that come, go, die and freeze lose and repeat nothing."""

import re
import signal
import time
import urllib.error

import psutil
import pytest

from support.basics import free_port, wait_for
from support.cluster import LOOPBACK
from support.meters import Meters


@pytest.fixture
def meters(cluster, kafka, postgres, tmp_path):
    return Meters(cluster, kafka, postgres, tmp_path)


def apply_three_targets(meters):
    meters.apply("inserted", "postgres", "insert")
    meters.apply("replaced", "postgres", "replace")
    meters.apply("published", "kafka")
    return list(meters.targets)


def test_a_worker_killed_in_mid_stream_loses_and_repeats_nothing(cluster, meters):
    cluster.start(workers=2)
    names = apply_three_targets(meters)
    with meters.streaming():
        for name in names:
            meters.await_workers(name, 2)
            meters.await_rows(name)
        cluster.kill_worker()
        time.sleep(0.5)
        for name in names:
            meters.await_rows(name)
    for name in names:
        meters.assert_exactly_once(name)


def test_tasks_that_catch_up_in_turns_lose_and_repeat_nothing(cluster, meters):
    meters.send(8000)
    cluster.start(workers=0)
    names = apply_three_targets(meters)
    cluster.add_worker()
    for name in names:
        meters.assert_exactly_once(name)


def test_an_idle_task_gives_up_its_producers_and_goes_on_when_readings_come(cluster, meters):
    cluster.start(workers=1)
    meters.send(5)
    meters.apply("sparse", "kafka")
    meters.assert_exactly_once("sparse")
    worker = psutil.Process(cluster.workers[0].pid)
    threads = worker.num_threads()
    wait_for(lambda: worker.num_threads() <= threads - 8, "the threads of both producers to end")
    meters.send(5)
    meters.assert_exactly_once("sparse")
    assert "warning" not in cluster.workers[0].log()


def test_a_frozen_worker_that_wakes_after_a_takeover_writes_nothing_twice(cluster, meters):
    cluster.start(workers=2)
    names = apply_three_targets(meters)
    with meters.streaming():
        for name in names:
            meters.await_workers(name, 2)
            meters.await_rows(name)
        cluster.workers[0].signal(signal.SIGSTOP)
        try:
            time.sleep(0.5)
            for name in names:
                meters.await_rows(name)
        finally:
            cluster.workers[0].signal(signal.SIGCONT)
        for name in names:
            meters.await_workers(name, 2)
    for name in names:
        meters.assert_exactly_once(name)


def test_rebalances_and_pauses_skip_nothing_on_a_topic_written_in_transactions(cluster, meters):
    cluster.start(workers=1)
    meters.apply("published", "kafka")
    with meters.streaming(rounds=2, pause=0.001, transactional=True):
        for _ in range(3):
            cluster.add_worker()
            meters.await_workers("published", 2)
            cluster.stop_worker(1)
            meters.await_workers("published", 1)
            cluster.run("pause", "published")
            cluster.run("resume", "published")
    meters.assert_exactly_once("published")


def test_a_rebalance_skips_none_of_the_records_that_wait_in_a_members_queue(cluster, postgres, meters):
    """The library drops those and resumes past them, at a transaction's marker, unless the member seeks back."""
    cluster.start(workers=1)
    meters.apply("queued", "postgres", "insert")
    with meters.streaming():
        time.sleep(0.2)
        meters.await_rows("queued")
        with postgres.connect(autocommit=False) as holder:
            holder.execute("lock table queued")
            time.sleep(1)
            newcomer = cluster.add_worker()
            wait_for(lambda: "took source partitions" in newcomer.log(), "the groups to rebalance")
        meters.await_workers("queued", 2)
    meters.assert_exactly_once("queued")


def test_sigterm_leaves_the_groups_at_once_even_with_no_partition(cluster, kafka, meters):
    cluster.start(workers=2)
    meters.apply("narrow", "kafka", shards=1)
    group = f"{cluster.name}.narrow.{meters.status('narrow')['incarnation']}.shard"

    def describe():
        return kafka.admin.describe_consumer_groups([group])[group]

    def shared_out():
        found = describe()
        return not found.exception(60) and found.result().state.name == "STABLE" and len(found.result().members) == 2

    wait_for(shared_out, "both workers to be members")
    cluster.stop_worker()
    cluster.stop_worker()
    assert describe().result(60).members == []


def test_a_paused_task_writes_nothing_until_it_is_resumed(cluster, meters):
    cluster.start(workers=1)
    meters.apply("paused", "postgres", "insert")
    meters.apply("running", "postgres", "insert")
    meters.send()
    cluster.wait("paused")
    cluster.run("pause", "paused")
    meters.send()
    meters.assert_exactly_once("running")
    assert len(meters.rows("paused")) == meters.count
    cluster.run("resume", "paused")
    meters.assert_exactly_once("paused")


def test_delete_removes_the_tasks_topics_and_keeps_its_output(cluster, kafka, meters):
    cluster.start(workers=1)
    meters.apply("gone", "kafka")
    meters.send()
    cluster.wait("gone")
    cluster.run("delete", "gone")
    wait_for(lambda: not any(topic.startswith(f"{cluster.name}.gone.") for topic in kafka.topics()), "its topics to go")
    assert len(meters.rows("gone")) == meters.count
    cluster.stop_worker()


def test_a_worker_serves_metrics_and_probes_when_asked_to_listen(cluster, kafka, meters):
    address = f"127.0.0.1:{free_port()}"
    cluster.start(workers=0).add_worker("--listen", address)
    meters.apply("counted", "postgres")
    meters.send(rounds=3)
    kafka.produce(meters.topic, ["not json"])
    cluster.wait("counted")

    def get(path):
        with LOOPBACK.open(f"http://{address}{path}", timeout=30) as response:
            return response.read().decode()

    assert get("/healthz")
    assert get("/readyz")
    wait_for(lambda: 'tagloom_worker_rows_total{task="counted"} 48\n' in get("/metrics"), "the rows to be counted")
    assert 'tagloom_worker_readings_total{task="counted"} 48\n' in get("/metrics")
    assert re.search(r'tagloom_worker_rejects_total\{task="counted",reason="\w+"\} 1\n', get("/metrics"))


def test_a_worker_without_a_broker_names_it_keeps_trying_and_ends_on_sigterm(tagloom, closed_port):
    address = f"127.0.0.1:{free_port()}"
    worker = tagloom.start("worker", "--listen", address)
    wait_for(lambda: f"127.0.0.1:{closed_port}" in worker.log(), "the broker's address in the log")
    with pytest.raises(urllib.error.HTTPError, match="503"):
        LOOPBACK.open(f"http://{address}/readyz", timeout=30)
    assert worker.stop() == 0
