import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from assertions import assert_same
from hypothesis import given
from valid_gathers import valid_gathers

import hotgather as hg
from hotgather._adapters.registry import adapter_for

pl, pa = pytest.importorskip("polars"), pytest.importorskip("pyarrow")

BIG, DAY = 1234567890123456789, datetime(2020, 1, 2)
WORDS = ["a", "a word that is too long to lie in a view"]
AWARE = [DAY.replace(tzinfo=UTC), datetime(1999, 1, 1, tzinfo=UTC)]
# Two values, their Polars and Arrow dtypes, and a value that those cannot hold.
CASES = [
    ([BIG, -1], pl.Int64, pa.int64(), 0.5),
    ([1, 2], pl.UInt8, pa.uint8(), -1),
    ([0.5, 2.0], pl.Float32, pa.float32(), "a"),
    ([True, False], pl.Boolean, pa.bool_(), 2),
    (WORDS, pl.String, pa.string(), 1),
    (WORDS, pl.Categorical, pa.string_view(), b"a"),
    (WORDS, pl.Enum(WORDS), pa.dictionary(pa.int8(), pa.string(), ordered=True), "other"),
    ([b"a\0", b""], pl.Binary, pa.binary_view(), "a"),
    ([[1, None], []], pl.List(pl.Int8), pa.list_(pa.int8()), [1.5]),
    ([WORDS, ["b"]], pl.List(pl.String), pa.list_(pa.string_view()), "ab"),
    ([[1, 2], [3, 4]], pl.Array(pl.Int8, 2), pa.list_(pa.int8(), 2), [1]),
    ([{"a": 1}, {"a": None}], pl.Struct({"a": pl.Int8}), pa.struct({"a": pa.int8()}), {"b": 1}),
    ([Decimal("1.25"), Decimal(3)], pl.Decimal(5, 2), pa.decimal128(5, 2), Decimal("1.234")),
    (AWARE, pl.Datetime("us", "Asia/Tokyo"), pa.timestamp("us", "Asia/Tokyo"), DAY),
    ([DAY, datetime(1999, 1, 1)], pl.Datetime("ms"), pa.timestamp("s"), DAY.replace(microsecond=1)),
    ([DAY.date(), date(1999, 1, 1)], pl.Date, pa.date32(), DAY.replace(hour=1)),
    ([timedelta(1), timedelta(2)], pl.Duration("ns"), pa.duration("ns"), DAY),
    ([time(1), time(2)], pl.Time, pa.time64("us"), 5),
    ([1, 2], pl.Int128, pa.run_end_encoded(pa.int32(), pa.int64()), 0.5),
]
each_column = pytest.mark.parametrize("column", [pl.Series, pa.array], ids=["polars", "arrow"])
each_table = pytest.mark.parametrize("table", [pl.DataFrame, pa.table, pa.record_batch])


def items(array):
    if isinstance(array, pl.DataFrame):
        return array.to_dict(as_series=False)
    if isinstance(array, pa.Table | pa.RecordBatch):
        return array.to_pydict()
    return array.to_list() if isinstance(array, pl.Series) else array.to_pylist()


def traits(column):
    return (column.dtype, column.name) if isinstance(column, pl.Series) else (column.type, type(column))


@pytest.mark.parametrize(("values", "polars", "arrow", "bad"), CASES, ids=[str(case[2]) for case in CASES])
@pytest.mark.parametrize("last", ["null", "value"])
def test_a_column_keeps_its_dtype_and_nulls(backend, values, polars, arrow, bad, last):
    a, b = values
    c = None if last == "null" else a
    series, array = pl.Series("x", [b, a, b, c], polars)[1:], pa.array([b, a, b, c], arrow)[1:]
    chunked = [pl.concat([series[:1], series[1:]], rechunk=False), pa.chunked_array([array[:1], array[1:]])]
    for data in (series, array, *chunked):
        for indices, options, expected in [
            ([-1, 0, 1, 0], {}, [c, a, b, a]),
            ([], {}, []),
            ([7, -7], {"mode": "clip"}, [c, a]),
            ([4, -1], {"mode": "wrap"}, [b, c]),
            ([1, 3, -1], {"mode": "fill"}, [b, None, None]),
            ([2, 3, 0], {"mode": "fill", "fill_value": b}, [c, b, a]),
        ]:
            result = hg.gather(data, indices, **options)
            assert (items(result), traits(result)) == (expected, traits(data))
        assert items(hg.gather(data[:0], [0], mode="fill")) == [None]
        with pytest.raises(hg.OutOfRangeError, match="index 3"):
            hg.gather(data, [3])
        with pytest.raises((ValueError, OverflowError), match="fill_value"):
            hg.gather(data, [3], mode="fill", fill_value=bad)


