"""Runs the program under test: the one that TAGLOOM names, or build/tagloom."""

import os
import re
import signal
import subprocess

from support.basics import ROOT, unique

PROGRAM = ROOT / os.environ.get("TAGLOOM", "build/tagloom")
FAULT = re.compile(r"ERROR: \w+Sanitizer|:\d+: runtime error: |-CRITICAL \*\*")
CRASHES = {-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGFPE, -signal.SIGILL, -signal.SIGTRAP}


def assert_no_fault(log):
    fault = FAULT.search(log)
    assert not fault, f"sanitizer report:\n{log[max(0, fault.start() - 500) :][:8000]}"


def environment(changes):
    """This process's environment with the changes; None removes a variable."""
    return {name: str(value) for name, value in {**os.environ, **(changes or {})}.items() if value is not None}


class Process:
    """The program in the background, with both of its outputs in one file."""

    def __init__(self, words, log_path, env):
        self.log_path = log_path
        with log_path.open("w") as log:
            self.popen = subprocess.Popen(
                [PROGRAM, *map(str, words)],
                cwd=log_path.parent,
                env=environment(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.pid = self.popen.pid

    def log(self):
        return self.log_path.read_text(errors="replace")

    def running(self):
        return self.popen.poll() is None

    def signal(self, number):
        self.popen.send_signal(number)

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def stop(self):
        """SIGTERM; returns the exit status."""
        self.popen.terminate()
        return self.popen.wait(90)


class Program:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []

    def __call__(self, *words, status=None, env=None, **options):
        """Runs to the end and returns the completed process; asserts `status` if given. Options are subprocess's."""
        defaults = {"cwd": self.folder, "timeout": 180, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        if options.get("text", True):
            defaults |= {"encoding": "utf-8", "errors": "replace"}
        done = subprocess.run([PROGRAM, *map(str, words)], env=environment(env), **(defaults | options))
        messages = os.fsdecode(done.stderr or "")
        assert_no_fault(messages)
        assert status in (None, done.returncode), f"{words} exited {done.returncode}, not {status}:\n{messages}"
        return done

    def start(self, *words, env=None):
        """Starts a Process, which ends with the test."""
        process = Process(words, self.folder / f"{unique(words[0])}.log", env)
        self.processes.append(process)
        return process

    def close(self):
        """Stops what still runs, newest first, and prints the logs, which pytest shows after a failure."""
        try:
            for process in reversed(self.processes):
                process.stop()
        finally:
            for process in self.processes:
                process.kill()
                print(f"--- {process.log_path.name}, exit {process.popen.returncode}\n{process.log()[-6000:]}")
        for process in self.processes:
            assert_no_fault(process.log())
            assert process.popen.returncode not in CRASHES, f"{process.log_path.name}: the process crashed"
