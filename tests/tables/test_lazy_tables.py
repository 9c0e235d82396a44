"""Polars LazyFrames and Dask DataFrames give lazy results, which equal those of the whole table."""

import numpy as np
import pytest
from table_kinds import as_lists, bits, pa, pd, pl

import hotgather as hg

dask, dd = pytest.importorskip("dask"), pytest.importorskip("dask.dataframe")
pytest.importorskip("sklearn")

from hotgather.sklearn import OneHotEncoder  # noqa: E402

# Polars would take the first two names for patterns in an expression, and the third is one that we might add.
COLUMNS = {
    "^a.*$": [None, None, "y", "x", "y", "z"],
    "*": ["p.q", None, "q", "", "r.p", "p"],
    "row": [3, 1, 1, 3, 2, 3],
    "ab": [0.5, 1.5, 0.5, 0.5, None, 0.5],
}


class Polars:
    eager, kind = pl.DataFrame, pl.LazyFrame

    @staticmethod
    def lazy(frame, on_read=None):
        def read(chunk):
            on_read(len(chunk))
            return chunk

        whole = pl.concat([frame[start : start + 2].lazy() for start in range(0, len(frame), 2)])
        return whole if on_read is None else whole.map_batches(read, schema=frame.schema, streamable=True)

    @staticmethod
    def compute(frame):
        return frame.collect(engine="streaming")


class Dask:
    eager, kind = pd.DataFrame, dd.DataFrame

    @staticmethod
    def lazy(frame, on_read=None):
        def read(start):
            if on_read is not None:
                on_read(2)
            return frame[start : start + 2]

        return dd.from_map(read, range(0, len(frame), 2), meta=frame[:0])

    @staticmethod
    def compute(frame):
        result = frame.compute()
        assert list(map(str, result.dtypes)) == list(map(str, frame.dtypes))
        return result


any_engine = pytest.mark.parametrize("engine", [Polars, Dask])


@any_engine
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sep": {"*": "."}, "dummy_na": True},
        {"columns": ["ab", "^a.*$", "row"], "drop_first": True, "dtype": "u1", "prefix": ["x", "y", "z"]},
        {"categories": {"row": [3, 7]}, "handle_unknown": "ignore"},
    ],
)
def test_dummies_equal_those_of_the_whole_table(engine, options):
    frame = engine.eager(COLUMNS)
    result = hg.get_dummies(engine.lazy(frame), **options)
    assert type(result) is engine.kind
    computed, expected = (pa.table(each) for each in (engine.compute(result), hg.get_dummies(frame, **options)))
    assert as_lists(computed) == as_lists(expected)


@any_engine
def test_the_table_is_read_once_at_most(engine):
    reads = []
    frame = engine.lazy(engine.eager({"a": list("xyzxyz"), "b": list("pqpqpq")}), reads.append)
    hg.get_dummies(frame, categories={"a": list("xyz"), "b": list("pq")})
    assert not reads
    hg.get_dummies(frame)
    assert sum(reads) == 6
    encoder = OneHotEncoder(sparse_output=False).fit(frame)
    encoder.transform(frame)
    assert sum(reads) == 12


def test_categories_come_from_the_dtype_where_it_lists_them():
    reads, expected = [], bits(a_z="00", a_y="10", a_x="01")
    enum = pl.DataFrame({"a": pl.Series(["y", "x"], dtype=pl.Enum(list("zyx")))})
    categorical = pd.DataFrame({"a": pd.Categorical(["y", "x"], list("zyx"))})
    for engine, frame in [(Polars, enum), (Dask, categorical)]:
        result = hg.get_dummies(engine.lazy(frame, reads.append))
        assert not reads
        assert as_lists(engine.compute(result)) == expected
        reads.clear()


def test_categories_that_dask_does_not_know_are_found():
    frame = dd.from_pandas(pd.DataFrame({"a": list("yyxz"), "b": list("pqpq")}), npartitions=2).astype("category")
    result = hg.get_dummies(frame, columns=["a"])
    assert as_lists(Dask.compute(result))[1:] == bits(a_x="0010", a_y="1100", a_z="0001")
    assert not result["b"].cat.known
    assert as_lists(Dask.compute(hg.get_dummies(frame["a"]))) == bits(x="0010", y="1100", z="0001")


