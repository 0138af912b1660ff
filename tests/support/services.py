"""Kafka and PostgreSQL, through deploy/services.sh."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from support.basics import ROOT


class Services:
    """Each method takes "kafka", "postgres", or nothing for both."""

    def __init__(self, folder=None):
        # Not pytest's tmp_path, which the user postgres cannot enter.
        self.folder = Path(folder or tempfile.mkdtemp(prefix="tagloom-services-"))
        self.env = {}

    def _run(self, action, names):
        command = [ROOT / "deploy/services.sh", action, self.folder, *names]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        self.env.update(re.findall(r"(\w+)=(\S+)", printed))
        return self

    def start(self, *names):
        return self._run("start", names)

    def stop(self, *names):
        return self._run("stop", names)

    def restart(self, *names):
        return self._run("restart", names)

    def kill(self, *names):
        return self._run("kill", names)

    def remove(self):
        self.kill()
        shutil.rmtree(self.folder)
