"""`MultiLabelBinarizer`. scikit-learn's own tests of it run in test_their_own_tests.py."""

import doctest
import pickle

import numpy as np
import pytest
from table_kinds import any_table, pd, pl

pytest.importorskip("sklearn")

from sklearn import base, compose, linear_model, pipeline, preprocessing

from hotgather.sklearn import MultiLabelBinarizer

LISTS, JOINED = [["b", "a", "b"], [], None, ["c"]], ["b|a|b", "", None, "c|"]
EXPECTED = [[1, 1, 0], [0, 0, 0], [0, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize("sparse_output", [False, True])
@pytest.mark.parametrize("kind", [int, str])
def test_as_scikit_learn_does(backend, kind, sparse_output):
    rng = np.random.default_rng(0)
    rows = [list(map(kind, rng.integers(0, 200, count))) for count in rng.integers(0, 9, 3000)]
    ours, theirs = (
        each(sparse_output=sparse_output) for each in (MultiLabelBinarizer, preprocessing.MultiLabelBinarizer)
    )
    result, expected = ours.fit_transform(rows), theirs.fit_transform(rows)
    assert (type(result), result.dtype, result.shape) == (type(expected), expected.dtype, expected.shape)
    assert (result != expected).sum() == 0
    assert (ours.classes_.dtype, ours.classes_.tolist()) == (theirs.classes_.dtype, theirs.classes_.tolist())
    assert ours.inverse_transform(result) == [tuple(sorted(set(row))) for row in rows]


@any_table
@pytest.mark.parametrize(("rows", "sep"), [(LISTS, None), (JOINED, "|")])
def test_any_container(backend, table, rows, sep):
    frame = table({"tags": rows})
    for data in (frame, frame["tags"], rows, iter(rows), np.fromiter(rows, object)[:, np.newaxis]):
        assert MultiLabelBinarizer(sep=sep).fit_transform(data).tolist() == EXPECTED


@pytest.mark.parametrize("column", ["tags", ["tags"]])
def test_in_a_column_transformer(column):
    frame = pd.DataFrame({"tags": JOINED, "age": [1, 2, 3, 4]}, list("wxyz"))
    columns = compose.ColumnTransformer([("t", MultiLabelBinarizer(sep="|"), column)], remainder="passthrough")
    model = pipeline.make_pipeline(columns.set_output(transform="pandas"), linear_model.LogisticRegression())
    result = base.clone(model).fit(frame, [0, 1, 0, 1])[0].transform(frame)
    assert result.columns.tolist() == ["t__a", "t__b", "t__c", "remainder__age"]
    assert (result.index.tolist(), result.iloc[:, :3].to_numpy().tolist()) == (list("wxyz"), EXPECTED)


def test_a_pickle_has_public_names_and_keeps_the_output_setting():
    binarizer = MultiLabelBinarizer(sep="|").set_output(transform="polars").fit(pl.DataFrame({"tags": JOINED}))
    binarizer.transform(["a"])
    stored = pickle.dumps(binarizer)
    assert b"hotgather._" not in stored
    assert b"_known" not in stored
    assert pickle.loads(stored).transform(["c|a"]).to_dicts() == [{"a": 1, "b": 0, "c": 1}]
    with pytest.raises(ValueError, match="other"):
        binarizer.transform(pl.DataFrame({"other": JOINED}))


def test_an_unknown_tag_is_left_out_with_a_warning():
    with pytest.warns(UserWarning, match=r"unknown class\(es\) \['z'\]") as caught:
        assert MultiLabelBinarizer().fit(y=LISTS).transform([["z", "a", None]]).tolist() == [[1, 0, 0]]
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        ([["a"], "ab"], TypeError, "'ab' at row 1, where a list of tags belongs. To split text into tags, pass `sep`"),
        (pd.DataFrame({"t": ["ab"]}), TypeError, "column 't' has 'ab' at row 0.*`sep`"),
        ([[1], 2], TypeError, "2 at row 1"),
        (pd.DataFrame({"t": [[1]], "u": [[1]]}), ValueError, "2 columns"),
        ("ab", ValueError, "sequence of rows"),
        (pl.LazyFrame({"t": [[1]]}), TypeError, "LazyFrame"),
    ],
)
def test_bad_input(data, error, message):
    with pytest.raises(error, match=message):
        MultiLabelBinarizer().fit(data)


def test_the_example():
    example = doctest.DocTestParser().get_doctest(MultiLabelBinarizer.__doc__, {}, "binarizer", None, 0)
    assert doctest.DocTestRunner(verbose=False).run(example) == (0, 4)


def test_one_row_is_split_in_any_form():
    binarizer = MultiLabelBinarizer(sep="|").fit(pd.DataFrame({"tags": JOINED}))
    for row in (["a|c"], [["a|c"]], [["a", "c"]], np.array([["a|c", "a"]])):
        assert binarizer.transform(row).tolist() == [[1, 0, 1]]


def test_the_rows_may_be_called_y_and_a_subclass_is_heard():
    class Doubled(MultiLabelBinarizer):
        def transform(self, X):
            return 2 * super().transform(X)

    assert MultiLabelBinarizer().fit_transform(y=LISTS).tolist() == EXPECTED
    assert Doubled().fit_transform(iter([["a"]])).tolist() == [[2]]
