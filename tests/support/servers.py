"""Real servers for the tests of outputs: SeaweedFS for S3, and Apicurio as a schema registry."""

import contextlib
import json
import subprocess
from pathlib import Path

import boto3
import botocore.config
import botocore.exceptions

from support.basics import free_port, unique, wait_for
from support.cluster import LOOPBACK
from support.tools import tool

ACCESS_KEY, SECRET_KEY = "test-access", "test-secret-key"


@contextlib.contextmanager
def running(command, folder, ready):
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def answers():
        assert process.poll() is None, (folder / "log").read_text()[-3000:]
        with contextlib.suppress(OSError, botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            return ready()

    try:
        wait_for(answers, command[0], timeout=180)
        yield process
    finally:
        process.kill()
        process.wait()


class S3:
    """One bucket, and an independent client of it."""

    bucket = "plant"

    def __init__(self, url):
        self.url = url
        self.client = boto3.client(
            "s3",
            endpoint_url=url,
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
            region_name="us-east-1",
            config=botocore.config.Config(proxies={}, retries={"max_attempts": 0}),
        )

    def ready(self):
        if not self.client.list_buckets()["Buckets"]:
            self.client.create_bucket(Bucket=self.bucket)
        return self.client.put_object(Bucket=self.bucket, Key="ready", Body=bytes(10_000))

    def endpoint(self):
        """With a prefix of its own."""
        keys = {"access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
        return {"type": "s3", "url": self.url, "bucket": self.bucket, "prefix": unique("out"), **keys}

    def files(self, endpoint):
        """Each object's path beneath the endpoint, to its bytes."""
        prefix = endpoint["prefix"] + "/"
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=prefix)
        keys = [entry["Key"] for page in pages for entry in page.get("Contents", [])]
        return {
            key.removeprefix(prefix): self.client.get_object(Bucket=self.bucket, Key=key)["Body"].read()
            for key in keys
            if not key.endswith("/")
        }


@contextlib.contextmanager
def seaweedfs(folder):
    names = [f"{server}.{port}" for server in ("master", "volume", "filer", "s3") for port in ("port", "port.grpc")]
    free = set()
    while len(free) < len(names):
        free.add(free_port())
    ports = dict(zip(names, free, strict=True))
    credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = [tool("seaweedfs"), "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
    command += ["-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false", "-master.peers=none"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=50", "-volume.minFreeSpace=10MiB"]
    s3 = S3(f"http://127.0.0.1:{ports['s3.port']}")
    try:
        with running(command + [f"-{name}={port}" for name, port in ports.items()], folder, s3.ready):
            yield s3
    finally:
        # It names its local sockets by their ports, and a kill leaves them.
        for port in ports.values():
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()


@contextlib.contextmanager
def apicurio(folder):
    """Gives the URL of its Confluent-compatible API."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/apis/ccompat/v6"
    command = ["java", "-Xmx256m", "-XX:TieredStopAtLevel=1", "-Dquarkus.http.host=127.0.0.1"]
    command += [f"-Dquarkus.http.port={port}", "-jar", tool("apicurio")]
    with running(command, folder, lambda: LOOPBACK.open(f"{url}/subjects", timeout=30).read()):
        yield url
