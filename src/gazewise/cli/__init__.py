"""Arguments in, messages out. Commands import the library inside their bodies, so that --help is quick."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from gazewise.cli.commands import compare, demo, drive, glances, label, review, scene, score, stream, train
from gazewise.core.errors import InputError

app = typer.Typer(
    help="Where drivers and pedestrians look, with no calibration and no labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (demo, drive, review, stream, scene, glances, score, compare, train, label):
    app.command()(getattr(module, module.__name__.rpartition(".")[2]))


def _print_version(wanted: bool) -> None:
    if wanted:
        from gazewise.core.version import __version__

        print(f"gazewise {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    # Importing the libraries makes many objects and no garbage. Not searching them saves a sixth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"gazewise: {error}")
