"""What ten of the review page's questions are worth, beside ten random glances, when the labels answer them.

    python benchmarks/review_questions.py [FOLDER ...] [--cabin sedan] [--answers 10]

A folder holds logs, each with its NAME.truth.csv. With none, drives are simulated. An answer gives the whole moment the
zone that most of its labelled frames have, as one key would. A moment with no label is skipped, and still counts as a
question. Labels may call the road, windshield and windows `outside`, and are then compared as such.

An error is a labelled frame with another zone. `left` is the share of a drive's errors that remain, averaged over the
drives that had any, and `pooled` is that share of all drives' errors. `unasked` counts only frames that no answer
covered, and so shows what the rest of the drive learned.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import gazewise
from gazewise.pipeline.labelled import zones_at_frames
from gazewise.review.questions import Span, choose_questions

RANDOM_SEEDS = 3
SIMULATED = [(case, seed) for case in ("webcam", "sunglasses", "natural", "phone") for seed in (201, 202, 203)]
OUTSIDE = "outside"


def labelled_drives(folder, cabin):
    """Each log, and the number of its frames' zones: -1 for no label, and one beyond the cabin's for `outside`."""
    numbers = {zone: number for number, zone in enumerate((*cabin.labels, OUTSIDE))} | {"unknown": -1}
    for labels in sorted(folder.glob("*.truth.csv")):
        log = gazewise.read_log(labels.with_name(labels.name.replace(".truth", "")))
        yield log, zones_at_frames(gazewise.read_labels(labels, zones=numbers), log.time_s, 0, numbers)


def simulated_drives(cabin):
    for case, seed in SIMULATED:
        drive = gazewise.simulate_drive(5, 30, seed, cabin, case)
        yield drive.log, np.where(drive.moving, -1, drive.zone)


def as_labelled(zone, truth, cabin):
    """The zones in the labels' own terms."""
    outside = len(cabin.labels)
    is_outside = np.isin(zone, [number for number, each in enumerate(cabin.zones) if each.is_outside])
    return np.where(is_outside & (truth == outside).any(), outside, zone)


def by_the_page(result, asked, skipped):
    return next((Span(each.start_s, each.end_s) for each in choose_questions(result, skipped, 1)), None)


def at_random(seed):
    rng = np.random.default_rng(seed)

    def choose(result, asked, skipped):
        spans = [Span(*row) for row in result.glances.select("start_s", "end_s").rows()]
        fresh = [span for span in spans if not any(span[0] < end and start < span[1] for start, end in asked)]
        return fresh[rng.integers(len(fresh))] if fresh else None

    return choose


def reviewed(log, truth, cabin, choose, answers):
    """Errors before and after, in the whole drive and then where no answer fell; and the seconds shown."""
    first = result = gazewise.analyze_drive(log, cabin)
    asked, skipped, looks, is_answered = [], [], [], np.zeros(len(log), bool)
    while len(asked) < answers and (span := choose(result, asked, skipped)):
        asked.append(span)
        frames = (log.time_s >= span.start_s) & (log.time_s < span.end_s)
        if not (frames & (truth >= 0)).any():
            skipped.append(span)
            continue
        zone = np.bincount(truth[frames & (truth >= 0)]).argmax()
        if zone == len(cabin.labels):  # confirmed if it was given a zone outside, and otherwise the road
            said = np.bincount(result.estimate.zone[frames]).argmax(keepdims=True)
            zone = said[0] if as_labelled(said, truth, cabin)[0] == zone else cabin.road
        looks.append((cabin.labels[zone], *span))
        is_answered |= frames
        result = gazewise.analyze_drive(
            log, cabin, known=pl.DataFrame(looks, ["zone", "start_s", "end_s"], orient="row")
        )
    wrong = [(truth >= 0) & (as_labelled(each.estimate.zone, truth, cabin) != truth) for each in (first, result)]
    shown_s = sum(span.end_s - span.start_s for span in asked)
    return *(each.sum() for each in wrong), *((each & ~is_answered).sum() for each in wrong), shown_s


def report(name, drives, cabin, answers):
    labelled = sum((truth >= 0).sum() for _, truth in drives)
    ways = {"the page": [by_the_page], "random glances": [at_random(seed) for seed in range(RANDOM_SEEDS)]}
    for way, choosers in ways.items():
        rows = [reviewed(log, truth, cabin, choose, answers) for choose in choosers for log, truth in drives]
        before, after, unasked_before, unasked_after, shown_s = np.array(rows).T
        before_pct, after_pct = (100 * errors.sum() / len(choosers) / labelled for errors in (before, after))
        print(
            f"{name:10} {len(drives):3} drives, {way:14}: errors {before_pct:5.2f}% to {after_pct:5.2f}%; "
            f"left {np.mean(after[before > 0] / before[before > 0]):4.0%}, pooled {after.sum() / before.sum():4.0%}, "
            f"unasked {unasked_after.sum() / max(unasked_before.sum(), 1):4.0%}; {shown_s.mean():3.0f} s shown",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--cabin", default="sedan")
    parser.add_argument("--answers", type=int, default=10)
    arguments = parser.parse_args()
    cabin = gazewise.read_cabin(arguments.cabin)
    for folder in arguments.folders:
        if not (drives := list(labelled_drives(folder, cabin))):
            parser.error(f"{folder} holds no NAME.truth.csv")
        report(folder.name, drives, cabin, arguments.answers)
    if not arguments.folders:
        report("simulated", list(simulated_drives(cabin)), cabin, arguments.answers)


if __name__ == "__main__":
    main()
