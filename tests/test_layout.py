"""What import-linter cannot see of the layout."""

import ast
from collections import defaultdict

from tests.support.needs import ROOT

SOURCES = {path.relative_to(ROOT): ast.parse(path.read_text()) for path in (ROOT / "bot").rglob("*.py")}
NOT_MIRRORS = {"support", "data", "deploy", "releases"}


def nodes(kind):
    return [(path, node) for path, tree in SOURCES.items() for node in ast.walk(tree) if type(node) is kind]


def test_at_most_three_modules_lie_loose():
    assert len(list((ROOT / "bot").glob("*.py"))) <= 3


def test_the_tests_mirror_the_source():
    folders = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").glob("*/**/test_*.py")}
    mirrors = [folder for folder in folders if folder.parts[0] not in NOT_MIRRORS]
    assert mirrors
    assert [folder for folder in mirrors if not (ROOT / "bot" / folder).is_dir()] == []


def test_a_class_name_has_one_meaning():
    homes = defaultdict(list)
    for path, node in nodes(ast.ClassDef):
        if not node.name.startswith("_"):
            homes[node.name].append(str(path))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_tables_stay_in_the_store():
    tables = {
        (".".join(path.with_suffix("").parts), node.targets[0].id)
        for path, node in nodes(ast.Assign)
        if ast.unparse(node.value).startswith("sa.Table(")
    }
    assert tables
    outside = [
        (str(path), alias.name)
        for path, node in nodes(ast.ImportFrom)
        for alias in node.names
        if path.parts[1] != "store" and (node.module, alias.name) in tables
    ]
    assert outside == []
