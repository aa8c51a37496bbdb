"""The default method. Walkers teach the network; then it shows where they looked aside, and they teach it again."""

from itertools import count

import numpy as np

from gazewise.core.errors import InputError
from gazewise.core.progress import Progress
from gazewise.scene.behaviour import prior_around
from gazewise.scene.coverage import ENOUGH_WALKERS, count_people
from gazewise.scene.directions import mean_deg, normalised
from gazewise.scene.heads import Heads
from gazewise.scene.model import Directions, Lesson, Weights, check_weights, walking_gap_deg
from gazewise.scene.network.evidence import doubt_heads, follow_heads
from gazewise.scene.network.net import HeadNet
from gazewise.scene.network.teachers import consult_teachers
from gazewise.scene.network.training import BATCH, Trainer

MIRRORS = USES_POSE = True
MOST_PASSES, MOST_STUDY_CROPS = 100, 3_000_000  # over the scene's crops, and crops studied in all
ROUNDS = 6
HEADING_ROUNDS = 2  # these learn from headings alone: a younger network's view of head turns misleads
HELD_OUT_ROUNDS, HELD_OUT_EVERY = 4, 8  # one walker in eight tests these rounds, and then joins in
ANCHORING = 0.5  # in the answer, part of a person's offset is kept: some people do look aside all the way
FEW_WALKERS = 12  # a scene with this many has met about half of the looks that strangers have
TRUSTS = np.linspace(0.1, 1, 19)


def learn(heads: Heads, progress: Progress, seed: int) -> tuple[Weights, list[Lesson]]:
    rng = np.random.default_rng(seed)
    steps = max(2, round(_study_crops(len(heads)) / BATCH / ROUNDS))
    teaching = consult_teachers(heads)
    if not teaching.weight.any():
        raise InputError("nobody walks, and the poses are too few or unsteady to learn from; give longer footage")
    pupils, teaching = heads.select(teaching.weight > 0), teaching.select(teaching.weight > 0)
    weights = teaching.weight * pupils.span_s
    is_held_out = np.isin(pupils.track, _hold_out(pupils.track, weights, rng))
    people = count_people(pupils)
    # Muon learns more from each crop, but from few people it learns the individuals, and then misreads strangers.
    trainer, done = Trainer(pupils.crops, ROUNDS * steps, rng, use_muon=people >= ENOUGH_WALKERS), count(1)

    direction_deg, lessons, trust = teaching.direction_deg, [], 1.0
    for number in range(1, ROUNDS + 1):
        is_unseen = is_held_out & (number <= HELD_OUT_ROUNDS)
        targets = prior_around(direction_deg)
        trainer.train(targets, weights * ~is_unseen, steps, lambda: progress("Learning", next(done), ROUNDS * steps))
        likelihoods = trainer.net.read(pupils.crops, mirror=False)
        gaps_deg = (walking_gap_deg(pupils, mean_deg(likelihoods), among) for among in (~is_unseen, is_unseen))
        lessons.append(Lesson(number * steps * BATCH, *gaps_deg))
        if is_unseen.any():
            trust = _fit_trust(likelihoods[is_unseen], targets[is_unseen], weights[is_unseen])
        if HEADING_ROUNDS <= number < ROUNDS:
            # Fully anchored, a person's targets stay centred on the teachers', so mistakes cannot feed on themselves.
            direction_deg = follow_heads(pupils, likelihoods, teaching, anchoring=1.0)
    return trainer.net.export() | {"trust": np.array(trust * people / (people + FEW_WALKERS))}, lessons


def infer(weights: Weights, heads: Heads, progress: Progress) -> Directions:
    net = HeadNet()
    check_weights(weights, {name: array.shape for name, array in net.export().items()} | {"trust": ()})
    likelihoods = net.restore(weights).read(heads.crops, progress)
    direction_deg = follow_heads(heads, likelihoods, consult_teachers(heads), ANCHORING)
    spread_deg = doubt_heads(heads, likelihoods, float(weights["trust"]), direction_deg)
    return Directions(direction_deg, spread_deg, mean_deg(likelihoods))


def _study_crops(crops: int) -> float:
    """More footage earns more study, though not in proportion: 430,000 for 50,000 crops, a million for 500,000."""
    return min(160_000 + 1200 * np.sqrt(crops), MOST_PASSES * crops, MOST_STUDY_CROPS)


def _hold_out(track: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Tracks of every length, but never the longest: a small scene cannot spare it."""
    ids, person = np.unique(track, return_inverse=True)
    return ids[np.argsort(-np.bincount(person, weights))][rng.integers(1, 3) :: HELD_OUT_EVERY]


def _fit_trust(likelihoods: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """The power of the likelihoods that best predicts people whom the network has not seen."""
    floored = likelihoods + 1e-9
    return max(TRUSTS, key=lambda trust: weights @ (targets * np.log(normalised(floored**trust))).sum(1))
