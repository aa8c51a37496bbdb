"""Several methods on the same labelled logs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.core.progress import Progress, silent
from gazewise.core.views import Viewable, counted
from gazewise.drive.cabin import UNKNOWN, Cabin
from gazewise.drive.methods import METHODS, check_method
from gazewise.drive.stored.models import read_model
from gazewise.drive.thesis.clocks import epoch_s
from gazewise.drive.thesis.models import Correction, TrainedModel
from gazewise.files.exports import write_table
from gazewise.files.output import claimed, refuse_overwriting
from gazewise.files.tables import Source, is_path, reading
from gazewise.formats.column_maps import MapSource
from gazewise.formats.labels import Names, read_labels
from gazewise.formats.logs import read_log
from gazewise.formats.recordings import stem_of
from gazewise.glances.agreement import Agreement
from gazewise.glances.roles import roles_of
from gazewise.pipeline.drive import analyze_log
from gazewise.pipeline.options import DriveOptions
from gazewise.pipeline.score import own_labels, score_zones
from gazewise.pipeline.sources import PathLike, files_among, recording_of
from gazewise.pipeline.study_logs import find_logs

USUAL_METHODS = ("adaptive", "thesis", "gbg", "centred", "fixed")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Viewable):
    """What `compare_methods` found.

    Attributes:
        logs: A row for each method and log, with the figures of `score_zones`.
        confusions: For each method, the counts of frames by coded and estimated zone, and the zones' names.
        refusals: Why a method has no row for a log.
        inputs: The files that were read, which `save` will not overwrite.

    Examples:
        >>> drive = gazewise.simulate_drive(minutes=1)
        >>> labels = {"time_s": drive.log.time_s, "zone": drive.labels}
        >>> comparison = gazewise.compare_methods([drive.log], [labels], ["centred", "fixed"])
        >>> comparison
        <Comparison: 2 methods on 1 log>
        >>> comparison.save("comparison")
    """

    logs: pl.DataFrame
    confusions: dict[str, tuple[np.ndarray, tuple[str, ...]]]
    refusals: tuple[str, ...]
    inputs: tuple[Path, ...] = ()

    @property
    def table(self) -> pl.DataFrame:
        """A row for each method, of means over the logs that it ran on."""
        return self.logs.group_by("method", maintain_order=True).agg(
            pl.len().alias("logs"),
            pl.mean("accuracy_pct"),
            pl.min("accuracy_pct").alias("worst_pct"),
            pl.mean("mean_recall_pct", "kappa", "on_off_road_pct"),
            (pl.col("estimated_glances") / pl.col("coded_glances")).mean().alias("glance_ratio"),
        )

    def _headline(self) -> str:
        return f"{counted(len(self.confusions), 'method')} on {counted(self.logs['log'].n_unique(), 'log')}"

    def _details(self) -> list[str | pl.DataFrame]:
        return [self.table, *self.refusals]

    def save(self, folder: PathLike) -> None:
        """Write the figures by method and by log, and each method's confusion matrix as a table and a picture.

        Args:
            folder: Where to write. An earlier comparison there is replaced.
        """
        from gazewise.report.figures import confusion_figure, save_figure

        folder = Path(folder)
        table, logs = folder / "comparison.csv", folder / "comparison_logs.csv"
        matrices = [folder / f"confusion_{method}.{suffix}" for method in METHODS for suffix in ("csv", "png")]
        refuse_overwriting(self.inputs, [table, logs, *matrices])
        # A failed write leaves the last comparison.
        with claimed(folder), TemporaryDirectory(prefix=".partial-", dir=folder) as name:
            scratch = Path(name)
            for method, (counts, names) in self.confusions.items():
                cells = pl.DataFrame(counts, schema=list(names), orient="row")
                cells.insert_column(0, pl.Series("coded \\ estimated", names))
                write_table(cells, scratch / f"confusion_{method}.csv")
                save_figure(confusion_figure(counts, names, method), scratch / f"confusion_{method}.png")
            write_table(self.logs, scratch / logs.name)
            write_table(self.table, scratch / table.name)
            for path in (*matrices, logs, table):
                if (scratch / path.name).exists():
                    (scratch / path.name).replace(path)
                else:
                    path.unlink(missing_ok=True)  # so that the folder never mixes two comparisons


def compare_methods(
    logs: Sequence[Source],
    labels: Sequence[Source] | None = None,
    methods: Sequence[str] | None = None,
    *,
    cabin: PathLike | Cabin = "sedan",
    live: bool = False,
    models: Sequence[PathLike | TrainedModel] = (),
    mirrored: bool = False,
    column_map: "MapSource | None" = None,
    names: "Names | None" = None,
    progress: Progress = silent,
) -> Comparison:
    """Score several methods on the same labelled logs. A method that refuses a log is noted, and the rest go on.

    Args:
        logs: Logs in any form that `read_log` takes, or folders of them.
        labels: The labels of each log, in order. By default they are `NAME.truth.csv` beside it.
        methods: The methods' names, or `["all"]`. By default adaptive, thesis, gbg, centred and fixed.
        cabin: A built-in cabin's name, a TOML file or a `Cabin`.
        live: Answer each frame from the past alone.
        models: Trained models. Each goes to the methods that take its kind.
        mirrored: Whether the camera's image was mirrored.
        column_map: Another tracker's columns, as a TOML file or a dict.
        names: Renames labels, as in `read_labels`.
        progress: Called after each log.

    Returns:
        The figures of each method, with its confusion matrix.

    Examples:
        >>> drive = gazewise.simulate_drive(minutes=1)
        >>> labels = {"time_s": drive.log.time_s, "zone": drive.labels}
        >>> comparison = gazewise.compare_methods([drive.log], [labels], ["centred", "fixed"])
        >>> comparison.table["method"].to_list()
        ['centred', 'fixed']
    """
    logs = _logs_among(logs, column_map)
    labels = _labels_of(logs, labels)
    shared = DriveOptions.load(cabin, live=live, mirrored=mirrored, column_map=column_map)
    chosen = _choose(methods, live, [read_model(model) for model in models])
    roles, rows, refusals = roles_of(shared.cabin), [], []
    confusions: dict[str, tuple[np.ndarray, tuple[str, ...]]] = {}
    for number, (source, coding) in enumerate(zip(logs, labels, strict=True)):
        name = str(source) if is_path(source) else f"log {number + 1}"
        log, coded = read_log(source, column_map), read_labels(coding, zones=shared.cabin.labels, names=names)
        with reading(coding):
            coded = own_labels(coding, coded, recording_of(source))
        offset_s = epoch_s(log.time_s) - epoch_s(coded["start_s"].to_numpy())
        for method, model in chosen.items():
            try:
                result = analyze_log(log, replace(shared, method=method, model=model))
            except InputError as error:
                refusals.append(f"{name}: {method}: {error}")
                continue
            with reading(coding):
                agreement = score_zones(result, coded, offset_s=offset_s)
                counts, zones = confusions.get(method, (0, agreement.labels))
                if zones != agreement.labels:
                    raise InputError("some labels name zones and some say on or off the road; compare those apart")
            confusions[method] = counts + agreement.confusion, zones
            rows.append({"method": method, "log": name, **agreement.summary(), **_on_or_off(agreement, roles)})
        progress("Comparing", number + 1, len(logs))
    if not rows:
        raise InputError(refusals[0])
    inputs = files_among(*logs, *labels, *models, names)
    table = pl.DataFrame(rows, infer_schema_length=None, schema_overrides={"kappa": pl.Float64})
    return Comparison(table, confusions, tuple(refusals), inputs + shared.inputs)


def _logs_among(sources: Sequence[Source], column_map: "MapSource | None") -> list[Source]:
    """Folders give their logs. Labels are passed over, since a shell's *.csv takes them in."""
    logs: list[Source] = []
    source: Source
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        if is_path(source) and Path(source).is_dir():
            logs += find_logs([Path(source)], Path(source), (), column_map)
        elif not (is_path(source) and ".truth." in Path(source).name):
            logs.append(source)
    if not logs:
        raise InputError("no logs were given, only labels or nothing")
    return logs


