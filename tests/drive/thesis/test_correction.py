from dataclasses import replace

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

from gazewise.core.errors import InputError
from gazewise.drive.log import DriveLog
from gazewise.drive.methods import run_method
from gazewise.drive.thesis.clocks import pair_frames
from gazewise.drive.thesis.correction import train_correction
from gazewise.drive.vehicles import built_in_cabin
from gazewise.pipeline.simulate import simulate_drive

CABIN = built_in_cabin("sedan")
UNIX_S, WINDOWS_S = 1_577_836_800, 13_222_310_400  # both are the start of 2020


def pair(seed, rate_hz=20):
    return tuple(simulate_drive(4, rate_hz, seed, case=case).log for case in ("single_camera", "multi_camera"))


@pytest.fixture(scope="module")
def model():
    return train_correction([pair(1), pair(2)], CABIN)


def oracle(model):
    chain = CategoricalHMM(9, n_features=9)
    chain.startprob_, chain.transmat_, chain.emissionprob_ = model.start, model.transition, model.emission
    return chain


def test_frames_pair_across_epochs_and_strays_are_dropped():
    ours, theirs = np.array([-5, 0.02, 0.17, 0.24, 3]), np.array([0, 0.1, 0.2, 0.3])
    for first, second in ((UNIX_S, WINDOWS_S), (WINDOWS_S, UNIX_S), (0, 0)):
        rows, nearest = pair_frames(ours + first, theirs + second)
        assert (rows.tolist(), nearest.tolist()) == ([1, 2, 3], [0, 2, 2])
    with pytest.raises(InputError, match="share no frames"):
        pair_frames(ours, theirs + UNIX_S)


def test_the_matrices_are_normalised_counts():
    def log(names, start_s):
        gaze = np.array([CABIN.zones[CABIN.labels.index(name)].centre_deg for name in names])
        return DriveLog(start_s + np.arange(len(names)) / 10, gaze, gaze)

    hidden = ["road", "road", "road", "instruments"] * 100
    observed = ["road", "road", "instruments", "instruments"] * 100
    model = train_correction([(log(observed, UNIX_S), log(hidden, WINDOWS_S + 0.02))], CABIN)
    both = [CABIN.road, CABIN.labels.index("instruments")]
    np.testing.assert_allclose(model.start[both], [3 / 4, 1 / 4], atol=0.005)
    np.testing.assert_allclose(model.transition[both][:, both], [[2 / 3, 1 / 3], [1, 0]], atol=0.005)
    np.testing.assert_allclose(model.emission[both][:, both], [[2 / 3, 1 / 3], [0, 1]], atol=0.005)


@pytest.fixture(scope="module")
def patchy():
    log = simulate_drive(0.5, 20, 5, blinks_per_minute=0, dropouts_per_minute=0, view_deg=90).log
    log.quality[np.random.default_rng(0).random(len(log)) < 0.3] = 0.2
    return log


def test_the_correction_follows_section_3_4(model, patchy):
    clustered, improved = run_method("gbg", patchy, CABIN).zone, []
    for zone, quality in zip(clustered, patchy.quality, strict=True):
        if quality < 0.5:
            # One more step whose observation is a tenth symbol, equally likely from every state.
            chain = oracle(model)
            chain.n_features, chain.emissionprob_ = 10, np.column_stack([model.emission, np.ones(9)]) / 2
            zone = chain.predict(np.array([*improved, 9])[:, None])[-1]
        improved.append(zone)
    assert improved != clustered.tolist()
    assert run_method("hmm", patchy, CABIN, model=model).zone.tolist() == improved


def test_whole_decoding_matches_hmmlearn(model, patchy):
    clustered = run_method("gbg", patchy, CABIN).zone
    expected = np.where(patchy.quality < 0.5, oracle(model).predict(clustered[:, None]), clustered)
    np.testing.assert_array_equal(run_method("viterbi", patchy, CABIN, model=model).zone, expected)


def test_wrong_models_and_mixed_rates_are_refused(model, patchy):
    with pytest.raises(InputError, match="--kind hmm"):
        run_method("hmm", patchy, CABIN)
    with pytest.raises(InputError, match="head-to-gaze"):
        run_method("thesis", patchy, CABIN, model=model)
    with pytest.raises(InputError, match="cabin that it was trained with"):
        run_method("hmm", patchy, built_in_cabin("truck"), model=model)
    with pytest.raises(InputError, match="one frame rate"):
        train_correction([pair(1), pair(2, 10)], CABIN)
    log, reference = pair(1)
    with pytest.raises(InputError, match="pair 1: the log runs"):
        train_correction([(replace(log, time_s=log.time_s + UNIX_S), reference)], CABIN)
