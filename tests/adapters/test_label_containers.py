"""Every container of labels gives the same result."""

import datetime as dt
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pytest

import hotgather as hg

pd, pl, pa = (pytest.importorskip(name) for name in ("pandas", "polars", "pyarrow"))
pytestmark = pytest.mark.usefixtures("backend")
CLASSES = ["M", "é", "longer than twelve bytes"]
COLOURS = [(0, 0, 0), (200, 0, 0)]


def dense(result):
    if isinstance(result, pa.Table):
        return np.column_stack(result.columns).tolist()
    return (result.toarray() if hasattr(result, "toarray") else np.asarray(result)).tolist()


TEXT = {
    "list": list,
    "object": lambda x: np.array(x, object),
    "StringDType": lambda x: np.array(x, np.dtypes.StringDType(na_object=None)),
    **{
        f"pandas {dtype}": lambda x, dtype=dtype: pd.Series(x, dtype=dtype)
        for dtype in ("object", None, "string[python]", "string[pyarrow]", "category", pd.ArrowDtype(pa.string()))
    },
    "pandas Index": pd.Index,
    "pandas Categorical": pd.Categorical,
    "pandas array": lambda x: pd.array(x, "string"),
    "polars": lambda x: pl.Series(x, dtype=pl.String),
    "polars Categorical": lambda x: pl.Series(x, dtype=pl.Categorical),
    "polars Enum": lambda x: pl.Series(x, dtype=pl.Enum(sorted(set(x) - {None}))),
    "polars slice": lambda x: pl.Series(["z", None, "z", *x])[3:],
    "polars chunks": lambda x: pl.concat([pl.Series(y, dtype=pl.String) for y in (x[:1], x[1:])], rechunk=False),
    **{
        f"arrow {kind}": lambda x, kind=kind: pa.array(["z", None, "z", *x], kind)[3:]
        for kind in (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.binary_view())
    },
    "arrow dictionary": lambda x: pa.array(["z", *x]).dictionary_encode()[1:],
    "arrow null category": lambda x: pa.array(x, pa.string()).dictionary_encode("encode"),
    "arrow chunks": lambda x: pa.chunked_array([x[:1], [], x[1:]], pa.string()),
    "arrow dictionaries": lambda x: pa.chunked_array(
        [pa.array(y, pa.string()).dictionary_encode() for y in (x[:1], x[1:])]
    ),
}
texts = pytest.mark.parametrize("make", TEXT.values(), ids=TEXT)


@texts
@pytest.mark.parametrize("sparse", [False, True])
def test_whole_labels(make, sparse):
    labels = [CLASSES[2], None, "MM", "é", "", "M"]
    expected = [[label == each for each in CLASSES] for label in labels]
    if not sparse:
        assert dense(hg.one_hot(make(labels), classes=CLASSES, mode="fill")) == expected
        with_none = dense(hg.one_hot(make(labels), classes=[None, *CLASSES], ignore_index=("MM", "")))
        assert with_none == [[label is None, *row] for label, row in zip(labels, expected, strict=True)]
    for options, position in (({}, (1,)), ({"ignore_index": np.nan}, (2,))):
        with pytest.raises(hg.OutOfRangeError) as caught:
            hg.one_hot(make(labels), classes=CLASSES, sparse=sparse, **options)
        assert caught.value.position == position
    assert caught.value.value in ("MM", b"MM")


@texts
def test_the_wrong_kind(make):
    for options in ({"depth": 3}, {"classes": [1, 2]}, {"classes": COLOURS}):
        with pytest.raises(TypeError):
            hg.one_hot(make(["1", "2"]), mode="fill", **options)


@texts
def test_only_missing_labels_or_none(make):
    for options in ({"classes": ["a", "b"]}, {"classes": "ab"}):
        assert dense(hg.one_hot(make([None, None]), mode="fill", **options)) == [[0, 0]] * 2
        assert dense(hg.one_hot(make([]), **options)) == []


@texts
def test_reads(make):
    expected = dense(hg.one_hot(["GAT", "NNN", "CNN"], classes=hg.DNA))
    assert dense(hg.one_hot(make(["GAT", None, "c"]), classes=hg.DNA, length=3, mode="fill")) == expected


