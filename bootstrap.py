"""Sets gazewise up in .venv, at the versions in requirements.lock, and runs the demo or the tests.

python bootstrap.py demo
python bootstrap.py test
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {  # what to install, and the module to run
    "demo": (".", ["gazewise", "demo"]),
    "test": (".[dev]", ["pytest"]),
}


def main(task: str = "", *arguments: str) -> int | str:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before anything has checked
        return "gazewise needs Python 3.11 or later."
    if task not in TASKS:
        return str(__doc__)
    package, command = TASKS[task]
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    print("Installing into .venv ...", flush=True)
    # The lock names PyTorch's version and not its build, so pip takes the CPU build wherever an index offers one.
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--constraint", "requirements.lock", "--editable", package]
    return subprocess.call(install, cwd=ROOT) or subprocess.call([PYTHON, "-m", *command, *arguments], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
