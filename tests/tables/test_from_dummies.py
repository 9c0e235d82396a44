"""`from_dummies`. pandas's own tests of it run in test_their_own_tests.py."""

import numpy as np
import pytest
from table_kinds import any_table, as_lists, pd, pl

import hotgather as hg


@any_table
@pytest.mark.parametrize("dtype", [None, "u1", "f4"])
def test_it_undoes_get_dummies(backend, table, dtype):
    rng = np.random.default_rng(0)
    columns = {"few": rng.choice(["a", "b_c", ""], 999).tolist(), "^many$": list(map(str, rng.integers(0, 300, 999)))}
    result = hg.from_dummies(hg.get_dummies(table(columns), dtype=dtype), sep="_")
    assert type(result) is type(table(columns))
    assert as_lists(result) == list(columns.items())


@any_table
def test_prefixes_that_contain_the_separator(table):
    columns = {"embark_town": ["Cork", "St_Ives"], "embark": ["S", "C"], "deck": ["A", "A"]}
    dummies = hg.get_dummies(table(columns))
    assert as_lists(hg.from_dummies(dummies, "_", prefixes=list(columns))) == list(columns.items())
    with pytest.raises(ValueError, match="'deck_A' starts with none of the prefixes"):
        hg.from_dummies(dummies, "_", prefixes=["embark", "embark_town"])
    dropped, firsts = (
        hg.get_dummies(table(columns), drop_first=True),
        {"embark_town": "Cork", "embark": "C", "deck": "A"},
    )
    assert as_lists(hg.from_dummies(dropped, "_", firsts, prefixes=list(columns))) == list(columns.items())


@any_table
def test_a_default_of_none_is_a_null(table):
    [(_, values)] = as_lists(hg.from_dummies(table({"p_a": [1, 0]}), "_", {"p": None}))
    assert values[0] == "a"
    assert pd.isna(values[1])


@any_table
@pytest.mark.parametrize(
    ("last", "error", "message"),
    [
        ([0, 1, 1], ValueError, "columns 'p_a' and 'p_c' are both set at row 2"),
        ([1, 0, 0], ValueError, "columns 'p_b' and 'p_c' are both set at row 0"),
        ([0, 0, 0], ValueError, "no dummy of 'p' is set at row 1"),
        ([0, 2, 0], TypeError, "column 'p_c' has 2 at row 1"),
        ([0.0, 0.5, 0.0], TypeError, "column 'p_c' has 0.5 at row 1"),
        ([False, None, False], ValueError, "column 'p_c' has None at row 1, but a dummy cannot be missing"),
        (["0", "1", "0"], TypeError, "column 'p_c' has '0' at row 0"),
    ],
)
def test_an_error_names_the_column_and_the_row(table, last, error, message):
    with pytest.raises(error, match=message):
        hg.from_dummies(table({"p_a": [0, 0, 1], "p_b": [1, 0, 0], "p_c": last}), "_")


def test_what_it_refuses():
    frame = pl.DataFrame({"p_a": [1, 0]})
    for data in (frame["p_a"], np.eye(2)):
        with pytest.raises(TypeError, match="must be a table"):
            hg.from_dummies(data)
    with pytest.raises(TypeError, match="LazyFrame"):
        hg.from_dummies(frame.lazy())
    with pytest.raises(TypeError, match="must be text or None"):
        hg.from_dummies(frame, "_", 0)
    with pytest.raises(ValueError, match="prefixes needs `sep`"):
        hg.from_dummies(frame, prefixes=["p"])
