"""The graph that skl2onnx makes of our encoder gives what `transform` gives."""

import numpy as np
import pytest

pd, skl2onnx, onnxruntime = (pytest.importorskip(name) for name in ("pandas", "skl2onnx", "onnxruntime"))

from sklearn import compose, ensemble, linear_model, pipeline, preprocessing  # noqa: E402

from hotgather.sklearn import OneHotEncoder  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Found unknown")

BIG = 2**53 + 1
TRAIN = pd.DataFrame(
    {
        "word": ["é", "b", "b", None, "c", "b"],
        "id": [BIG, BIG - 1, 1, 1, -5, 1],
        "share": [1.0, 1.5, 1.5, np.nan, 0.1, 0.1 + 1e-12],
        "narrow": np.float32([0.1, 0.1, 0, 2, 2, 0.1]),
        "flag": [True, False, True, True, True, True],
    }
)
UNSEEN = pd.DataFrame(
    {"word": ["z", ""], "id": [BIG + 1, 0], "share": [1.25, 2], "narrow": np.float32([np.nan, -0.0]), "flag": False}
)


def run(model, table):
    """Export the model, and return the graph's outputs for the table."""
    is_frame = isinstance(table, pd.DataFrame)
    graph = skl2onnx.to_onnx(model, TRAIN[table.columns] if is_frame else table)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    feeds = {each.name: table[[each.name]].to_numpy() if is_frame else table for each in session.get_inputs()}
    return session.run(None, feeds)


@pytest.mark.parametrize("handle_unknown", ["error", "ignore", "infrequent_if_exist", "warn"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"drop": "first", "dtype": np.float32},
        {"drop": "if_binary", "dtype": np.int64},
        {"drop": ["b", 1, 1.5, 2.0, True], "dtype": bool},
        {"min_frequency": 2, "dtype": np.uint8},
        {"max_categories": 1, "drop": "first", "min_frequency": 6},
        {"max_categories": 3, "drop": "first"},
        {"categories": [["c", "é", "b", "y", np.nan], [-5, 1, BIG - 1, BIG], [0.1, 0.1 + 1e-12, 1, 1.5, np.nan]]},
    ],
)
def test_each_option(options, handle_unknown):
    names = TRAIN.columns[: len(options.get("categories", TRAIN.columns))]
    encoder = OneHotEncoder(handle_unknown=handle_unknown, sparse_output=False, **options).fit(TRAIN[names])
    table = (TRAIN if handle_unknown == "error" else pd.concat([TRAIN, UNSEEN]))[names]
    np.testing.assert_array_equal(run(encoder, table)[0], encoder.transform(table), strict=True)


@pytest.mark.parametrize("name", ["word", "id", "share"])
def test_an_unknown_value_fails_and_names_its_column(name):
    with pytest.raises(Exception, match=f"unknown_value_in_{name}"):
        run(OneHotEncoder().fit(TRAIN), TRAIN[:2].assign(**{name: UNSEEN[name]}))


def test_infinity_fails_as_it_does_in_transform():
    with pytest.raises(Exception, match="unknown_value_in_share"):
        run(OneHotEncoder(handle_unknown="ignore").fit(TRAIN), TRAIN.assign(share=-np.inf))


@pytest.mark.parametrize("table", [np.float32([[1, 2], [1.5, 2], [7, 3]]), np.int32([[1, 2], [7, 3]])])
def test_a_fraction_is_not_the_integer_below_it(table):
    encoder = OneHotEncoder(handle_unknown="ignore").fit([[1, 2], [2, 3]])
    assert run(encoder, table)[0].tolist() == encoder.transform(table).toarray().tolist()


@pytest.mark.parametrize(
    "learner", [linear_model.LogisticRegression(), ensemble.RandomForestClassifier(3, random_state=0)]
)
@pytest.mark.parametrize("scaled", [[], ["narrow"]])
def test_a_pipeline_with_columns_of_several_dtypes(learner, scaled):
    encoder = OneHotEncoder(handle_unknown="ignore")
    steps = [("labels", encoder, ["word", "id", "share"]), ("numbers", preprocessing.StandardScaler(), scaled)]
    model = pipeline.make_pipeline(compose.ColumnTransformer(steps), learner).fit(TRAIN, [0, 1, 0, 1, 1, 0])
    table = pd.concat([TRAIN, UNSEEN.fillna(1)])
    chances = [row[1] for row in run(model, table)[1]]
    np.testing.assert_allclose(chances, model.predict_proba(table)[:, 1], atol=1e-5)


def test_what_cannot_be_exported():
    with pytest.raises(TypeError, match=r"column 0 has the categories .* but its input in the graph has numbers"):
        run(OneHotEncoder().fit([["a"]]), np.ones((1, 1)))
    with pytest.raises(ValueError, match="2 columns, but it has 1"):
        run(OneHotEncoder().fit([[1]]), np.ones((1, 2)))


def test_none_and_nan_stay_apart_if_both_are_categories():
    table = np.array([["x"], [None], [np.nan]], object)
    assert run(OneHotEncoder().fit(table), table.astype(str))[0].tolist() == np.eye(3).tolist()
