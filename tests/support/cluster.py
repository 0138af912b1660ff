"""A coordinator and workers under a cluster name of their own."""

import json
import urllib.request

from support.basics import free_port, wait_for

LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Cluster:
    """Nothing runs before start(), so a test can first add to `env`. Processes have stop(), kill(), signal(), log()."""

    def __init__(self, program, name):
        self.program = program
        self.name = name
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.env = {"TAGLOOM_CLUSTER": name, "TAGLOOM_URL": self.url}
        self.coordinator = None
        self.workers = []

    def start(self, workers=2):
        self.start_coordinator()
        for _ in range(workers):
            self.add_worker()
        return self

    def start_coordinator(self, *words):
        """Starts it, or starts it again at the same address, and waits until it is ready."""
        self.coordinator = self.program.start("coordinator", "--listen", self.address, *words, env=self.env)
        wait_for(self._ready, "the coordinator to be ready")
        return self.coordinator

    def _ready(self):
        assert self.coordinator.running(), f"the coordinator ended:\n{self.coordinator.log()}"
        try:
            LOOPBACK.open(f"{self.url}/readyz", timeout=10).close()
        except OSError:
            return False
        return True

    def add_worker(self, *words, env=None):
        self.workers.append(self.program.start("worker", *words, env=self.env | (env or {})))
        return self.workers[-1]

    def kill_worker(self, index=0):
        self.workers.pop(index).kill()

    def stop_worker(self, index=0):
        worker = self.workers.pop(index)
        assert worker.stop() == 0, worker.log()

    def run(self, *words, status=0, env=None, **options):
        """Runs a command against this cluster, and asserts its exit status unless that is None."""
        return self.program(*words, status=status, env=self.env | (env or {}), **options)

    def status(self, task, *words):
        return json.loads(self.run("status", task, "--json", *words).stdout)

    def wait(self, task):
        return self.run("status", task, "--wait")
