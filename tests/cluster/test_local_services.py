"""deploy/services.sh, which the demo and every other test here stand on."""

import psycopg
import pytest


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