def _labels_of(logs: Sequence[Source], labels: Sequence[Source] | None) -> Sequence[Source]:
    if labels is not None:
        labels = labels if isinstance(labels, list | tuple) else [labels]
        if len(labels) != len(logs):
            raise InputError(
                f"there are {len(logs)} log(s) and {len(labels)} of labels; give labels for each, in order"
            )
        return labels
    if not all(map(is_path, logs)):
        raise InputError("logs that are not files need their labels given")
    beside = [Path(log).with_name(f"{stem_of(Path(log))}.truth.csv") for log in logs]
    for log, path in zip(logs, beside, strict=True):
        if Path(log).exists() and not path.exists():
            raise InputError(f"{log} has no labels at {path}; put them there, or name each log's labels")
    return beside


def _choose(methods: Sequence[str] | None, live: bool, models: list[TrainedModel]) -> dict[str, TrainedModel | None]:
    """The methods to run, each with its model. Where the user did not name them, those that cannot run are left out."""
    given: dict[str, TrainedModel] = {}
    for model in models:
        takers = ("hmm", "viterbi") if isinstance(model, Correction) else ("thesis",)
        if takers[0] in given:
            raise InputError(f"two of the models are for method '{takers[0]}'; compare them in two runs")
        given |= dict.fromkeys(takers, model)
    if not methods or list(methods) == ["all"]:
        offered = METHODS if methods else [*USUAL_METHODS, *given]
        able = [name for name in offered if name in given or name not in ("hmm", "viterbi")]
        methods = [name for name in able if METHODS[name].live or not live]
    for name in methods:
        check_method(name, live=live)
    return {name: given.get(name) for name in methods}


def _on_or_off(agreement: Agreement, roles: dict[str, str]) -> dict[str, float]:
    """The mean of the recalls of on and off the road: the one figure that a method with no zones can be held to."""
    on = np.array([roles.get(name) == "road" for name in agreement.labels])
    off = ~on & (np.array(agreement.labels) != UNKNOWN)
    sides = [(agreement.confusion[side], side) for side in (on, off)]
    return {"on_off_road_pct": 100 * np.mean([rows[:, side].sum() / rows.sum() for rows, side in sides if rows.any()])}
