"""A broker that wants TLS and a login. Clients of the test use its open port, and Tagloom the other."""

import json
import re
import subprocess

import pytest
from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion

from support.basics import wait_for
from support.kafka import Kafka
from support.meters import Meters
from support.services import Services
from support.tools import tool

PASSWORD = "not-to-be-shown"
MODULES = "org.apache.kafka.common.security"
SETTINGS = f"""
listeners=PLAINTEXT://127.0.0.1:@PORT@,CONTROLLER://127.0.0.1:@CONTROLLER_PORT@,SASL_SSL://127.0.0.1:@EXTRA_PORT@
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config={MODULES}.plain.PlainLoginModule required user_tagloom="{PASSWORD}";
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={MODULES}.scram.ScramLoginModule required;
ssl.keystore.type=PEM
"""


@pytest.fixture(scope="module")
def services():
    own = Services()
    key, certificate, keystore = (own.folder / f"{name}.pem" for name in ("key", "certificate", "keystore"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    try:
        subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
        keystore.write_text(key.read_text() + certificate.read_text())
        (own.folder / "kafka.properties").write_text(f"{SETTINGS}ssl.keystore.location={keystore}\n")
        admin = Kafka(own.start().env["TAGLOOM_BROKERS"]).admin
        credential = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        upsertion = UserScramCredentialUpsertion("tagloom", credential, PASSWORD.encode())
        admin.alter_user_scram_credentials([upsertion])["tagloom"].result(60)
        wait_for(lambda: not admin.describe_user_scram_credentials(["tagloom"])["tagloom"].exception(60), "the user")
        yield own
    finally:
        own.remove()


@pytest.fixture
def login(services, tmp_path):
    """login(mechanism) gives the environment of a process that logs in so."""
    [brokers] = re.findall(r"SASL_SSL://(\S+)", (services.folder / "kafka/server.properties").read_text())

    def environment(mechanism, password=PASSWORD, trusted=True):
        kafka = {"security.protocol": "SASL_SSL", "sasl.mechanisms": mechanism}
        kafka |= {"sasl.username": "tagloom", "sasl.password": "${KAFKA_PASSWORD}"}
        kafka |= {"ssl.ca.location": str(services.folder / "certificate.pem")} if trusted else {}
        config = tmp_path / f"{mechanism}-{trusted}.json"
        config.write_text(json.dumps({"kafka": kafka}))
        return {"TAGLOOM_CONFIG": config, "TAGLOOM_BROKERS": brokers, "KAFKA_PASSWORD": password}

    return environment


def newest_librdkafka():
    return {"LD_LIBRARY_PATH": tool("librdkafka")}


@pytest.mark.parametrize(("mechanism", "library"), [("PLAIN", dict), ("SCRAM-SHA-512", newest_librdkafka)])
def test_a_cluster_runs_over_tls(cluster, kafka, postgres, tmp_path, login, mechanism, library):
    cluster.env |= login(mechanism) | library() | {"TAGLOOM_LOG_LEVEL": "debug"}
    meters = Meters(cluster, kafka, postgres, tmp_path)
    cluster.start(workers=1)
    meters.send(3)
    meters.apply("guarded", "kafka")
    meters.assert_exactly_once("guarded")
    said = [cluster.run("doctor").stdout, cluster.coordinator.log(), cluster.workers[0].log()]
    assert PASSWORD not in "".join(said)


def test_doctor_explains_a_failed_login(tagloom, login):
    logins = [login("PLAIN", "mistyped"), login("PLAIN", trusted=False), login("SCRAM-SHA-512")]
    doctors = [tagloom.start("doctor", env=env) for env in logins]
    statuses = [doctor.popen.wait(120) for doctor in doctors]
    mistyped, untrusted, scram = (re.search(".*endpoint kafka: .*", doctor.log())[0] for doctor in doctors)
    assert "Invalid username or password" in mistyped and "mistyped" not in mistyped
    assert "ssl.ca.location" in untrusted
    version = re.search(r"librdkafka: (\d+)\.(\d+)\.(\d+)", doctors[2].log()).groups()
    too_old = tuple(map(int, version)) < (2, 6, 1)
    assert "cannot do SCRAM with Kafka 4" in scram if too_old else scram.startswith("ok ")
    assert statuses[:2] == [1, 1]
