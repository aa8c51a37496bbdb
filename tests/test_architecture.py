"""Data flows one way: a package imports only those before it, and the two halves never import each other."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import gazewise

SHARED = ["core", "files", "video", "page"]
DRIVERS = ["glances", "drive", "formats", "report", "pipeline", "review"]
PEDESTRIANS = ["scene"]
MAY_IMPORT = {
    package: set(layers[: level + 1])
    for layers in (SHARED + DRIVERS, SHARED + PEDESTRIANS)
    for level, package in enumerate(layers)
} | {"cli": {*SHARED, *DRIVERS, *PEDESTRIANS, "cli"}}
SOURCE = Path(gazewise.__file__).parent


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.partition(".")[2].partition(".")[0] for name in names if name.split(".")[0] == "gazewise")


@pytest.mark.parametrize("package", sorted(path.parent.name for path in SOURCE.glob("*/__init__.py")))
def test_imports_run_one_way_and_stay_in_their_half(package):
    forbidden = {
        (path.name, imported)
        for path in (SOURCE / package).rglob("*.py")
        for imported in imported_packages(path)
        if imported not in MAY_IMPORT[package]
    }
    assert not forbidden


def test_help_loads_nothing_heavy():
    script = "import sys, gazewise.cli; print({'numpy', 'polars', 'numba', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
