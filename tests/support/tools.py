"""What deploy/test-tools.sh provides."""

import subprocess

import pytest

from support.basics import ROOT


def tool(name):
    """Its path, after installing it the first time. Skips the test if the installer is missing."""
    done = subprocess.run([ROOT / "deploy/test-tools.sh", name], capture_output=True, text=True)
    if done.returncode == 3:
        pytest.skip(done.stderr.splitlines()[-1])
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