NUMBERS = {
    "pandas": lambda x: pd.Series(x, dtype="Int64"),
    "pandas category": lambda x: pd.Series(x, dtype="Int64").astype("category"),
    "pandas Arrow": lambda x: pd.Series(x, dtype="int64[pyarrow]"),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow dictionary": lambda x: pa.array(x).dictionary_encode(),
    "arrow chunks": lambda x: pa.chunked_array([x[:1], x[1:]], pa.int64()),
}


@pytest.mark.parametrize("make", NUMBERS.values(), ids=NUMBERS)
def test_numbers(make):
    assert dense(hg.one_hot(make([2, None, 1]), 3, mode="fill")) == [[0, 0, 1], [0, 0, 0], [0, 1, 0]]
    assert dense(hg.one_hot(make([2**60 + 1, None]), classes=[2**60, 2**60 + 1], mode="fill")) == [[0, 1], [0, 0]]
    with pytest.raises(hg.OutOfRangeError) as caught:
        hg.one_hot(make([1, 2, 3]), 3)
    assert (caught.value.position, caught.value.value) == ((2,), 3)
    for classes in (["1", "2"], "12"):
        with pytest.raises(TypeError):
            hg.one_hot(make([49, 50]), classes=classes, mode="fill")


ROWS = {
    "pandas": pd.Series,
    "pandas Arrow": lambda x: pd.Series(x, dtype=pd.ArrowDtype(pa.list_(pa.string()))),
    "pandas from Arrow": lambda x: pa.array(x).to_pandas(),
    "polars": pl.Series,
    "polars Categorical": lambda x: pl.Series(x, dtype=pl.List(pl.Categorical)),
    "arrow": lambda x: pa.array([["z"], *x])[1:],
    "arrow chunks": lambda x: pa.chunked_array([x[:1], [], x[1:]], pa.large_list(pa.string())),
}


@pytest.mark.parametrize("make", ROWS.values(), ids=ROWS)
def test_ragged_rows(make):
    rows = make([["B"], [], None, ["A", None, "B"]])
    assert dense(hg.multi_hot(rows, classes=["A", "B"], mode="fill")) == [[0, 1], [0, 0], [0, 0], [1, 1]]
    assert dense(hg.multi_hot(rows, classes=["A", "B", None])) == [[0, 1, 0], [0, 0, 0], [0, 0, 1], [1, 1, 1]]
    with pytest.raises(hg.OutOfRangeError) as caught:
        hg.multi_hot(rows, classes=["B"], ignore_index=np.nan)
    assert (caught.value.position, caught.value.value) == ((3, 0), "A")
    with pytest.raises(TypeError):
        hg.one_hot(rows, classes=["A", "B"], mode="fill")


@pytest.mark.parametrize(
    "make", [pd.Series, pl.Series, pa.array, lambda x: pl.Series(x, dtype=pl.Array(pl.UInt8, 3))[:2]]
)
def test_columns_of_colours(make):
    assert dense(hg.one_hot(make([[200, 0, 0], None]), classes=COLOURS, mode="fill")) == [[0, 1], [0, 0]]


@pytest.mark.parametrize("make", [list, pd.Series, pl.Series, pa.array])
def test_time_zones(make):
    noon, east = dt.datetime(2020, 1, 1, 12, tzinfo=dt.UTC), dt.timezone(dt.timedelta(hours=2))
    classes = [noon.replace(tzinfo=east), noon.astimezone(east)]
    assert dense(hg.one_hot(make([noon, None, noon]), classes=classes, mode="fill")) == [[0, 1], [0, 0], [0, 1]]
    with pytest.raises(TypeError):
        hg.one_hot(make([noon.replace(tzinfo=None)]), classes=classes, mode="fill")


def test_intervals():
    bins = pd.Series(pd.cut([5, 0.5, 99], [0, 1, 10]))
    for labels in (bins, list(bins), bins.astype("interval")):
        assert dense(hg.one_hot(labels, classes=bins.cat.categories, mode="fill")) == [[0, 1], [1, 0], [0, 0]]


@pytest.mark.parametrize(
    ("name", "kind"), [("pandas category", pd.DataFrame), ("polars Enum", pl.DataFrame), ("arrow dictionary", pa.Table)]
)
def test_categories_are_the_classes(name, kind):
    result = hg.one_hot(TEXT[name](["a", None, "b"]), mode="fill")
    assert isinstance(result, kind)
    assert [np.asarray(result[column]).tolist() for column in "ab"] == [[1, 0, 0], [0, 0, 1]]
    assert list(
        np.asarray(hg.OneHot(classes=["b", "a"]).decode(hg.one_hot(TEXT[name](["a"]), classes=["a", "b"])))
    ) == ["a"]


