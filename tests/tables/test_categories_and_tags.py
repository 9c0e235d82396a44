"""`get_dummies` with given categories, and on tags."""

from datetime import date
from types import MappingProxyType

import numpy as np
import pytest
from processes import traced_memory
from table_kinds import any_table, as_lists, bits, pa, pd, pl

import hotgather as hg

pytestmark = pytest.mark.usefixtures("backend")
PETS = {"pet": ["dog", None, "cat"], "legs": [4, 2, 4]}


@any_table
def test_categories_fix_the_dummies_and_their_order(table):
    categories = MappingProxyType({"legs": [4, 3, 2], "pet": np.array(["emu", "dog", "cat"])})
    expected = bits(pet_emu="000", pet_dog="100", pet_cat="001", legs_4="101", legs_3="000", legs_2="010")
    assert as_lists(hg.get_dummies(table(PETS), categories=categories)) == expected
    result = hg.get_dummies(table(PETS), columns=["pet"], categories={"legs": [4, 2]}, drop_first=True, dummy_na=True)
    assert as_lists(result) == bits(pet_dog="100", pet_nan="010", legs_2="010", legs_nan="000")


@any_table
def test_an_unknown_value_is_an_error_or_zeros(table):
    with pytest.raises(ValueError, match="column 'pet' has 'cat' at row 2, which is not among") as caught:
        hg.get_dummies(table(PETS), categories=["dog"])
    assert (caught.value.position, caught.value.value) == ((2, 0), "cat")
    result = hg.get_dummies(table(PETS), categories=["dog"], handle_unknown="ignore", dummy_na=True)
    assert as_lists(result)[1:] == bits(pet_dog="100", pet_nan="010")


@any_table
def test_categories_match_by_value_whatever_the_dtype(table):
    days = [date(2027, 1, 2), date(2027, 1, 1)]
    columns = {"n": [2.0, None], "f": np.float32([0.1, 0.5]), "day": days, "blank": [np.nan, np.nan]}
    result = hg.get_dummies(table(columns), categories={"n": [1, 2], "f": [0.1, 0.5], "day": days, "blank": ["a"]})
    assert [values for _, values in as_lists(result)] == [[0, 0], [1, 0], [1, 0], [0, 1], [1, 0], [0, 1], [0, 0]]


def test_a_category_that_no_row_uses_is_not_unknown():
    for column in (pd.Series(pd.Categorical(["b"], ["a", "b"])), pl.Series(["b"], dtype=pl.Enum(["a", "b"]))):
        assert as_lists(hg.get_dummies(column, categories=["c", "b"])) == bits(c="0", b="1")


@any_table
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"categories": {"pet": ["a", "a"]}}, ValueError, "'a' twice"),
        ({"categories": ["a", None]}, ValueError, "dummy_na"),
        ({"categories": {"a", "b"}}, TypeError, "in their order"),
        ({"categories": "ab"}, TypeError, "list of values"),
        ({"categories": {"pets": ["a"]}}, KeyError, "pets"),
        ({"categories": ["a"], "columns": ["pet", "legs"]}, TypeError, "2 columns are encoded"),
        ({"categories": {"legs": [4, 2, "4"]}}, ValueError, "the name 'legs_4'"),
        ({"handle_unknown": "warn"}, ValueError, "handle_unknown"),
        ({"sep": ""}, ValueError, "sep is empty"),
        ({"sep": ["|"]}, TypeError, "sep must be a string"),
        ({"sep": {"pets": "|"}}, KeyError, "pets"),
        ({"sep": {"legs": "|"}}, TypeError, "column 'legs' has 4 at row 0"),
    ],
)
def test_bad_arguments(table, options, error, message):
    with pytest.raises(error, match=message):
        hg.get_dummies(table(PETS), **options)


@any_table
@pytest.mark.parametrize("dtype", [None, "f4"])
def test_lists_and_joined_text_give_the_same_dummies(table, dtype):
    lists, joined = [["b", "a", "b"], [], None, ["é"]], ["b.a..b", ".", None, "é."]
    expected = [("n", [1, 2, 3, 4]), *bits(t_a="1000", t_b="1000", t_é="0001")]
    assert as_lists(hg.get_dummies(table({"t": lists, "n": [1, 2, 3, 4]}), columns=["t"], dtype=dtype)) == expected
    assert as_lists(hg.get_dummies(table({"t": joined, "n": [1, 2, 3, 4]}), sep=".", dtype=dtype)) == expected
    for column, sep in [(lists, None), (joined, ".")]:
        options = {"sep": sep, "categories": {"t": ["é", "b"]}, "dtype": dtype}
        result = hg.get_dummies(table({"t": column}), dummy_na=True, handle_unknown="ignore", **options)
        assert as_lists(result) == bits(t_é="0001", t_b="1000", t_nan="0010")
        with pytest.raises(ValueError, match="column 't' has 'é' at row 3"):
            hg.get_dummies(table({"t": column}), sep=sep, categories={"t": ["a", "b"]})


