"""The commands, tasks and links of the manual. CONTRIBUTING.md says how a page marks them."""

import os
import re
import shutil
import subprocess

import pytest

from support.basics import ROOT
from support.program import PROGRAM, assert_no_fault, environment

PAGES = {
    str(path.relative_to(ROOT)): path.read_text() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.M | re.S)
NEEDS_CLUSTER = re.compile(r"^\$ .*tagloom (apply|doctor|publish|status)", re.M)


def assert_shows(printed, shown):
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for wanted in shown.splitlines():
        pattern = ".*".join(map(re.escape, " ".join(wanted.split()).split("...")))
        if wanted.strip(". "):
            assert any(re.fullmatch(pattern, line) for line in lines), f"no line {wanted!r} in its place in:\n{printed}"


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if "```console\n" in text])
def test_commands(request, tmp_path, page):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/tagloom").symlink_to(PROGRAM)
    env = {"PATH": f"{tmp_path}/build:{os.environ['PATH']}", "PSQLRC": os.devnull}
    if NEEDS_CLUSTER.search(PAGES[page]):
        admin = request.getfixturevalue("kafka").admin
        for topic in set(re.findall(r"--topic ([\w.-]+)", PAGES[page])):
            request.addfinalizer(lambda topic=topic: admin.delete_topics([topic])[topic].exception(60))
        env |= request.getfixturevalue("cluster").start().env
    for language, title, body in BLOCK.findall(PAGES[page]):
        if title:
            (tmp_path / title).write_text(body)
        for step in re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.M)[1:] if language == "console" else []:
            command, _, shown = step.partition("\n")
            shell = ["bash", "-c", f"exec 2>&1 </dev/null; {command}"]
            done = subprocess.run(shell, cwd=tmp_path, env=environment(env), capture_output=True, text=True)
            assert done.returncode == 0, f"{command}\n{done.stdout}"
            assert_no_fault(done.stdout)
            assert_shows(done.stdout, shown)


def whole_tasks():
    for page, text in PAGES.items():
        for language, title, body in BLOCK.findall(text):
            if language == "json" and not title and body.startswith("{") and '"source":' in body:
                yield pytest.param(body, id=page)


@pytest.mark.parametrize("text", list(whole_tasks()))
def test_whole_tasks(tagloom, tmp_path, text):
    """A task that names a model or a lookup must suit the files of one of the examples."""
    examples = sorted(ROOT.glob("examples/*/"), key=lambda example: example.name != "pumps")
    errors = []
    for example in examples:
        folder = shutil.copytree(example, tmp_path / example.name)
        (folder / "shown.json").write_text(text)
        done = tagloom("check", folder / "shown.json")
        if done.returncode == 0:
            return
        errors.append(done.stderr)
    pytest.fail(errors[0])


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", BLOCK.sub("", PAGES[page])):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], target


def test_every_command_is_in_the_reference(tagloom):
    commands = re.findall(r"^  (\w+) ", tagloom("--help", status=0).stdout, re.M)
    assert [name for name in commands if not re.search(rf"^\|.*`{name}\b", PAGES["docs/commands.md"], re.M)] == []
