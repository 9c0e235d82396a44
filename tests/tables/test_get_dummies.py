"""`get_dummies` against that of pandas."""

import datetime
import decimal
import warnings

import numpy as np
import pytest
from processes import traced_memory
from random_arrays import pick

import hotgather as hg

pd = pytest.importorskip("pandas")
frames = pytest.importorskip("frames")
pytestmark = pytest.mark.usefixtures("backend")


def outcome(function, *arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(*arguments, **options)
        except (TypeError, ValueError, KeyError, NotImplementedError) as error:
            return error


def draw_options(rng, names):
    options = {name: rng.random() < 0.3 for name in ("dummy_na", "drop_first")}
    options["dtype"] = pick(rng, [None, None, None, float, "u1", "Int8", "boolean"])
    options["sparse"] = options["dtype"] in (float, "u1") and rng.random() < 0.5
    if names is not None and rng.random() < 0.6:
        options["columns"] = chosen = [names[at] for at in rng.permutation(len(names))[: rng.integers(len(names) + 1)]]
        starts = [pick(rng, ["p", "", None, 7]) for _ in chosen]
        options["prefix"] = pick(rng, [None, "x", starts, dict(zip(chosen, starts, strict=True))])
        options["prefix_sep"] = pick(rng, ["_", "=", ["."] * len(chosen)])
    elif rng.random() < 0.5:
        options["prefix"] = "is"
    return options


@pytest.mark.parametrize("seed", range(4))
def test_as_pandas_does(seed):
    rng, compared = np.random.default_rng(seed), 0
    for _ in range(60):
        frame = frames.draw_frame(rng, frames.KINDS)
        column = frame.iloc[:, 0]
        data = pick(rng, [frame, frame, frame, column, column.array, column.tolist()])
        options = draw_options(rng, list(frame) if data is frame else None)
        theirs = outcome(pd.get_dummies, data, **options)
        if not isinstance(theirs, Exception):
            pd.testing.assert_frame_equal(hg.get_dummies(data, **options), theirs, check_exact=True, obj=str(options))
            compared += 1
    assert compared > 50


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
@pytest.mark.parametrize("seed", range(2))
def test_columnar_tables_follow_the_same_rules(library, seed):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        frame = frames.draw_frame(rng, ["str", "bytes", "category", "whole int", "float", "whole bool"])
        options = draw_options(rng, list(frame)) | {"sparse": False, "dtype": pick(rng, [None, "f4", "u1"])}
        options["prefix"] = None
        if any(frame[name].dtype.kind in "ib" for name in options.get("columns", [])):
            options["dummy_na"] = False  # pandas would name the levels as floats
        table, theirs = frames.as_columnar(rng, frame, library), pd.get_dummies(frame, **options)
        if theirs.columns.has_duplicates:
            continue
        ours = hg.get_dummies(table, **options)
        names = ours.columns if library == "polars" else ours.column_names
        assert (type(ours), names) == (type(table), list(theirs))
        for name in names:
            if name in frame:
                assert ours[name].equals(table[name])
            else:
                assert np.asarray(ours[name]).tobytes() == theirs[name].to_numpy().tobytes()


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
@pytest.mark.parametrize(
    ("values", "names"),
    [
        ([2**60 + 1, None, 2**60], [str(2**60), str(2**60 + 1)]),
        ([0.5, float("nan"), -0.0], ["0.0", "0.5"]),
        ([True, None, False], ["False", "True"]),
        ([datetime.date(2021, 1, 1), None, datetime.date(2020, 1, 1)], ["2020-01-01", "2021-01-01"]),
        ([decimal.Decimal("2.5"), None, decimal.Decimal("1.5")], ["1.5", "2.5"]),
        ([datetime.time(9), None, datetime.time(8)], ["08:00:00", "09:00:00"]),
    ],
)
def test_a_column_of_any_dtype(library, values, names):
    module = pytest.importorskip(library)
    result = hg.get_dummies((module.Series if library == "polars" else module.array)(values), dummy_na=True)
    found = result.to_dict(as_series=False) if library == "polars" else result.to_pydict()
    assert list(found.items()) == list(zip([*names, "nan"], [[0, 0, 1], [1, 0, 0], [0, 1, 0]], strict=True))


def test_odd_arrow_dictionaries_and_tables_with_nothing_left():
    pl, pa = pytest.importorskip("polars"), pytest.importorskip("pyarrow")
    prices = pa.array([decimal.Decimal("2.5"), None]).dictionary_encode()
    assert hg.get_dummies(prices).to_pydict() == {"2.5": [True, False]}
    for data in (pa.table({"a": ["x", "x"]}), pa.array(["x", "x"]), pl.DataFrame({"a": ["x", "x"]})):
        assert hg.get_dummies(data, drop_first=True).shape == (2, 0)
    table = pa.Table.from_pandas(pd.DataFrame({"a": ["x"], "n": pd.array([None], "Int64")}, index=["row"]))
    assert hg.get_dummies(table, columns=["a"]).to_pandas().to_dict() == {"n": {"row": None}, "a_x": {"row": True}}
    with pytest.raises(KeyError):
        hg.get_dummies(pd.DataFrame({"a": ["x", "y"]}), columns=[True, False])
    assert list(hg.get_dummies(pd.Series([-0.0, 0.0]), prefix="p")) == ["p_-0.0"]


def test_the_library_names_the_dtype_and_the_kind_is_kept():
    pl, pa = pytest.importorskip("polars"), pytest.importorskip("pyarrow")
    assert hg.get_dummies(pl.DataFrame({"a": ["x"]}), dtype=pl.UInt8).dtypes == [pl.UInt8]
    batch = hg.get_dummies(pa.record_batch({"a": ["x"], "n": [1]}), dtype=pa.float32())
    assert batch.equals(pa.record_batch({"n": [1], "a_x": pa.array([1], pa.float32())}))
    words = pl.Series(["b", "a"] * 60_000 + ["late", None])
    assert hg.get_dummies(words).sum().to_dicts() == [{"a": 60_000, "b": 60_000, "late": 1}]


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"columns": "a"}, TypeError, "columns must be a list"),
        ({"columns": ["z"]}, KeyError, "z"),
        ({"columns": ["records"]}, TypeError, r"column 'records' has the dict \{'x': 1\} at row 1"),
        ({"columns": ["a"], "prefix": ["p", "q"]}, ValueError, "prefix has 2 items, but 1"),
        ({"columns": ["a"], "prefix_sep": 7}, TypeError, "prefix_sep must be"),
        ({"columns": ["a"], "dtype": object}, ValueError, "cannot have dtype"),
    ],
)
def test_errors(library, options, error, message):
    with pytest.raises(error, match=message):
        hg.get_dummies(
            pytest.importorskip(library).DataFrame({"a": ["x", "y"], "records": [None, {"x": 1}]}), **options
        )


@pytest.mark.parametrize("kind", ["str", "object", "category", "int64"])
def test_memory_is_the_result_and_eight_bytes_a_cell(kind):
    codes = np.random.default_rng(0).integers(0, 20, 400_000)
    frame = pd.DataFrame(
        {name: pd.Series(codes if kind == "int64" else codes.astype("U"), dtype=kind) for name in "ab"}
    )
    assert traced_memory(lambda: hg.get_dummies(frame, columns=["a", "b"]))[1] < (20 + 8) * frame.size


def test_arrow_times_with_nanoseconds_and_a_zone_as_pandas_does():
    pa = pytest.importorskip("pyarrow")
    column = pd.Series(pd.arrays.ArrowExtensionArray(pa.array([1, 0], pa.timestamp("ns", "CET"))))
    pd.testing.assert_frame_equal(hg.get_dummies(column), pd.get_dummies(column))
