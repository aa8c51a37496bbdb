"""The quick code against a plain, slow transcription of the thesis's equations."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm, qmc

from gazewise.drive.methods import run_method
from gazewise.drive.thesis.frames import Frames
from gazewise.drive.thesis.gate import gate
from gazewise.drive.thesis.gravity import start_clusters
from gazewise.drive.thesis.models import Perceptron
from gazewise.drive.thesis.quadrature import Quadrature
from gazewise.drive.thesis.training import train_grid
from gazewise.drive.vehicles import built_in_cabin
from gazewise.pipeline.simulate import simulate_drive

CABIN = built_in_cabin("sedan")
CONE = np.degrees(0.1) ** 2 * np.eye(2)
START = np.array([zone.centre_deg for zone in CABIN.zones])
SIGMAS = [np.diag((np.ptp(zone.outline_deg, axis=0) / 4) ** 2) + CONE for zone in CABIN.zones]
THESIS_COVARIANCE = np.array([[0.0192, -0.0058], [-0.0058, 0.0202]]) * np.degrees(1) ** 2
MODEL = Perceptron((np.array([[1.8, 0], [0, 2], [0, 0]]),), THESIS_COVARIANCE, "nothing: gaze is twice the head pose")
NORMAL = norm.ppf(qmc.Sobol(2, seed=0).random(1024))


def equation_2_21(x, mus):
    densities = np.stack([multivariate_normal(mu, s).pdf(x) for mu, s in zip(mus, SIGMAS, strict=True)], -1)
    return densities / densities.sum(axis=-1, keepdims=True)


def equation_4_4(means, sigmas, mus):
    samples = [mean + NORMAL @ np.linalg.cholesky(sigma).T for mean, sigma in zip(means, sigmas, strict=True)]
    return equation_2_21(np.array(samples), mus).mean(axis=1)


def gravity(x, quality, mus, predict):
    for _ in range(40):
        p = predict(mus)
        v = np.zeros_like(mus)
        for k in range(len(mus)):
            for m in range(len(x)):
                z = np.argmax(p[m]) == k  # 2.22
                v[k] += (x[m] - mus[k]) * z * p[m, k] * quality[m] / len(x)  # 2.23
        mus = mus + v  # 2.24
        if all(np.linalg.norm(each) < 0.1 for each in v):
            break
    return mus


def figure_4_2(gaze, quality, mu_1, sigma_1):
    if quality > 0.8:
        return gaze, CONE
    if quality < 0.5:
        return mu_1, sigma_1
    inverse = np.linalg.inv(sigma_1 + CONE)
    return sigma_1 @ inverse @ gaze + CONE @ inverse @ mu_1, sigma_1 @ inverse @ CONE  # 4.2 and 4.1


def whole_log(minutes, rate_hz, seed):
    return simulate_drive(minutes, rate_hz, seed, blinks_per_minute=0, dropouts_per_minute=0, view_deg=70).log


def centres(estimate):
    return np.array(list(estimate.details["cluster_centres_deg"].values()))


@pytest.mark.parametrize("seed", range(3))
def test_gbg(seed):
    log = whole_log(1, 5, seed)
    mus = gravity(log.gaze_deg, log.quality, START, lambda mus: equation_2_21(log.gaze_deg, mus))
    estimate = run_method("gbg", log, CABIN)
    assert np.abs(mus - START).max() > 1
    np.testing.assert_allclose(centres(estimate), mus, atol=0.006)
    np.testing.assert_allclose(estimate.probabilities[:, :-1], equation_2_21(log.gaze_deg, mus), atol=1e-9)


def test_batches_of_a_minute_with_a_memory_of_twelve():
    log = whole_log(16, 0.5, 0)
    log.gaze_deg[:60] += (9, 4)  # so that forgetting the first minutes shows
    mus, expected = START, []
    for minute in range(16):
        expected.append(equation_2_21(log.gaze_deg[30 * minute : 30 * minute + 30], mus))
        memory = slice(30 * max(0, minute - 11), 30 * minute + 30)
        x = log.gaze_deg[memory]
        mus = gravity(x, log.quality[memory], mus, lambda mus, x=x: equation_2_21(x, mus))
    estimate = run_method("gbg", log, CABIN, live=True)
    np.testing.assert_allclose(estimate.probabilities[:, :-1], np.concatenate(expected), atol=1e-9)


@pytest.mark.parametrize("kind", ["perceptron", "grid"])
def test_the_gate_and_the_product_of_gaussians(kind):
    frames = replace(Frames.of(whole_log(1, 5, 0)), quality=np.random.default_rng(0).random(300))
    model = MODEL if kind == "perceptron" else train_grid([Frames.of(whole_log(5, 30, 1))])
    guesses, numbers, sigmas = model.predict(frames)
    found = gate(frames, model)
    for row in range(len(frames)):
        mean, sigma = figure_4_2(frames.gaze_deg[row], frames.quality[row], guesses[row], sigmas[numbers[row]])
        np.testing.assert_allclose(found.means_deg[row], mean, atol=1e-9)
        np.testing.assert_allclose(found.covariances_deg2[found.kinds[row]], sigma, atol=1e-9)


def test_quadrature_matches_sampling():
    rng = np.random.default_rng(0)
    sigmas = np.array([CONE, THESIS_COVARIANCE, np.eye(2), [[400, 57], [57, 9]], [[2, 0], [0, 300]]])
    means, kinds = rng.uniform((-90, -45), (90, 25), (500, 2)), rng.integers(len(sigmas), size=500)
    errors = Quadrature(means, kinds, sigmas)(start_clusters(CABIN)) - equation_4_4(means, sigmas[kinds], START)
    assert np.abs(errors).max() < 0.015  # the thesis's 100 samples have a deviation of up to 0.05


def test_the_final_algorithm():
    log = replace(whole_log(0.5, 5, 1), quality=np.random.default_rng(0).uniform(0.3, 1, 150))
    rows = zip(log.gaze_deg, log.quality, log.head_deg * (1.8, 2), strict=True)
    means, sigmas = map(np.array, zip(*(figure_4_2(*row, THESIS_COVARIANCE) for row in rows), strict=True))
    mus = gravity(means, log.quality, START, lambda mus: equation_4_4(means, sigmas, mus))
    estimate = run_method("thesis", log, CABIN, model=MODEL)
    assert np.abs(mus - START).max() > 1
    np.testing.assert_allclose(centres(estimate), mus, atol=0.15)
    np.testing.assert_allclose(estimate.probabilities[:, :-1], equation_4_4(means, sigmas, mus), atol=0.02)
