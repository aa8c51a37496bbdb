from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gazewise.cli.log_options import ColumnMap


def train(
    logs: Annotated[list[Path], Argument(metavar="LOG...", help="Logs with good gaze, one for each driver.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The model to write, as JSON.")],
    kind: Annotated[
        str, Option(metavar="NAME", help="mlp, mlp-velocity or grid, for --method thesis; hmm, for --method hmm.")
    ] = "mlp",
    reference: Annotated[
        list[Path] | None,
        Option(metavar="LOG", help="For hmm: the same drive from a better tracker. Give one for each log, in order."),
    ] = None,
    cabin: Annotated[str, Option(metavar="NAME|FILE", help="For hmm: the cabin of the drives.")] = "sedan",
    mirrored: Annotated[bool, Option("--mirrored", help="The camera's image was mirrored.")] = False,
    column_map: ColumnMap = None,
) -> None:
    """Train a model for the thesis's methods. The default method needs none."""
    from gazewise.core.errors import InputError
    from gazewise.files.output import refuse_overwriting
    from gazewise.pipeline.train import train_model

    references = reference or []
    refuse_overwriting([*logs, *references, *map(Path, filter(None, [cabin, column_map]))], [output])
    if output.suffix.lower() != ".json":  # `train -o *.csv` would otherwise write over the first log
        raise InputError(f"{output}: a model is JSON, so give it a name that ends in .json")
    model = train_model(logs, kind, references=references, cabin=cabin, mirrored=mirrored, column_map=column_map)
    model.save(output)
    print(f"Trained on {model.trained_on}.")
    print(f"Use it with: gazewise drive --method {'hmm' if kind == 'hmm' else 'thesis'} --model {output}")
