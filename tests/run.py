"""Runs the unit test programs and then pytest, and totals both: run.py PROCESSES UNIT_PROGRAM..."""

import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree


def counted(outcomes: list[str], status: int) -> Counter[str]:
    """A program that fails without naming a failed test still counts as a failure."""
    counts = Counter(outcomes)
    if status != 0 and not counts["failed"]:
        counts["failed"] = 1
    return counts


def run_unit(program: str) -> Counter[str]:
    report = Path(f"{program}.tap")
    report.write_text("")
    env = os.environ | {"CK_TAP_LOG_FILE_NAME": str(report)}
    done = subprocess.run([program], env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    print(done.stdout.decode(errors="replace"), end="", flush=True)
    results = [line for line in report.read_bytes().splitlines() if line.startswith((b"ok ", b"not ok "))]
    return counted(["passed" if line.startswith(b"ok") else "failed" for line in results], done.returncode)


def outcome(case: ElementTree.Element) -> str:
    parts = {part.tag for part in case}
    if parts & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in parts else "passed"


def run_pytest(processes: str) -> Counter[str]:
    report = Path("build/pytest.xml")
    report.write_text("<none/>")
    options = ["-q", "-n", processes, "--dist=worksteal", "--durations=10", f"--junitxml={report}"]
    done = subprocess.run([sys.executable, "-m", "pytest", *options])
    return counted([outcome(case) for case in ElementTree.parse(report).iter("testcase")], done.returncode)


def main(processes: str, *programs: str) -> int:
    with ThreadPoolExecutor(int(processes)) as pool:
        counts = sum(pool.map(run_unit, programs), Counter[str]())
    counts += run_pytest(processes)
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
