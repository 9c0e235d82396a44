"""The scikit-learn encoders that commit 9eb7720 stored still give what they gave then. Never write them again."""

import pickle
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("sklearn")
joblib, pd, pl = (pytest.importorskip(name) for name in ("joblib", "pandas", "polars"))
pytestmark = pytest.mark.usefixtures("backend")

STORED = Path(__file__).parents[1] / "data" / "0.2"
PETS = {"pet": ["emu", "dog", None], "legs": [2, 3, None]}
LEGS = "legs_2.0 legs_3.0 legs_4.0 legs_nan"

# For each encoder: a table, the names of the result's columns, and the result's rows.
ENCODERS = {
    "pandas": (pd.DataFrame(PETS), f"pet_cat pet_dog pet_emu pet_nan {LEGS}", "00101000 01000100 00010001"),
    "polars": (pl.DataFrame(PETS), f"pet_cat pet_dog pet_emu pet_None {LEGS}", "00101000 01000100 00010001"),
    "pandas-infrequent": (
        pd.DataFrame(PETS),
        "pet_nan pet_infrequent_sklearn legs_4.0 legs_infrequent_sklearn",
        "0100 0001 1001",
    ),
    "infrequent-missing": (
        pd.DataFrame(PETS),
        "pet_dog pet_infrequent_sklearn legs_4.0 legs_infrequent_sklearn",
        "0101 1001 0101",
    ),
    "given": (pd.DataFrame(PETS), "pet_emu pet_nan legs_2.0 legs_3.0 legs_nan", "10100 00010 01001"),
    "polars-wide-integers": (pl.DataFrame({"id": [1, 2**60, None]}), f"id_1 id_{2**60} id_None", "100 010 001"),
    "polars-signed-zeros": (
        pl.DataFrame({"f": [0.0, -0.0, 1.0], "s": ["a"] * 3}),
        "f_0.0 f_-0.0 f_1.0 s_a",
        "0101 0101 0011",
    ),
    "none-and-nan": (np.array([["a"], [None], [np.nan]], object), "x0_a x0_None x0_nan", "100 010 001"),
    "times": (
        pd.DataFrame({"day": pd.to_datetime(["2024-10-27", None, "2024-01-01"])}),
        "day_2024-01-01T00:00:00.000000 day_2024-10-27T00:00:00.000000 day_NaT",
        "010 001 100",
    ),
}


@pytest.mark.parametrize("path", sorted(STORED.glob("sklearn/*")), ids=lambda path: path.name)
def test_an_encoder_transforms_as_it_did(path):
    table, names, rows = ENCODERS[path.stem]
    stored = joblib.load(path) if path.suffix == ".joblib" else pickle.loads(path.read_bytes())
    for encoder in (stored, pickle.loads(pickle.dumps(stored))):
        result = encoder.transform(table)
        result = result.toarray() if encoder.sparse_output else result
        assert result.tolist() == [list(map(int, row)) for row in rows.split()]
        assert encoder.get_feature_names_out().tolist() == names.split()


def test_the_output_setting_is_kept_and_only_public_names_are_stored():
    stored = (STORED / "sklearn-encoder.pickle").read_bytes()
    assert b"hotgather._" not in stored
    assert b"sklearn._" not in stored
    encoder = pickle.loads(stored)
    with pytest.warns(UserWarning, match="'yak' at row 1"):
        result = encoder.transform(pd.DataFrame({"pet": ["dog", "yak"], "legs": [2, 3]}))
    assert result.to_dict("list") == {
        "pet_infrequent_sklearn": [0, 1],
        "legs_4": [0, 0],
        "legs_infrequent_sklearn": [0, 1],
    }
    with pytest.raises(ValueError, match="by a later hotgather"):
        type(encoder)().__setstate__(encoder.__getstate__() | {"version": 2})
