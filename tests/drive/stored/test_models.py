import json
import pickle

import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.drive.methods import run_method
from gazewise.drive.stored.models import read_model, write_model
from gazewise.pipeline.simulate import simulate_drive
from gazewise.pipeline.train import MODEL_KINDS, train_model

DRIVE = simulate_drive(1, 10)


@pytest.fixture(scope="module", params=MODEL_KINDS)
def model(request):
    references = [simulate_drive(1, 10, case="multi_camera").log] * (request.param == "hmm")
    return train_model([DRIVE.log], request.param, references=references)


def test_a_model_comes_back_exactly(model, tmp_path):
    write_model(model, tmp_path / "model.json")
    back = read_model(tmp_path / "model.json")
    assert type(back) is type(model)
    np.testing.assert_equal(vars(back), vars(model))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_damaged_model_is_refused_or_still_sound(model, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "model.json"
    write_model(model, path)
    text, refused = path.read_text(), 0
    for _ in range(60):
        parent = fields = json.loads(text)
        key = str(rng.choice(list(fields)))
        while isinstance(parent[key], list) and rng.random() < 0.8:
            parent, key = parent[key], rng.integers(len(parent[key]))
        parent[key] = [None, [], [[]], "x", 0, -1, 1e5, 1e300, np.nan, [1, 2]][rng.integers(10)]
        path.write_text(json.dumps(fields))
        try:
            damaged = read_model(path)
            estimate = run_method("hmm" if "zones" in fields else "thesis", DRIVE.log, DRIVE.cabin, model=damaged)
        except InputError:
            refused += 1
        else:
            np.testing.assert_allclose(estimate.probabilities.sum(axis=1), 1)
    assert refused > 20


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pickle.dumps({}), "Invalid JSON"),
        (b'{"kind": "grid", "version": 2}', "version: Input should be 1"),
        (b" " * 2_000_000, "too large"),
    ],
    ids=["pickle", "newer", "huge"],
)
def test_other_files_are_named_in_the_message(content, cause, tmp_path):
    (tmp_path / "other.json").write_bytes(content)
    with pytest.raises(InputError, match=f"other.json: .*{cause}"):
        read_model(tmp_path / "other.json")
