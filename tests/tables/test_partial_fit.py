"""After `partial_fit` on each chunk, the encoder equals one that was fitted on the whole table."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from table_kinds import any_table, pd, pl

pytest.importorskip("sklearn")

from hotgather.sklearn import OneHotEncoder

pytestmark = pytest.mark.filterwarnings("ignore:Found unknown")

CSV = """word,count,flag,share,late
,,,0.5,1
,,,0.5,1
dog,3,True,1,2
cat,1,False,2,1
,3,True,-0.0,
emu,,,0,7
dog,2,True,,7
dog,3,False,0.5,1
"""
OPTIONS = [
    {},
    {"drop": "first"},
    {"drop": "if_binary", "min_frequency": 3},
    {"min_frequency": 0.25},
    {"max_categories": 3},
    {"drop": ["dog", 3, True, 0.5, 1], "min_frequency": 2},
    {"categories": [["yak", "dog"], [1, 3], [False, True], [0.5], [1, 7]], "min_frequency": 2},
]


def assert_same_fit(ours, whole, table):
    assert ours.get_feature_names_out().tolist() == whole.get_feature_names_out().tolist()
    assert repr(ours.categories_) == repr(whole.categories_)
    for name in ("drop_idx_", "infrequent_categories_", "category_counts_", "n_samples_seen_", "feature_names_in_"):
        assert repr(getattr(ours, name, None)) == repr(getattr(whole, name, None))
    assert (ours.transform(table) != whole.transform(table)).nnz == 0


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("size", [1, 2, 3])
def test_chunks_of_a_csv_file_equal_the_whole_file(backend, size, options):
    whole, encoder = pd.read_csv(io.StringIO(CSV)), OneHotEncoder(handle_unknown="ignore", **options)
    for chunk in pd.read_csv(io.StringIO(CSV), chunksize=size):
        encoder = pickle.loads(pickle.dumps(encoder.partial_fit(chunk)))
    assert_same_fit(encoder, OneHotEncoder(handle_unknown="ignore", **options).fit(whole), whole)


@any_table
@pytest.mark.parametrize("names", [["word", "count", "late"], ["count", "late"], ["day"]])
def test_chunks_of_any_library(table, names):
    columns = {
        "word": [None, None, "b", "a", "b", None],
        "count": [5, 1, 1, None, 2, 5],
        "late": [None, None, 1, 2, 2, 2],
        "day": [None, None, *pd.to_datetime(["2027-01-02", "2027-01-01"] * 2).to_pydatetime()],
    }
    encoder, whole = OneHotEncoder(min_frequency=2), table({name: columns[name] for name in names})
    for start in (0, 2, 4):
        # Polars and Arrow give a blank chunk a dtype of its own. pandas would keep None, where the whole has NaN.
        chunk = table({name: columns[name][start : start + 2] for name in names})
        encoder.partial_fit(chunk.fillna(np.nan) if table is pd.DataFrame else chunk)
    assert_same_fit(encoder, OneHotEncoder(min_frequency=2).fit(whole), whole)


def test_it_carries_on_from_fit_and_fit_starts_again():
    encoder = OneHotEncoder(min_frequency=2).fit([["a"], ["b"]]).partial_fit(np.array([["b"], ["long"]]))
    assert encoder.get_feature_names_out().tolist() == ["x0_b", "x0_infrequent_sklearn"]
    assert encoder.category_counts_[0].tolist() == [1, 2, 1]
    assert encoder.fit([["c"]]).categories_[0].tolist() == ["c"]


def test_large_ids_stay_apart_beside_floats():
    encoder = OneHotEncoder().partial_fit(np.array([[2**60], [2**60 + 1]])).partial_fit(np.array([[0.5], [np.nan]]))
    assert encoder.categories_[0].tolist()[:3] == [0.5, 2**60, 2**60 + 1]


@pytest.mark.parametrize(
    ("chunk", "error", "message"),
    [
        ({"pet": ["emu"], "zip": ["x1"]}, TypeError, "text in column 'zip', such as 'x1' at row 0"),
        ({"pet": ["emu", "yak"], "zip": [1, np.inf]}, ValueError, "infinity in column 'zip', such as inf at row 1"),
        ({"pet": ["emu"], "town": [1]}, ValueError, "town"),
        ({"zip": [1], "pet": ["emu"]}, ValueError, "same order"),
    ],
)
def test_a_failed_chunk_leaves_the_encoder_as_it_was(chunk, error, message):
    encoder = OneHotEncoder(min_frequency=1).partial_fit(pd.DataFrame({"pet": ["dog"], "zip": [10115]}))
    before = pickle.dumps(encoder)
    with pytest.raises(error, match=message):
        encoder.partial_fit(pd.DataFrame(chunk))
    assert pickle.dumps(encoder) == before


def test_a_category_to_drop_may_come_in_a_later_chunk():
    encoder = OneHotEncoder(drop=["b"]).partial_fit([["a"]])
    with pytest.raises(ValueError, match="cannot drop 'b'"):
        encoder.transform([["a"]])
    assert encoder.partial_fit([["b"]]).transform([["a"], ["b"]]).toarray().tolist() == [[1], [0]]


def test_an_encoder_from_0_2_carries_on_unless_it_needs_counts():
    stored, chunk = Path(__file__).parents[1] / "data/0.2/sklearn", {"pet": ["yak"], "legs": [4]}
    plain = pickle.loads((stored / "polars.pickle").read_bytes()).partial_fit(pl.DataFrame(chunk))
    assert plain.categories_[0].tolist() == ["cat", "dog", "emu", "yak", None]
    with pytest.raises(ValueError, match="needs the counts"):
        pickle.loads((stored / "pandas-infrequent.pickle").read_bytes()).partial_fit(pd.DataFrame(chunk))


@pytest.mark.parametrize(
    "text", ["n,b\n1,true\n2,false\n1,\n", "x,y\n,7\n,8\n1,7\n", "d,t\n2027-01-02,a\n,a\n2027-01-01,b\n"]
)
def test_polars_chunks_get_the_common_dtype_of_the_whole_table(text):
    whole, encoder = pl.read_csv(text.encode(), try_parse_dates=True), OneHotEncoder()
    for chunk in whole.iter_slices(1):
        encoder = pickle.loads(pickle.dumps(encoder.partial_fit(chunk)))
    assert_same_fit(encoder, OneHotEncoder().fit(whole), whole)


@pytest.mark.parametrize("values", [[1, 2, 2**53 + 1, 3], [1, None, 2**53 + 1, 3], [2**53 + 1, None, 1, None]])
def test_nullable_integers_beside_one_that_no_float_holds(values):
    whole = pd.DataFrame({"x": pd.array(values, "Int64")})
    assert_same_fit(OneHotEncoder().partial_fit(whole[:2]).partial_fit(whole[2:]), OneHotEncoder().fit(whole), whole)
