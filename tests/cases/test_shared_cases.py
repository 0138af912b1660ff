"""Every worked case gives its rows, in order, and its number of rejects."""

import pytest

from support.basics import ROOT
from support.rows import assert_rows_equal, parse_jsonl

CASES = sorted(path.parent.name for path in (ROOT.parent / "shared/cases").glob("*/task.json"))


@pytest.mark.parametrize("name", CASES or ["none"])
def test_case(tagloom, shared, tmp_path, name):
    folder = shared / "cases" / name
    expected_rejects = int((folder / "rejects.txt").read_text())
    rejects = tmp_path / "rejects.jsonl"
    done = tagloom("run", folder / "task.json", "--rejects", rejects, status=3 if expected_rejects else 0)
    rows, expected = parse_jsonl(done.stdout), parse_jsonl((folder / "expected.jsonl").read_text())
    assert_rows_equal(rows, expected)
    assert (len(parse_jsonl(rejects.read_text())) if rejects.exists() else 0) == expected_rejects
