"""The same values give the same result in every container, as a whole table, in chunks and row by row."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import hotgather as hg

pa, pl, pd = (pytest.importorskip(name) for name in ("pyarrow", "polars", "pandas"))
OneHotEncoder = pytest.importorskip("hotgather.sklearn").OneHotEncoder
pytestmark = pytest.mark.usefixtures("backend")

BERLIN = ZoneInfo("Europe/Berlin")
# The middle two have the same time on the wall clock.
AUTUMN = [dt.datetime(2024, 10, 27, 0, 30, tzinfo=dt.UTC) + dt.timedelta(hours=hour) for hour in range(-1, 3)]
# For each kind of column: its values, its Arrow type, and pandas's nullable dtype.
KINDS = {
    "text": (["", "a", "nan", "é", "longer than twelve bytes"], pa.string(), "string[python]"),
    "float": ([-1.5, -0.0, 0.0, 2.0, float("nan")], pa.float64(), "Float64"),
    "int": ([-1, 0, 7], pa.int64(), "Int64"),
    "wide int": ([1, 2**60, 2**60 + 1], pa.int64(), "Int64"),
    "bool": ([False, True], pa.bool_(), "boolean"),
    "time": ([time.replace(tzinfo=None) for time in AUTUMN], pa.timestamp("us"), "M8[ns]"),
    "zoned time": ([time.astimezone(BERLIN) for time in AUTUMN], pa.timestamp("us", "Europe/Berlin"), "M8[ms, UTC]"),
}


def arrow(values, kind):
    return pa.array(values, KINDS[kind][1])


def sliced(values, kind):
    return arrow([None, *KINDS[kind][0], *values, None], kind)[1 + len(KINDS[kind][0]) : -1]


def chunked(values, kind):
    return pa.chunked_array([sliced(values[at : at + 3], kind) for at in range(0, len(values), 3)])


def dictionaries(values, kind):
    return pa.chunked_array([chunk.dictionary_encode() for chunk in chunked(values, kind).chunks])


def nullable(values, kind):
    instants = [value and value.astimezone(dt.UTC) for value in values] if kind == "zoned time" else values
    return pd.Series(instants, dtype=KINDS[kind][2])


COLUMNS = {
    "pandas objects": lambda values, kind: pd.Series(values, dtype=object),
    "pandas nullable": nullable,
    "pandas categorical": lambda values, kind: nullable(values, kind).astype("category"),
    "pandas from Arrow": lambda values, kind: arrow(values, kind).to_pandas(integer_object_nulls=kind == "wide int"),
    "pandas Arrow": lambda values, kind: pd.Series(pd.arrays.ArrowExtensionArray(chunked(values, kind))),
    "polars": lambda values, kind: pl.Series(sliced(values, kind)),
    "polars chunks": lambda values, kind: pl.from_arrow(chunked(values, kind), rechunk=False),
    "arrow": sliced,
    "arrow inferred": lambda values, kind: pa.array(values),
    "arrow chunks": chunked,
    "arrow dictionaries": dictionaries,
}


def table(container, rows, kinds):
    columns = {kind: COLUMNS[container]([row[kind] for row in rows], kind) for kind in kinds}
    return {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}[container.split()[0]](columns)


def meaning(value):
    """The test's own account of which values are the same, and of their order."""
    if value is None or value != value:
        return (1,)
    return 0, value.timestamp() if getattr(value, "tzinfo", None) else value


def draw_rows(rng, kinds, count):
    pools = {kind: [*KINDS[kind][0], None] for kind in kinds}
    return [{kind: pool[rng.integers(len(pool))] for kind, pool in pools.items()} for _ in range(count)]


def dense(result):
    return np.column_stack(result.columns) if isinstance(result, pa.Table) else result.to_numpy()


@pytest.mark.parametrize("fitted_on", COLUMNS)
def test_an_encoder_serves_any_container(fitted_on):
    rng = np.random.default_rng(list(COLUMNS).index(fitted_on))
    for served_from in COLUMNS:
        kinds = rng.permutation(list(KINDS))[:3].tolist()
        train, test = draw_rows(rng, kinds, 8), draw_rows(rng, kinds, 7)
        for row in train:  # or a column of objects would have two missing categories
            row.update({kind: None for kind, value in row.items() if value != value})
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(table(fitted_on, train, kinds))
        categories = [(kind, each) for kind in kinds for each in sorted({meaning(row[kind]) for row in train})]
        expected = [[meaning(row[kind]) == each for kind, each in categories] for row in test]
        for step in (7, 4, 1):
            batches = [table(served_from, test[at : at + step], kinds) for at in range(0, len(test), step)]
            assert np.vstack(list(map(encoder.transform, batches))).tolist() == expected, (served_from, kinds, step)


