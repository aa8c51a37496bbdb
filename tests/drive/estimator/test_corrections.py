from types import SimpleNamespace

import numpy as np
import pytest

from gazewise.drive.estimator.corrections import corrected
from gazewise.drive.estimator.frames import SAMPLE, UNTOLD
from gazewise.drive.estimator.points import ORIGIN


@pytest.mark.parametrize(("count", "is_believed", "zone"), [(100, True, 0), (100, False, 1), (2000, True, 1)])
def test_a_correction_spreads_to_like_samples_unless_it_is_disbelieved_or_a_rare_exception(count, is_believed, zone):
    samples = np.zeros(count + 50, SAMPLE)
    samples["time_s"], samples["is_tick"], samples["known"] = np.arange(len(samples)) / 10, 1, UNTOLD
    samples["known"][:10], samples["angles_deg"][count:, 0] = 0, 30
    memory = samples.copy()
    memory["known"][:10] = 0 if is_believed else UNTOLD
    fit = SimpleNamespace(memory=memory, emissions={"origin": np.array([([0] * 4, [1] * 4, 1)], ORIGIN)[0]})
    beliefs = corrected(np.tile(np.float32([0.1, 0.9]), (len(samples), 1)), samples, fit)
    assert set(beliefs[:count].argmax(axis=1)) == {zone}
    np.testing.assert_allclose(beliefs[count:], [[0.1, 0.9]] * 50, atol=1e-4)
