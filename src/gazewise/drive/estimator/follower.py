"""The follower: a small recurrent network that gives each sample its zone, from the namer's mixture and the cues.

It corrects a sample's point, looks that up in the mixture, and pools the evidence over the samples of one look.
Live it has the past alone, and offline the future too. `training/twin.py` is the same network in PyTorch.
"""

from functools import cache

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.drive.cabin import MAX_ZONES
from gazewise.drive.estimator.clusters import CLUSTERS
from gazewise.drive.estimator.cues import CUES, FLAGS, OFFSET_SIZES_DEG, OFFSETS, TRAIL, new_trail, read_cues
from gazewise.drive.estimator.frames import Record
from gazewise.drive.estimator.namer import QUERY_SIZE, Mixture, Naming
from gazewise.drive.estimator.points import ORIGIN, POINT_SIZE
from gazewise.drive.estimator.weights import (
    CONTROLS,
    ECHO,
    FEATURES,
    FLOOR,
    FOLLOWER_LAYERS,
    TAILS,
    WIDTH,
    load_weights,
)

MOST_CUTS = 6
CLASSES = MAX_ZONES + 1
COMPONENTS = MOST_CUTS * (CLUSTERS + CLASSES)
SLIGHT = np.float32(2e-4)  # a component with a smaller share of a point is skipped
ONE, HALF = np.float32(1), np.float32(0.5)  # a Python float would make Numba's arithmetic double precision

# The control layer's outputs, in order.
_PULLS, _TRUST, _SAME, _WEIGHT, _SHARPNESS, _QUERY = np.cumsum([0, 4 * (OFFSETS - 1), POINT_SIZE, 1, 1, 1]).tolist()

NETWORK = np.dtype(
    [(name, [("matrix", "f4", shape), ("bias", "f4", shape[1])]) for name, shape in FOLLOWER_LAYERS.items()]
)
EMISSIONS = np.dtype(
    [
        ("origin", ORIGIN),
        ("classes", "i4"),  # zones, with `other`
        ("components", "i4"),
        ("warp", "f4", (3, 2)),  # from a point's (yaw, pitch, 1) to its direction in the cabin
        ("doubt", "f4"),  # the probability that the log holds no glances at all
        ("usually_has_gaze", "i4"),
        ("is_low", "f4", CLASSES),  # 1 for the zones that lowered lids can mean
        ("road", "f4", 4),
        ("scale", "f4", (OFFSETS, 4)),
        ("context", "f4", WIDTH),
        ("keys", "f4", (QUERY_SIZE, CLASSES)),
        ("mean", "f4", (POINT_SIZE, COMPONENTS)),
        ("precision", "f4", (POINT_SIZE, COMPONENTS)),
        ("weight", "f4", COMPONENTS),
        ("names", "f4", (COMPONENTS, CLASSES)),
    ]
)
# One sample on its way through the network.
STEP = np.dtype(
    [
        ("cues", CUES),
        ("sensed", "f4", WIDTH),
        ("past", "f4", ECHO),
        ("future", "f4", ECHO),
        ("keep_future", "f4", ECHO),
        ("same", "f4"),  # how likely this sample is of the same look as the last
        ("weight", "f4"),
        ("sharpness", "f4"),
    ]
)
# What the follower carries from one sample to the next.
CARRY = np.dtype([("trail", TRAIL), ("past", "f4", ECHO), ("pooled", "f4", CLASSES), ("pooled_weight", "f4")])
WORKSPACE = np.dtype(
    [
        ("network", NETWORK),
        ("features", "f4", FEATURES),
        ("echo", "f4", 4 * ECHO),
        ("known", "f4", WIDTH + 2 * ECHO),
        ("thought", "f4", WIDTH),
        ("controls", "f4", CONTROLS),
        ("closeness", "f4", COMPONENTS),
        ("evidence", "f4", CLASSES),
        ("step", STEP),
    ]
)


@cache
def _network() -> np.ndarray:
    network, weights = np.zeros(1, NETWORK), load_weights()
    for name in FOLLOWER_LAYERS:
        for part in ("matrix", "bias"):
            network[name][part] = weights[f"follower.{name}.{part}"]
    return network


def new_workspace() -> Record:
    workspace = np.zeros(1, WORKSPACE)
    workspace["network"] = _network()
    return workspace[0]


def new_carry() -> Record:
    carry = np.zeros(1, CARRY)[0]
    carry["trail"] = new_trail()
    return carry


