"""`make install` and `make deb`, used from outside the checkout."""

import re
import subprocess

from support.basics import ROOT
from support.installed import install, make


def output(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def assert_runs_the_example(prefix, tagloom):
    rows = output(prefix / "bin/tagloom", "run", prefix / "share/tagloom/examples/pumps/task.json", cwd=tagloom.folder)
    assert rows == tagloom("run", ROOT / "examples/pumps/task.json", status=0).stdout
    assert len(rows.splitlines()) == 41
    assert (prefix / "share/tagloom/schemas/task.schema.json").exists()
    assert [path for path in prefix.rglob("*") if path.stat().st_mode & 0o026 != 0o004] == []


def test_install_and_uninstall(tagloom, tmp_path):
    where = [f"DESTDIR={tmp_path}/staged root", "PREFIX=/opt/plant"]
    prefix = tmp_path / "staged root/opt/plant"
    make("install", *where)
    assert_runs_the_example(prefix, tagloom)
    assert "ExecStart=/opt/plant/bin/tagloom " in (prefix / "lib/systemd/system/tagloom-worker.service").read_text()
    make("uninstall", *where)
    assert [path for path in prefix.rglob("*") if path.is_file()] == []


def test_the_package(tagloom, tmp_path):
    make("deb", f"DEB_FOLDER={tmp_path}")
    [package] = tmp_path.glob("tagloom_*.deb")
    assert f"tagloom {output('dpkg-deb', '--field', package, 'Version')}" == tagloom("--version").stdout
    assert {"librdkafka1", "libpq5", "tzdata"} <= set(re.findall(r"\w+", output("dpkg-deb", "-f", package, "Depends")))
    assert re.search(r"^-rw------- root/root .*/etc/tagloom/environment$", output("dpkg-deb", "-c", package), re.M)
    output("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_runs_the_example(tmp_path / "root/usr", tagloom)


def test_the_man_page_and_completion_have_every_command_and_option(tagloom, tmp_path):
    prefix = install(tmp_path)
    page = (prefix / "share/man/man1/tagloom.1").read_text().replace("\\-", "-").replace("\\&", "")
    sections = {section.split()[1]: section for section in page.split(".SS\n")[1:]}

    def complete(*words):
        script = 'source "$0"; COMP_WORDS=(tagloom "$@"); COMP_CWORD=$#; _tagloom; echo "${COMPREPLY[@]}"'
        return set(output("bash", "-c", script, prefix / "share/bash-completion/completions/tagloom", *words).split())

    commands = set(re.findall(r"^  (\w+) ", tagloom("--help").stdout, re.M))
    assert set(sections) == commands == complete("") - {"--help", "--version"}
    for command in commands:
        options = set(re.findall(r"^  (?:-[^h], )?(--[\w-]+)", tagloom(command, "--help").stdout, re.M))
        assert set(re.findall(r"^\.B\n(--[\w-]+)", sections[command], re.M)) == options
        assert complete(command, "--") == options | {"--help"}
    assert complete("pre") == {"preview"}
    assert complete("run", "ta") == set()
