"""Random signals over time."""

import numpy as np
from scipy.signal import lfilter


def wander(time_s: np.ndarray, period_s: float, deviation: float, rng: np.random.Generator) -> np.ndarray:
    """(N, 2) slow noise that takes a new value every period."""
    knots = np.arange(0, time_s[-1] + 2 * period_s, period_s)
    return np.column_stack([np.interp(time_s, knots, rng.normal(0, deviation, len(knots))) for _ in range(2)])


def spells(time_s: np.ndarray, per_minute: float, typical_s: float, rng: np.random.Generator) -> np.ndarray:
    """Whether each frame falls in one of some randomly placed spells."""
    starts_s = rng.uniform(0, time_s[-1], rng.poisson(per_minute * time_s[-1] / 60))
    stops_s = starts_s + typical_s * rng.uniform(0.5, 1.5, len(starts_s))
    begun, ended = (
        np.bincount(np.searchsorted(time_s, at_s), minlength=len(time_s) + 1) for at_s in (starts_s, stops_s)
    )
    return np.cumsum(begun - ended)[:-1] > 0


def stretch(time_s: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Whether each frame falls in one randomly placed stretch, which covers this share of the time."""
    into = time_s / (time_s[-1] + 1e-9) - rng.uniform(0, 1 - share)
    return (into >= 0) & (into < share)


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(low * (high / low) ** rng.random())


def low_pass(signal: np.ndarray, lag_s: float, rate_hz: float) -> np.ndarray:
    if not lag_s:
        return signal
    keep = np.exp(-1 / (lag_s * rate_hz))
    return signal[0] + lfilter([1 - keep], [1, -keep], signal - signal[0], axis=0)