def to_emissions(origin: Record, naming: Naming, mixture: Mixture) -> Record:
    """The components of all cuts make one mixture."""
    emissions = np.zeros(1, EMISSIONS)[0]
    count, classes = mixture.weight.size, mixture.names.shape[2]
    emissions["origin"], emissions["classes"], emissions["components"] = origin, classes, count
    emissions["road"], emissions["context"] = naming.road.mean(axis=0), mixture.context.mean(axis=0)
    emissions["scale"] = naming.scale.mean(axis=0) / OFFSET_SIZES_DEG[:, None]
    emissions["keys"][:, :classes] = mixture.keys.mean(axis=0).T / 4
    emissions["mean"][:, :count] = mixture.mean.reshape(count, -1).T
    emissions["precision"][:, :count] = mixture.precision.reshape(count, -1).T / TAILS
    emissions["weight"][:count] = mixture.weight.ravel()
    emissions["names"][:count, :classes] = mixture.names.reshape(count, -1)
    return emissions


@inlined
def follow_sample(sample: Record, emissions: Record, carry: Record, work: Record, belief: np.ndarray) -> None:
    """Live: this sample's probabilities, from it and those before."""
    step = work.step
    _sense(sample, emissions, carry, work, step, False)
    for unit in range(ECHO):
        step.future[unit] = 0
    _weigh(emissions, work, step, work.evidence)
    carry.pooled_weight = step.same * carry.pooled_weight + step.weight
    for zone in range(len(belief)):
        carry.pooled[zone] = belief[zone] = step.same * carry.pooled[zone] + work.evidence[zone]
    _to_probabilities(belief, step.sharpness / carry.pooled_weight, emissions.doubt)


def follow_samples(samples: np.ndarray, emissions: Record) -> np.ndarray:
    """Offline: each sample's probabilities, from all of them."""
    beliefs, evidence = np.empty((2, len(samples), emissions["classes"]), np.float32)
    steps, pooled_weights = np.empty(len(samples), STEP), np.empty(len(samples), np.float32)
    _follow_samples(samples, emissions, new_carry(), new_workspace(), steps, evidence, pooled_weights, beliefs)
    return beliefs


@compiled
def _follow_samples(
    samples: np.ndarray, emissions: Record, carry: Record, work: Record, steps: np.ndarray, evidence: np.ndarray,
    pooled_weights: np.ndarray, beliefs: np.ndarray,
) -> None:  # fmt: skip
    count, classes = beliefs.shape
    for now in range(count):
        _sense(samples[now], emissions, carry, work, steps[now], True)
    for now in range(count - 1, -1, -1):
        step, later = steps[now], min(now + 1, count - 1)
        more = np.float32(later > now)
        for unit in range(ECHO):
            step.future[unit] += more * step.keep_future[unit] * steps[later].future[unit]
        _weigh(emissions, work, step, evidence[now])
        same = more * steps[later].same
        pooled_weights[now] = step.weight + (same * pooled_weights[later] if more else 0)
        for zone in range(classes):
            beliefs[now, zone] = evidence[now, zone] + (same * beliefs[later, zone] if more else 0)
    for now in range(count):
        step = steps[now]
        for zone in range(classes):
            beliefs[now, zone] += step.same * carry.pooled[zone]
            carry.pooled[zone] = step.same * carry.pooled[zone] + evidence[now, zone]
        sharpness = step.sharpness / (pooled_weights[now] + step.same * carry.pooled_weight)
        _to_probabilities(beliefs[now], sharpness, emissions.doubt)
        carry.pooled_weight = step.same * carry.pooled_weight + step.weight


@compiled
def _sense(sample: Record, emissions: Record, carry: Record, work: Record, step: Record, hindsight: bool) -> None:
    """Read the cues and update the memory of the past. `step.future` gets this sample's part of the future."""
    read_cues(sample, emissions.origin, carry.trail, step.cues)
    features, offsets = work.features, step.cues.offsets_deg
    for offset in range(OFFSETS):
        for axis in range(4):
            angle = offsets[offset, axis] - (emissions.road[axis] if offset == 0 else np.float32(0))
            features[4 * offset + axis] = angle * emissions.scale[offset, axis]
        length = features[4 * offset] ** 2 + features[4 * offset + 1] ** 2
        features[4 * OFFSETS + offset] = length / (ONE + length)
    for number in range(4 * OFFSETS):
        features[number] = _squash(features[number])
    for flag in range(FLAGS):
        features[5 * OFFSETS + flag] = step.cues.flags[flag]
    features[FEATURES - 1] = hindsight

    _dense(features, work.network.sense, step.sensed)
    for unit in range(WIDTH):
        step.sensed[unit] = max(step.sensed[unit] + emissions.context[unit], np.float32(0))
    _dense(step.sensed, work.network.echo, work.echo)
    for unit in range(2 * ECHO):
        work.echo[unit] = _gate(work.echo[unit])
        work.echo[2 * ECHO + unit] *= ONE - work.echo[unit]
    for unit in range(ECHO):
        carry.past[unit] = step.past[unit] = work.echo[unit] * carry.past[unit] + work.echo[2 * ECHO + unit]
        step.keep_future[unit], step.future[unit] = work.echo[ECHO + unit], work.echo[3 * ECHO + unit]