@pytest.mark.parametrize("make", [pl.Series, pa.array, lambda x: pd.Series(x, dtype="Int64")])
def test_gathers_keep_wide_integers(make):
    wide = 1234567890123456789
    for gather in (hg.gather, hg.gather_elements):
        result = gather(make([wide, None]), [0, -100], ignore_index=-100, fill_value=7)
        assert pa.array(result).to_pylist() == [wide, 7]


def test_tensors_and_dask_ignore_indices():
    torch, da = pytest.importorskip("torch"), pytest.importorskip("dask.array")
    for make in (torch.tensor, lambda x: da.from_array(np.array(x), 3)):
        for gather in (hg.gather, hg.gather_elements):
            assert dense(gather(make([10, 20, 30]), make([2, -100, 0]), ignore_index=-100, fill_value=7)) == [30, 7, 10]


@pytest.mark.parametrize("library", ["dask.array", "xarray"])
@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (np.array([[[200, 0, 0], [0, 0, 0], [1, 1, 1]]], "u1"), {"classes": COLOURS, "mode": "fill"}),
        (np.array([[[200, 0, 0], [0, 0, 0]]], "u1"), {"classes": COLOURS, "axis": 0}),
        (np.array(["GAT", "c", "A"]), {"classes": hg.DNA, "length": 4}),
        (np.array(["GAT", "c", "A"], object), {"classes": hg.DNA, "length": 4, "axis": 1}),
        (np.array(["M", None, "MM"], object), {"classes": CLASSES, "mode": "fill"}),
    ],
)
def test_lazy_and_named_arrays(library, labels, options):
    module = pytest.importorskip(library)
    result = hg.one_hot(module.DataArray(labels) if library == "xarray" else module.from_array(labels, 2), **options)
    expected = hg.one_hot(labels, **options)
    assert (result.shape, dense(result)) == (expected.shape, expected.tolist())


def test_a_class_dimension_is_matched_by_name():
    planes = pytest.importorskip("xarray").DataArray([[1, 0]], {"class": ["b", "a"]}, ("row", "class"))
    assert dense(hg.OneHot(classes=["a", "b"]).decode(planes)) == ["b"]


def test_polars_needs_no_pyarrow():
    code = """
import sys
sys.modules["pyarrow"] = None
import hotgather as hg, polars as pl
for dtype in pl.String, pl.Categorical, pl.Enum(["b", "a"]):
    assert hg.one_hot(pl.Series(["b", None], dtype=dtype), classes=["a", "b"], mode="fill").rows() == [(0, 1), (0, 0)]
assert hg.multi_hot(pl.Series([["b"], []]), classes=["a", "b"]).rows() == [(0, 1), (0, 0)]
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_zoned_null_is_named():
    days = pd.date_range("2020", periods=12, tz="UTC")
    with pytest.raises(hg.OutOfRangeError, match="missing"):
        hg.one_hot(pa.array(pd.Series([*days, pd.NaT])), classes=days)


def test_no_chunks_or_an_empty_one():
    assert hg.multi_hot(pa.chunked_array([], pa.list_(pa.string())), classes=["a", "b"]).shape == (0, 2)
    assert dense(hg.one_hot(pa.chunked_array([[None], []], pa.string()), 2, mode="fill")) == [[0, 0]]


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("classes", [[dt.time(1), dt.time(2)], [Decimal("1.5"), Decimal("2.5")]])
def test_other_hashable_values(make, classes):
    assert dense(hg.one_hot(make([classes[1], None]), classes=classes, mode="fill")) == [[0, 1], [0, 0]]


@pytest.mark.parametrize("make", [pl.Series, pa.array, lambda x: pd.Series(x, dtype="Int64")])
def test_rows_that_are_columns_are_exact(make):
    rows = [make([2**60 + 1, None]), make([1])]
    assert dense(hg.multi_hot(rows, classes=[2**60, 2**60 + 1, 1], mode="fill")) == [[0, 1, 0], [0, 0, 1]]
