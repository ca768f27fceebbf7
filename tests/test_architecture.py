"""The rules of docs/architecture.md that a change could break unnoticed."""

import ast
import json
import sys

import pytest
from launching import ROOT, finish, start

from reviewspan.cli import COMMANDS

# A part may import only from the parts that come before it.
PARTS = [
    *("modeling", "data_prep", "taggers", "metrics", "extractor", "bulk", "report"),
    *("training", "export", "distill", "hub", "sweep", "cli"),
]
FIXTURES = ROOT / "tests" / "format-1"


def sources(part):
    home = ROOT / part if part in ("modeling", "data_prep") else ROOT / "src" / "reviewspan" / part
    return list(home.rglob("*.py")) or [home.with_suffix(".py")]


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            before = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in node.names:
                package, _, inside = f"{before}{name.name}".partition(".")
                if package == "reviewspan":
                    yield inside.partition(".")[0]


def test_every_part_has_its_place():
    found = {path.stem for path in (ROOT / "src" / "reviewspan").glob("[!_]*")}
    assert found - {"py", "recipes"} == set(PARTS[2:])


@pytest.mark.parametrize("part", PARTS)
def test_imports_point_one_way(part):
    # A saved model carries `modeling` alone, so that one may not name the package at all.
    allowed = set(PARTS[: PARTS.index(part) + 1]) if part != "modeling" else set()
    wrong = {(path.name, name) for path in sources(part) for name in imported_parts(path)}
    assert not {(file, name) for file, name in wrong if name not in allowed}


def test_the_light_commands_import_neither_torch_nor_transformers(tmp_path):
    records = str(FIXTURES / "records.jsonl")
    commands = [[name, "--help"] for name in COMMANDS]
    commands += [["check", records], ["convert", records, "out.conll"], ["score", records, records]]
    commands.append(["report", records, "-o", "report.html"])
    for kind in ("onnx", "student", "argmax", "dictionary", "nilc"):
        commands.append(["extract", str(FIXTURES / kind), records, "-o", f"{kind}.csv"])
        commands.append(["evaluate", str(FIXTURES / kind), records])
    script = """
import json, sys
from reviewspan.cli import main
for command in json.loads(sys.argv[1]):
    try:
        code = main(command)
    except SystemExit as done:
        code = done.code
    assert code == 0 and not {"torch", "transformers"} & sys.modules.keys(), command
"""
    finish(start([sys.executable, "-c", script, json.dumps(commands)], tmp_path))