@each_table
@given(call=valid_gathers(max_rank=2))
def test_every_gather_equals_the_core(table, call):
    function, values, indices, options, _ = call
    if values.ndim == 1:
        data = table({"a": values})["a"]
    elif values.shape[1]:
        data = table({f"c{number}": column.copy() for number, column in enumerate(values.T)})
    else:
        return
    expected = np.asarray(function(values, indices, **options))
    out = np.empty_like(expected)
    assert function(data, indices, out=out, **options) is out
    assert_same(out, expected)
    try:
        result = function(data, indices, **options)
    except ValueError as error:
        result = error
    if isinstance(result, ValueError):
        assert "a filled column" in str(result) or "repeat a column's name" in str(result)
    elif expected.size:
        assert np.asarray(result.as_py() if isinstance(result, pa.Scalar) else result).tolist() == expected.tolist()


@each_table
def test_a_table_keeps_its_columns(backend, table):
    data = table({"id": [BIG, None], "word": WORDS, "x": [0.5, 1.5]})
    rows = hg.gather(data, [1, 0], axis=-2)
    assert (type(rows), rows.schema) == (type(data), data.schema)
    assert items(rows) == {"id": [None, BIG], "word": WORDS[::-1], "x": [1.5, 0.5]}
    assert items(hg.gather_nd(data, [[0]])) == {"id": [BIG], "word": ["a"], "x": [0.5]}
    assert items(hg.gather(data, [5], mode="fill")) == {"id": [None], "word": [None], "x": [None]}
    assert list(items(hg.gather(data, [2, 0], axis=1)).items()) == [("x", [0.5, 1.5]), ("id", [BIG, None])]
    assert items(hg.gather_elements(data, [[1, 0]])) == {"id": [None], "word": ["a"]}
    with pytest.raises(TypeError, match="one dtype"):
        hg.gather_nd(data, [[0, 0]])
    same = table({"a": [BIG, None], "b": [3, 4]})
    assert items(hg.gather_nd(same, [[1, 0], [0, 0], [0, 1]])) == [None, BIG, 3]
    assert items(hg.take_along_axis(same, [2, 0, 1], None)) == [None, BIG, 3]


def test_fill_values_of_arrow(backend):
    assert items(hg.gather(pa.array([1]), [3], mode="fill", fill_value=pa.scalar(4))) == [4]
    with pytest.raises(TypeError, match="scalar of type double"):
        hg.gather(pa.array([1]), [3], mode="fill", fill_value=pa.scalar(0.5))
    coded = pa.DictionaryArray.from_arrays([0, 1], pa.array([None, "a"]))
    assert items(hg.gather(coded, [0, 3, 1], mode="fill", fill_value="new")) == [None, "new", "a"]


def test_an_arrow_schema_is_kept():
    schema = pa.schema([pa.field("a", pa.int8(), nullable=False, metadata={"unit": "m"})], {"by": "me"})
    data = pa.table({"a": [1]}, schema)
    assert hg.gather(data, [0]).schema.equals(schema, check_metadata=True)
    assert hg.gather(data, [1], mode="fill").schema.field("a").nullable


@each_column
def test_plain_numbers_are_read_in_place(column):
    values = np.arange(100)
    data = column(values)[10:]
    assert np.shares_memory(adapter_for(data).zero_copy_view(data), values)


@each_column
def test_results_that_are_no_column(backend, column):
    data = column([BIG, None])
    assert_same(hg.gather(data, [[0, 5]], mode="fill", fill_value=1), [[BIG, 1]])
    assert hg.gather(column(["a\0", "b"]), [[0]]).tolist() == [["a\0"]]
    assert hg.gather(data, 0) == data[0]
    for indices in ([[1]], [[5]]):
        with pytest.raises(ValueError, match="the result has nulls"):
            hg.gather(data, indices, mode="fill")
    with pytest.raises(TypeError, match="a NumPy array cannot hold"):
        hg.gather(column(AWARE), [[0]])


def test_an_item_keeps_its_nanoseconds():
    times = np.array([1], "M8[ns]")
    assert hg.gather(pl.Series(times), 0) == times[0]


