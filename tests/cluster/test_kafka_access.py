"""A broker with logins and permissions. Clients of the tests use its open port, and Tagloom the other."""

import json
import re

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from support.meters import Meters

PASSWORD = "not-to-be-shown"
PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule"
SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule"
SETTINGS = f"""
listeners=PLAINTEXT://127.0.0.1:@PORT@,CONTROLLER://127.0.0.1:@CONTROLLER_PORT@,SASL_PLAINTEXT://127.0.0.1:@EXTRA_PORT@
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256
listener.name.sasl_plaintext.plain.sasl.jaas.config={PLAIN} required user_tagloom="{PASSWORD}";
listener.name.sasl_plaintext.scram-sha-256.sasl.jaas.config={SCRAM} required;
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
"""


@pytest.fixture
def own_services(unstarted_services):
    (unstarted_services.folder / "kafka.properties").write_text(SETTINGS)
    return unstarted_services.start()


def log_in(cluster, services, folder, mechanism):
    login = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanisms": mechanism}
    login |= {"sasl.username": "tagloom", "sasl.password": PASSWORD}
    (folder / "config.json").write_text(json.dumps({"kafka": login}))
    settings = (services.folder / "kafka/server.properties").read_text()
    [brokers] = re.findall(r"SASL_PLAINTEXT://(\S+)", settings)
    cluster.env |= {"TAGLOOM_CONFIG": str(folder / "config.json"), "TAGLOOM_BROKERS": brokers}


def grant(kafka, kind, prefix, operations):
    bindings = [
        AclBinding(
            kind, prefix, ResourcePatternType.PREFIXED, "User:tagloom", "*", AclOperation[name], AclPermissionType.ALLOW
        )
        for name in operations.split()
    ]
    for creation in kafka.admin.create_acls(bindings).values():
        creation.result(60)


def test_the_documented_permissions_suffice_and_a_missing_one_or_scram_is_explained(
    own_services, cluster, kafka, postgres, tmp_path
):
    meters = Meters(cluster, kafka, postgres, tmp_path)
    grant(kafka, ResourceType.TOPIC, f"{cluster.name}.", "CREATE DESCRIBE READ WRITE DELETE")
    grant(kafka, ResourceType.GROUP, f"{cluster.name}.", "READ DESCRIBE DELETE")
    grant(kafka, ResourceType.TRANSACTIONAL_ID, f"{cluster.name}.", "WRITE DESCRIBE")
    grant(kafka, ResourceType.TOPIC, meters.topic, "READ DESCRIBE")
    log_in(cluster, own_services, tmp_path, "PLAIN")
    cluster.start(workers=1)
    meters.send()
    meters.apply("guarded", "kafka")
    _, output = meters.targets["guarded"]

    for missing in ("DESCRIBE CREATE", "WRITE"):
        status = meters.await_status("guarded", lambda status: status["state"] == "stopped", "the task to stop")
        assert "permission" in status["error"]
        grant(kafka, ResourceType.TOPIC, output, missing)
        cluster.run("resume", "guarded")
    meters.assert_exactly_once("guarded")
    assert PASSWORD not in cluster.workers[0].log()

    credential = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096)
    upsertion = UserScramCredentialUpsertion("tagloom", credential, PASSWORD.encode())
    kafka.admin.alter_user_scram_credentials([upsertion])["tagloom"].result(60)
    log_in(cluster, own_services, tmp_path, "SCRAM-SHA-256")
    done = cluster.run("run", meters.write_task("bounded", "stdout"), status=None)
    # Which of the two depends on the librdkafka that the program has loaded.
    assert done.returncode == 0 or "cannot do SCRAM with Kafka 4" in done.stderr, done.stderr
    assert PASSWORD not in done.stderr
