"""The tree that `make install` or the package gives."""

import subprocess

from support.basics import ROOT
from support.program import environment


def make(*words):
    """Takes build/tagloom as it is, since other tests are running it."""
    command = ["make", "-C", ROOT, "--old-file=build/tagloom", *words]
    done = subprocess.run(command, env=environment({"MAKEFLAGS": None}), capture_output=True, text=True, umask=0o077)
    assert done.returncode == 0, done.stdout + done.stderr


def install(folder):
    """Installs as the package does, and gives what stands for /usr."""
    make("install", f"DESTDIR={folder}", "PREFIX=/usr")
    return folder / "usr"
