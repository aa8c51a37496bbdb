import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gazewise

SCRIPT = """
from gazewise.core.compiled import compiled

@compiled
def double(number):
    return 2 * number

print(double(21), sum(double.stats.cache_hits.values()))
"""


def run(folder, **environment):
    """The answer, and whether it came from the cache."""
    if not (folder / "loop.py").exists():
        (folder / "loop.py").write_text(SCRIPT)
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | environment
    return subprocess.check_output([sys.executable, "loop.py"], cwd=folder, env=environment, text=True).split()


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_heals(tmp_path, suffix):
    run(tmp_path)
    (damaged,) = tmp_path.rglob(f"*.{suffix}")
    damaged.write_bytes(damaged.read_bytes()[:20])
    assert [run(tmp_path), run(tmp_path)] == [["42", "0"], ["42", "1"]]


def test_with_nowhere_to_write_it_runs_uncached(tmp_path):
    blocked = tmp_path / "__pycache__"  # a file in a folder's place stops even the administrator
    blocked.touch()
    assert run(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["42", "0"]


def test_an_edit_to_an_imported_file_is_noticed(tmp_path):
    package = tmp_path / "gazewise"
    shutil.copytree(Path(gazewise.__file__).parent / "core", package / "core")
    (package / "__init__.py").touch()
    (tmp_path / "loop.py").write_text("from gazewise.factor import FACTOR\n" + SCRIPT.replace("2 *", "FACTOR *"))
    found = []
    for factor in (2, 2, 10):
        (package / "factor.py").write_text(f"FACTOR = {factor}")
        found.append(run(tmp_path))
    assert found == [["42", "0"], ["42", "1"], ["210", "0"]]
