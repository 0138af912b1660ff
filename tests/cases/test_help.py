"""The reference tables."""

import json

from support.basics import ROOT


def test_each_topic_prints_a_table(tagloom):
    assert "Format" in tagloom("help", "tokens").stdout
    assert "roundto(x, digits)" in tagloom("help", "functions").stdout
    assert "psig" in tagloom("help", "units").stdout


def test_an_unknown_topic_names_the_known_ones(tagloom):
    assert "tokens, functions or units" in tagloom("help", "unit", status=2).stderr


def test_the_manual_names_every_function_and_property(tagloom):
    manual = (ROOT / "docs/expressions.md").read_text()
    functions = json.loads(tagloom("help", "functions", "--json").stdout)["functions"]
    keys = json.loads(tagloom("help", "tokens", "--json").stdout)["keys"]
    assert [function["usage"] for function in functions if function["usage"] not in manual] == []
    assert [item["name"] for key in keys for item in key["properties"] if f"`{item['name']}`" not in manual] == []