@compiled
def _weigh(emissions: Record, work: Record, step: Record, evidence: np.ndarray) -> None:
    """The sample's weighted log evidence for each zone."""
    for unit in range(WIDTH):
        work.known[unit] = step.sensed[unit]
    for unit in range(ECHO):
        work.known[WIDTH + unit], work.known[WIDTH + ECHO + unit] = step.past[unit], step.future[unit]
    _dense(work.known, work.network.think, work.thought)
    for unit in range(WIDTH):
        work.thought[unit] = max(work.thought[unit], np.float32(0))
    controls = work.controls
    _dense(work.thought, work.network.control, controls)
    for control in range(_TRUST, _QUERY):
        controls[control] = _gate(controls[control])
    step.same, step.weight, step.sharpness = controls[_SAME], controls[_WEIGHT] ** 2 + 1e-3, 3 * controls[_SHARPNESS]

    _look_up(emissions, work, step.cues, evidence)
    for zone in range(emissions.classes):
        bias = np.log(evidence[zone] + np.float32(FLOOR))
        for unit in range(QUERY_SIZE):
            bias += controls[_QUERY + unit] * emissions.keys[unit, zone]
        evidence[zone] = step.weight * bias


@inlined
def _look_up(emissions: Record, work: Record, cues: Record, names: np.ndarray) -> None:
    """The mixture's probability of each zone at the corrected point."""
    closeness, count, controls = work.closeness, emissions.components, work.controls
    for component in range(count):
        closeness[component] = 1
    for axis in range(POINT_SIZE):
        value = cues.flags[0]
        if axis < 4:
            value = cues.offsets_deg[0, axis]
            for offset in range(1, OFFSETS):
                value += controls[_PULLS + 4 * (offset - 1) + axis] * cues.offsets_deg[offset, axis] * HALF * HALF
        trust = controls[_TRUST + axis]
        for component in range(count):
            apart = value - emissions.mean[axis, component]
            closeness[component] += trust * emissions.precision[axis, component] * apart * apart
    for component in range(count):
        kernel = max(ONE / closeness[component], np.float32(1e-3))  # clear of slow subnormals
        kernel *= kernel
        kernel *= kernel
        closeness[component] = emissions.weight[component] * kernel * kernel
    total = np.float32(0)
    for component in range(count):
        total += closeness[component]
    for zone in range(emissions.classes):
        names[zone] = 0
    for component in range(count):
        if closeness[component] > SLIGHT * total:
            share = closeness[component] / total
            for zone in range(emissions.classes):
                names[zone] += share * emissions.names[component, zone]


@inlined
def _dense(inputs: np.ndarray, layer: Record, outputs: np.ndarray) -> None:
    matrix = layer.matrix
    for column in range(len(outputs)):
        outputs[column] = layer.bias[column]
    for row in range(0, len(inputs), 4):  # four at a time, to load and store the outputs less often
        a, b, c, d = inputs[row], inputs[row + 1], inputs[row + 2], inputs[row + 3]
        for column in range(len(outputs)):
            outputs[column] += (a * matrix[row, column] + b * matrix[row + 1, column]) + (
                c * matrix[row + 2, column] + d * matrix[row + 3, column]
            )


@inlined
def _squash(value: np.float32) -> np.float32:
    return value / np.sqrt(ONE + value * value)


@inlined
def _gate(value: np.float32) -> np.float32:
    return HALF + HALF * _squash(value)


@inlined
def _to_probabilities(logits: np.ndarray, sharpness: np.float32, doubt: np.float32) -> None:
    """In place: a softmax, with a share of doubt spread evenly."""
    highest, total = logits[0], np.float32(0)
    for zone in range(len(logits)):
        highest = max(highest, logits[zone])
    for zone in range(len(logits)):
        logits[zone] = np.exp(max(sharpness * (logits[zone] - highest), np.float32(-30)))
        total += logits[zone]
    for zone in range(len(logits)):
        logits[zone] = logits[zone] * ((ONE - doubt) / total) + doubt / np.float32(len(logits))