@pytest.mark.parametrize("container", COLUMNS)
@pytest.mark.parametrize("kind", KINDS)
def test_one_hot_and_dummies(container, kind):
    values = [row[kind] for row in draw_rows(np.random.default_rng(0), [kind], 20)]
    classes = list({meaning(value): value for value in values}.values())
    expected = [[meaning(value) == meaning(each) for each in classes] for value in values]
    for step in (20, 1):
        batches = [COLUMNS[container](values[at : at + step], kind) for at in range(0, len(values), step)]
        assert np.vstack([dense(hg.one_hot(batch, classes=classes)) for batch in batches]).tolist() == expected
    dummies = dense(hg.get_dummies(COLUMNS[container](values, kind), dummy_na=True))
    assert sorted(dummies.T.tolist()) == sorted(np.transpose(expected).tolist())


@pytest.mark.parametrize("policy", ["error", "ignore", "infrequent_if_exist", "warn"])
@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("fitted", "given"), [(["1", "2"], [1, None]), ([1, 2], ["1", None]), ([dt.date(2020, 1, 1)], ["2020-01-01"])]
)
def test_values_of_another_type_are_an_error(policy, make, fitted, given):
    encoder = OneHotEncoder(handle_unknown=policy).fit(make({"zip": [*fitted, None]}))
    with pytest.raises(TypeError, match=r"in column 'zip', such as .* at row 0, but its categories are") as caught:
        encoder.transform(make({"zip": given}))
    assert isinstance(caught.value, ValueError)
    with pytest.raises(TypeError, match="but its categories are"):
        OneHotEncoder(categories=[fitted], handle_unknown=policy).fit(make({"zip": given}))


@pytest.mark.parametrize("fitted", [["a", None], [1.5, None], [dt.datetime(2020, 1, 1), None]])
@pytest.mark.parametrize("dtype", [object, float, "str", "Int64", "boolean", "M8[s]", "m8[s]", "category"])
def test_a_column_of_blanks_fits_any_encoder(fitted, dtype):
    blanks = pd.DataFrame({"k": pd.Series([None] * 60, dtype=dtype)})
    for encoder in (OneHotEncoder().fit(pl.DataFrame({"k": fitted})), OneHotEncoder(categories=[fitted]).fit(blanks)):
        assert encoder.transform(blanks).indices.tolist() == [1] * 60


def test_none_and_nan_stay_apart_if_both_were_fitted():
    table = pd.DataFrame({"k": pd.Series(["a", None, np.nan], dtype=object)})
    assert OneHotEncoder().fit(table).transform(table[::-1]).indices.tolist() == [2, 1, 0]


def test_signed_zeros_are_one_category():
    encoder = OneHotEncoder().fit(pl.DataFrame({"f": [-0.0, 0.0, 1.0], "s": ["a"] * 3}))
    assert encoder.get_feature_names_out().tolist() == ["f_0.0", "f_1.0", "s_a"]


def test_given_categories_are_not_cut_to_the_column_s_dtype():
    encoder = OneHotEncoder(categories=[[1.5, 2, np.nan]], handle_unknown="ignore").fit([[1], [2]])
    assert encoder.transform([[1], [1.5], [np.nan]]).toarray().tolist() == [[0, 0, 0], [1, 0, 0], [0, 0, 1]]


def test_a_list_of_rows_keeps_each_value():
    encoder = OneHotEncoder().fit(pd.DataFrame({0: pd.array([2**60, 2**60 + 1, None]), 1: [b"a", b"a", None]}))
    assert encoder.transform([[2**60 + 1, b"a"], [np.nan, np.nan]]).indices.tolist() == [1, 3, 2, 4]
    encoder = OneHotEncoder().fit(pd.DataFrame({0: pd.array([2**60, 2**60 + 1, None])}))
    assert encoder.transform([[2**60 + 1], [np.nan]]).indices.tolist() == [1, 2]


def test_text_for_periods_is_an_error():
    encoder = OneHotEncoder(handle_unknown="ignore").fit(pd.period_range("2024-01", periods=2, freq="M").to_frame())
    with pytest.raises(TypeError, match="Found text"):
        encoder.transform([["2024-01"]])
