"""Arguments in, messages out. Commands import the library inside their bodies, so that --help is quick."""

import pkgutil
import sys
from importlib import import_module

import typer

from gazewise.cli import commands
from gazewise.core.errors import InputError

app = typer.Typer(
    help="Where drivers and pedestrians look, with no calibration and no labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback()(lambda: None)
for module in pkgutil.iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"gazewise: {error}")