def test_a_polars_query_goes_on_from_the_dummies():
    frame = pl.LazyFrame({"id": [1, 2, 3], "tags": [["b"], ["a", "b"], None]})
    result = hg.get_dummies(frame, columns=["tags"])
    assert result.filter(pl.col("tags_b")).select("id").collect()["id"].to_list() == [1, 2]
    assert result.slice(1, 1).collect().rows() == [(2, True, True)]
    assert result.filter(pl.col("id") > 5).collect().shape == (0, 3)


@pytest.mark.parametrize(("engine", "row"), [(Polars, "row 5"), (Dask, "row 1 of partition 2")])
def test_an_error_names_the_row(engine, row):
    frame = engine.lazy(engine.eager({"a": list("xxxxxz")}))
    with pytest.raises(ValueError, match=f"column 'a' has 'z' at {row},"):
        engine.compute(hg.get_dummies(frame, categories=["x"]))
    with pytest.raises(ValueError, match=f"column 'a', such as 'z' at {row}"):
        OneHotEncoder(categories=[["x"]]).fit(frame)


@any_engine
@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
@pytest.mark.parametrize("options", [{}, {"min_frequency": 0.3, "drop": "first", "dtype": np.uint8}])
def test_the_encoder_equals_one_that_saw_the_whole_table(engine, options, output):
    frame = engine.eager(COLUMNS)
    whole = OneHotEncoder(sparse_output=False, **options).fit(frame)
    encoder = OneHotEncoder(sparse_output=False, **options).set_output(transform=output)
    result = encoder.fit_transform(engine.lazy(frame))
    assert type(result) is engine.kind
    encoder.fit([["a later fit does not change the result"]])
    expected = zip(whole.get_feature_names_out(), whole.transform(frame).T.tolist(), strict=True)
    assert as_lists(engine.compute(result)) == list(expected)


@any_engine
def test_a_sparse_result_is_computed_at_once(engine):
    frame = engine.eager(COLUMNS)
    result, expected = (OneHotEncoder().fit_transform(each) for each in (engine.lazy(frame), frame))
    assert type(result) is type(expected)
    assert np.array_equal(result.toarray(), expected.toarray())


def test_chunks_with_no_rows():
    frame = dd.from_pandas(pd.DataFrame({"a": list("xxyy")}), npartitions=2)
    some = frame[frame["a"] == "y"]
    assert as_lists(Dask.compute(hg.get_dummies(some))) == bits(a_y="11")
    assert as_lists(Dask.compute(OneHotEncoder(sparse_output=False).fit_transform(some))) == bits(a_y="11")
    for nothing in (frame[frame["a"] == "z"], pl.LazyFrame({"a": ["x"]}).head(0)):
        with pytest.raises(ValueError, match="no rows"):
            OneHotEncoder().fit(nothing)


@pytest.mark.parametrize("dummy_na", [False, True])
@pytest.mark.parametrize(
    "column",
    [
        pd.Series([3, 1, 1, 2]),
        pd.Series([3, None, 1, 2**60], dtype="Int64"),
        pd.Series(["b", "a", None, "b"]),
        pd.Series(["b", 1, None, "b"]),
        pd.Series(pd.to_timedelta([2, 1, None, 1], "D")),
        pd.Series(pd.to_datetime([2, 1, None, 1], unit="ns")),
        pd.Series(pd.cut([1, 3, np.nan, 1], [0, 2, 4])),
    ],
    ids=lambda column: str(column.dtype),
)
def test_dask_gives_the_names_and_dtypes_of_pandas(column, dummy_na):
    with dask.config.set({"dataframe.convert-string": column.dtype != object}):
        for data in (column, column.to_frame("x")):
            result = hg.get_dummies(dd.from_pandas(data, 2), columns=["x"], dummy_na=dummy_na).compute()
            pd.testing.assert_frame_equal(result, pd.get_dummies(data, columns=["x"], dummy_na=dummy_na))


def test_a_subclass_stays_lazy_under_set_output():
    class Doubled(OneHotEncoder):
        def transform(self, X):
            return super().transform(X).select(pl.all() * 2)

    encoder = Doubled(sparse_output=False).set_output(transform="pandas")
    assert encoder.fit_transform(pl.LazyFrame({"a": ["x"]})).collect().rows() == [(2,)]


@any_engine
def test_values_from_many_chunks(engine):
    frame = engine.eager({"a": [f"word {number % 37}" for number in range(80, 0, -1)]})
    assert as_lists(engine.compute(hg.get_dummies(engine.lazy(frame)))) == as_lists(hg.get_dummies(frame))
