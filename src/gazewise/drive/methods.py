"""Every way of getting from a log to zones, by name. A method's module is imported when it is run."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from gazewise.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from gazewise.drive.cabin import Cabin
    from gazewise.drive.estimate import Estimate
    from gazewise.drive.estimator.calibration import Calibration
    from gazewise.drive.estimator.known import Lesson
    from gazewise.drive.log import DriveLog
    from gazewise.drive.thesis.models import TrainedModel

DEFAULT_METHOD = "adaptive"


@dataclass(frozen=True)
class Method:
    """Functions are named as module:function within gazewise.drive, and take a log and a cabin."""

    summary: str
    whole: str  # may look at the whole drive
    live: str | None = None  # answers each frame from the past alone
    takes: tuple[str, ...] = ()  # which of run_method's `start`, `model`, `known` and `lessons` it uses


METHODS = {
    "adaptive": Method(
        "calibrates itself; the default",
        "estimator.offline:estimate_zones",
        "estimator.live:replay",
        ("start", "known", "lessons"),
    ),
    "fixed": Method("the cabin's zones on the raw angles", "baselines:fixed", "baselines:fixed"),
    "centred": Method("those zones around the commonest direction", "baselines:centred"),
    "openpilot": Method("on or off the road, from head pose", "baselines:openpilot", "baselines:openpilot"),
    "thesis": Method("the thesis's final algorithm", "thesis.final:whole", "thesis.final:in_batches", ("model",)),
    "gbg": Method("its clustering alone", "thesis.final:gbg_whole", "thesis.final:gbg_in_batches"),
    "hmm": Method("gbg with the thesis's correction", "thesis.correction:predict_poor_frames", None, ("model",)),
    "viterbi": Method("gbg with that chain decoded whole", "thesis.correction:decode_poor_frames", None, ("model",)),
    "em": Method("a Gaussian mixture started on the zones", "thesis.clusterers:em"),
    "kmeans": Method("k-means", "thesis.clusterers:kmeans"),
    "fuzzy": Method("fuzzy c-means", "thesis.clusterers:fuzzy"),
    "dbscan": Method("clusters by density", "thesis.clusterers:dbscan"),
    "cdbscan": Method("clusters by density, kept apart at the zones' centres", "thesis.clusterers:cdbscan"),
}


def check_method(
    name: str, *, live: bool = False, start: object = None, model: object = None, known: object = None
) -> Method:
    """The method of that name, if it can run with these options. Cheap, so call it before reading any log."""
    if name not in METHODS:
        raise InputError(f"there is no method '{name}'; choose from {', '.join(METHODS)}")
    method = METHODS[name]
    if live and not method.live:
        able = ", ".join(other for other in METHODS if METHODS[other].live)
        raise InputError(f"method '{name}' needs the whole drive and cannot run live; these can: {able}")
    given = ("start", start, "saved calibration"), ("model", model, "trained model"), ("known", known, "known looks")
    for option, value, words in given:
        if value is not None and option not in method.takes:
            able = ", ".join(other for other in METHODS if option in METHODS[other].takes)
            raise InputError(f"method '{name}' takes no {words}; leave it out, or choose from: {able}")
    return method


def run_method(
    name: str,
    log: "DriveLog",
    cabin: "Cabin",
    *,
    live: bool = False,
    start: "Calibration | None" = None,
    model: "TrainedModel | None" = None,
    known: "np.ndarray | None" = None,
    lessons: "Sequence[Lesson]" = (),
) -> "Estimate":
    """The zone of every frame. `start` is a saved calibration, and `model` comes from `gazewise train`.

    `known` has a zone number for each frame, or -1 where it is not known. Those frames get that zone, whether or not
    the method can learn from them. `lessons` come from the known looks of other drives, and serve offline alone.
    """
    method = check_method(name, live=live, start=start, model=model)
    module, function = (method.live if live and method.live else method.whole).split(":")
    looks = None if known is None else known.copy()
    if looks is not None:
        looks[looks == cabin.unknown] = -1  # time that the user gave up on teaches nothing
    options = {"start": start, "model": model, "known": looks} | ({"lessons": lessons} if lessons and not live else {})
    run = getattr(import_module(f"gazewise.drive.{module}"), function)
    estimate = run(log, cabin, **{option: options[option] for option in method.takes if option in options})
    return estimate if known is None else estimate.told(known)