@each_column
def test_indices(backend, column):
    indices = column([1, None, 0])
    assert items(hg.gather(np.array([9.5, 20.0]), indices, mode="fill")) == [20, 0, 9.5]
    assert items(hg.gather(np.array(["a\0b", "c"]), indices, mode="fill", fill_value="?")) == ["c", "?", "a\0b"]
    assert items(hg.gather(np.eye(2, dtype=">i4"), indices, mode="fill")) == {"0": [0, 0, 1], "1": [1, 0, 0]}
    assert items(hg.gather(pl.Series(WORDS), indices, mode="fill")) == [WORDS[1], None, "a"]
    assert items(hg.gather([5], column([None]), mode="fill")) == [0]
    for values in (np.array([1j]), np.array([2**40], "M8[D]"), np.ones((1, 2, 2))):
        assert_same(hg.gather(values, column([0])), values)
        assert type(hg.gather(values, column([0]))) is np.ndarray
    for mode in ("raise", "clip", "wrap"):
        with pytest.raises(hg.OutOfRangeError, match=r"position \(1,\) is missing"):
            hg.gather([5, 6], indices, mode=mode)
    for bad in ([0.0, None], [True, None], ["0", None]):
        with pytest.raises(TypeError, match="indices must be integers"):
            hg.gather([5, 6], column(bad), mode="fill")


def test_hidden_and_wide_indices(backend):
    hidden = pa.DictionaryArray.from_arrays([0, 1], pa.array([None, 1]))
    assert items(hg.gather([5, 6], hidden, mode="fill")) == [0, 6]
    assert items(hg.gather([5, 6], pa.array([2**64 - 1, None], pa.uint64()), mode="fill", wrap_negative=True)) == [0, 0]
    pairs = pl.DataFrame({"a": pl.Series([2**63 + 1], dtype=pl.UInt64), "b": [-2]})
    assert items(hg.gather([5, 6], pairs, mode="wrap")) == {"a": [6], "b": [5]}


@each_table
def test_decoding(backend, table):
    encoded = table({"1": [1, 0, 0], "0": [0, 1, 0]})
    assert items(hg.from_one_hot(encoded)) == [0, 1, -1]
    for encoder in (hg.OneHot(2), hg.OneHot(classes=[0, 1])):
        assert items(encoder.decode(encoded)) == [1, 0, -1]
    assert items(hg.OneHot(classes=["0", "1"]).decode(encoded, missing="?")) == ["1", "0", "?"]
    with pytest.raises(ValueError, match="not one for each class"):
        hg.OneHot(classes=[1, 2]).decode(encoded)
    with pytest.raises(ValueError, match="encoded has nulls"):
        hg.from_one_hot(table({"a": [1, None]}))
    with pytest.raises(TypeError, match="no one dtype"):
        hg.from_one_hot(table({"a": [2.0**53], "b": [2**53 + 1]}))


@each_column
def test_columns_with_no_class_have_names(column):
    classes = {7: 3, 5: 0}
    encoded = hg.one_hot(column([7, 5]), classes=classes)
    assert list(items(encoded)) == ["5", "unnamed_1", "unnamed_2", "7"]
    assert items(hg.OneHot(classes=classes).decode(encoded.select(list(items(encoded))[::-1]))) == [7, 5]


@pytest.mark.parametrize("call", [lambda x: hg.gather(x, [0]), lambda x: hg.gather([0], x), hg.from_one_hot])
def test_a_lazy_frame_is_refused(call):
    with pytest.raises(TypeError, match=r"LazyFrame.*collect"):
        call(pl.LazyFrame({"a": [0]}))


def test_polars_needs_no_pyarrow():
    code = """
import sys
sys.modules["pyarrow"] = None
import polars as pl, hotgather as hg
frame = pl.DataFrame({"a": ["x", None], "b": pl.Series(["y", "z"], dtype=pl.Categorical)})
print(hg.gather(frame, pl.Series([1, None]), mode="fill", fill_value="?").rows(), hg.gather(frame["b"], [[0]]))
print(hg.OneHot(classes=["a", "b"]).decode(pl.DataFrame({"b": [1], "a": [0]})).to_list())
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=Path(hg.__file__).parents[1], capture_output=True)
    assert done.stdout.decode().splitlines() == ["[(None, 'z'), ('?', '?')] [['y']]", "['b']"], done.stderr


@pytest.mark.parametrize("rows", [[1, 0, 1], [-1], []])
def test_a_few_rows_of_arrow_come_out_as_many_do(rows):
    """Indices of the native integer type go to Arrow's own `take`, and others through our steps."""
    table = pa.table({"word": WORDS, "view": pa.array(WORDS, pa.string_view()), "number": [BIG, None]})
    for data in (table, table.select([0, 2]), table.select([]), table.to_batches()[0], table[0], table[2].chunk(0)):
        quick, general = (hg.gather(data, np.array(rows, dtype)) for dtype in (np.intp, np.int16))
        assert type(quick) is type(general)
        assert quick.equals(general)
        with pytest.raises(hg.OutOfRangeError, match=r"index 2 at position \(1,\)"):
            hg.gather(data, np.array([0, 2]))