TEXT_COLUMNS = {
    "str": lambda rows: pd.Series(rows, dtype="str"),
    "object": lambda rows: pd.Series(rows, dtype=object),
    "category": lambda rows: pd.Series(rows, dtype="category"),
    "list": list,
    "polars": pl.Series,
    "polars categorical": lambda rows: pl.Series(rows, dtype=pl.Categorical),
    "arrow views": lambda rows: pa.array(rows, pa.string_view()),
    "arrow chunks": lambda rows: pa.chunked_array([pa.array(["x", *rows[:7]])[1:], rows[7:]], pa.string()),
}


@pytest.mark.parametrize("sep", ["|", ", ", "aa", "é"])
@pytest.mark.parametrize("kind", TEXT_COLUMNS)
def test_text_is_split_as_python_splits_it(kind, sep):
    rng = np.random.default_rng(0)
    rows = ["".join(rng.choice(["a", "b", "è", ",", sep, sep, "long word"], rng.integers(7))) for _ in range(400)]
    rows[5::9] = [None] * len(rows[5::9])
    tags = [set(row.split(sep)) - {""} if row else set() for row in rows]
    expected = [(tag, [tag in row for row in tags]) for tag in sorted(set().union(*tags))]
    assert as_lists(hg.get_dummies(TEXT_COLUMNS[kind](rows), sep=sep)) == expected


def test_joined_tags_are_as_in_pandas():
    column = pd.Series(["b|a", None, "c", ""], list("wxyz"), object)
    pd.testing.assert_frame_equal(hg.get_dummies(column, sep="|"), column.str.get_dummies("|").astype(bool))


@pytest.mark.parametrize("options", [{"sparse": True}, {"dtype": "boolean"}, {"dtype": "bool[pyarrow]"}])
def test_tags_in_pandas_extension_arrays(options):
    result = hg.get_dummies(pd.Series([["b", "a", "b"], [], ["b"]]), **options)
    assert as_lists(result) == bits(a="100", b="101")
    assert not isinstance(result.dtypes["a"], np.dtype)


def test_which_collections_are_tags():
    expected = [(1, [True, False]), (2, [True, True])]
    for rows in ([{2, 1}, {2}], [np.array([2, 1]), np.array([2])], [[2, 1], (2,)]):
        assert as_lists(hg.get_dummies(pd.Series(rows))) == expected
    for column in (pl.Series([[2, 1], [2, 2]], dtype=pl.Array(pl.Int8, 2)), pa.array([[2, 1, None], [2]])):
        assert as_lists(hg.get_dummies(column)) == [(str(name), values) for name, values in expected]
    tuples = pd.Series([(2, 1), (2,)])
    pd.testing.assert_frame_equal(hg.get_dummies(tuples), pd.get_dummies(tuples))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([["a"], "b"], {"columns": ["t"]}, "column 't' has 'b' at row 1, where a list of tags belongs"),
        ([["a"], [["b"]]], {"columns": ["t"]}, r"column 't' has \['b'\] at row 1, which cannot be a tag"),
        ([["a"], [1]], {"columns": ["t"]}, "column 't' cannot be sorted"),
        (["a", 1], {"sep": "|"}, "column 't' has 1 at row 1"),
        ([["a"]], {}, "name the column in the `columns`"),
    ],
)
def test_bad_tags(rows, options, message):
    with pytest.raises(TypeError, match=message):
        hg.get_dummies(pd.DataFrame({"t": rows}), **options)


def test_text_that_lies_outside_its_buffer_is_not_split():
    offsets = np.int32([0, 2, 4])
    column = pa.Array.from_buffers(pa.string(), 2, [None, pa.py_buffer(offsets), pa.py_buffer(b"a|bc")])
    offsets[1] = 10**6
    with pytest.raises(ValueError, match="malformed"):
        hg.get_dummies(column, sep="|")


def test_tags_of_many_rows_are_made_a_few_columns_at_a_time():
    rows = 2**22
    column = pa.ListArray.from_arrays(np.minimum(np.arange(rows + 1, dtype="i4"), 9), np.arange(9)[::-1].copy())
    result = hg.get_dummies(column)
    assert [np.flatnonzero(dummy).tolist() for dummy in result.columns] == [[8 - tag] for tag in range(9)]


def test_splitting_makes_no_object_for_each_tag(compiled):
    rows, tags_in_a_row = 20_000, 10
    column = pd.Series(["|".join(["tag"] * tags_in_a_row)] * rows, dtype="str")
    _, peak = traced_memory(lambda: hg.get_dummies(column, sep="|"))
    assert peak < 44 * rows * tags_in_a_row  # a string as short as these takes that much, with no pointer to it


@any_table
def test_one_separator_splits_text_wherever_it_is_and_nothing_else(table):
    columns = {"joined": ["a|b", None], "listed": [["a|b", None], ["c"]], "flag": [True, None], "raw": [b"a|b", None]}
    result = hg.get_dummies(table(columns), columns=list(columns), sep="|")
    expected = bits(joined_a="10", joined_b="10", listed_a="10", listed_b="10", listed_c="01", flag_True="10")
    assert as_lists(result) == [*expected, ("raw_b'a|b'", [True, False])]
