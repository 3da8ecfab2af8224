"""Imports point one way, even those inside functions. docs/architecture.md draws the order."""

import ast
import re
from graphlib import TopologicalSorter

from conftest import ROOT

PACKAGE = ROOT / "splitcli"
ORDER = [
    *("__main__", "cli", "__init__", "estimators", "api", "render", "overview", "checks", "trees"),
    *("analysis", "binning", "pairs", "chance", "search", "results", "dataset", "reading"),
    *("table", "partitions", "options", "criteria", "stats", "util", "errors", "_version"),
]
MOST_FILES = 12


def imported_files(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                if (name := prefix + alias.name).split(".")[0] == "splitcli":
                    module = ROOT / name.replace(".", "/")
                    files = (
                        f
                        for m in (module, module.parent)
                        for f in (m.with_suffix(".py"), m / "__init__.py")
                    )
                    yield next(file for file in files if file.exists())


IMPORTS = {path: set(imported_files(path)) for path in PACKAGE.rglob("*.py")}


def stage(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_imports_point_down():
    upward = [
        (path, imported)
        for path, files in IMPORTS.items()
        for imported in files
        if ORDER.index(stage(imported)) < ORDER.index(stage(path))
    ]
    assert upward == []


def test_no_files_import_each_other_in_a_cycle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(IMPORTS)


def test_every_folder_is_small_and_on_the_map():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    for folder in {path.parent for path in IMPORTS} - {PACKAGE}:
        assert len(list(folder.glob("[!_]*.py"))) <= MOST_FILES, folder
        assert re.search(rf"`[\w/]*{folder.name}/`", page), folder
