"""`OneHotEncoder` against that of scikit-learn."""

import doctest
import pickle
import warnings

import numpy as np
import pytest
from processes import traced_memory
from random_arrays import pick

sklearn = pytest.importorskip("sklearn")
pd = pytest.importorskip("pandas")
frames = pytest.importorskip("frames")

import joblib  # noqa: E402
from sklearn import compose, linear_model, model_selection, pipeline, preprocessing  # noqa: E402
from sklearn.utils import estimator_checks  # noqa: E402

from hotgather.sklearn import OneHotEncoder  # noqa: E402

# scikit-learn refuses the others, or cannot transform what it has fitted.
KINDS = sorted(set(frames.KINDS) - {"string", "arrow string", "mixed", "time", "zoned time"})
PETS = pd.DataFrame({"pet": ["dog", "cat", None, "dog", "emu", "dog"], "legs": [4, 4, 2, 4, 2, 3]})


def outcome(call):
    """The result or the kind of error, and whether there was a warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call()
        except (TypeError, ValueError) as error:
            result = TypeError if isinstance(error, TypeError) else ValueError
    return result, any("unknown" in str(warning.message) for warning in caught)


def same(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            same(*pair)
    elif hasattr(theirs, "toarray"):
        same([ours.indptr, ours.indices, ours.toarray()], [theirs.indptr, theirs.indices, theirs.toarray()])
    elif isinstance(theirs, np.ndarray):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert ((ours == theirs) | ((ours != ours) & (theirs != theirs))).all()
    else:
        assert ours == theirs


def draw_parameters(rng):
    choices = {
        "drop": [None, None, "first", "if_binary"],
        "sparse_output": [True, False],
        "dtype": [np.float64, np.int8, bool],
        "handle_unknown": ["error", "ignore", "infrequent_if_exist", "warn"],
        "min_frequency": [None, None, 3, 0.2],
        "max_categories": [None, None, 1, 3],
    }
    return {name: pick(rng, values) for name, values in choices.items()}


def with_shared_missing_values(rng, *tables):
    """scikit-learn tells None from NaN even where only one is a category, and we do not. So here they never meet."""
    missing = pick(rng, [None, np.nan])
    tables = [table.copy() for table in tables]
    for table in tables:
        for name in table.columns[table.dtypes == np.dtype(object)]:
            table[name] = pd.Series([missing if pd.isna(x) else x for x in table[name]], table.index, object)
    return tables


def contained(rng, frame, container):
    if container in ("polars", "pyarrow"):
        return frames.as_columnar(rng, frame, container)
    return frame if container == "pandas" else frame.to_numpy(None if container == "list" else container)


@pytest.mark.parametrize(
    ("container", "kinds"),
    [
        ("pandas", KINDS),
        ("pandas", KINDS[::2]),
        (object, ["object", "object numbers", "whole int"]),
        ("U", ["whole int", "float32"]),
        (">f8", ["float", "whole int"]),
        ("polars", ["str", "category", "nullable int", "float", "whole bool"]),
        ("polars", ["nullable int", "float32", "narrow int"]),
        ("pyarrow", ["str", "nullable int", "float", "nullable bool"]),
    ],
)
def test_as_scikit_learn_does(backend, container, kinds):
    rng, encoded = np.random.default_rng(len(kinds)), 0
    for _ in range(25):
        frame, parameters = frames.draw_frame(rng, kinds, 1), draw_parameters(rng)
        later = frames.draw_frame(rng, kinds, 1, frame)
        train, test = (contained(rng, each, container) for each in with_shared_missing_values(rng, frame, later))
        if container == "pandas" and "bytes" not in "".join(frame) and rng.random() < 0.3:
            listed = frames.draw_frame(rng, kinds, 30, frame)
            train, test, listed = with_shared_missing_values(rng, train, test, listed)
            known = preprocessing.OneHotEncoder().fit(listed).categories_
            parameters |= {"categories": known, "drop": pick(rng, [None, [each[-1] for each in known]])}
        ours, theirs = OneHotEncoder(**parameters), preprocessing.OneHotEncoder(**parameters)
        try:
            expected = outcome(lambda: theirs.fit_transform(train))  # noqa: B023
        except AttributeError, IndexError:  # as it words an error, or counts
            continue
        if expected[0] is TypeError:
            continue
        same(outcome(lambda: ours.fit_transform(train)), expected)  # noqa: B023
        if expected[0] is ValueError:
            continue
        ours, theirs = pickle.loads(pickle.dumps((ours, theirs)))
        for name in ("categories_", "drop_idx_", "infrequent_categories_", "feature_names_in_", "n_features_in_"):
            same(getattr(ours, name, "absent"), getattr(theirs, name, "absent"))
        same(ours.get_feature_names_out(), theirs.get_feature_names_out())
        if (expected := outcome(lambda: theirs.transform(test)))[0] is not TypeError:  # noqa: B023
            same(outcome(lambda: ours.transform(test)), expected)  # noqa: B023
        drops_rare = parameters["drop"] is not None and hasattr(theirs, "infrequent_categories_")
        if hasattr(expected[0], "shape") and expected[0].shape[1] and not drops_rare:
            same(*(outcome(lambda: each.inverse_transform(expected[0])) for each in (ours, theirs)))  # noqa: B023
        encoded += 1
    assert encoded > 12


@estimator_checks.parametrize_with_checks(
    [
        OneHotEncoder(handle_unknown="ignore"),
        OneHotEncoder(handle_unknown="ignore", sparse_output=False, min_frequency=2),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_docstring_runs():
    example = doctest.DocTestParser().get_doctest(OneHotEncoder.__doc__, {}, "OneHotEncoder", None, 0)
    assert doctest.DocTestRunner(verbose=False).run(example) == (0, 3)


def test_in_a_search_with_several_jobs(tmp_path):
    frame = pd.concat([PETS] * 5, ignore_index=True)
    searches = []
    for kind in (OneHotEncoder, preprocessing.OneHotEncoder):
        columns = compose.ColumnTransformer([("hot", kind(handle_unknown="ignore"), ["pet"])], remainder="passthrough")
        model = pipeline.Pipeline([("columns", columns), ("model", linear_model.LogisticRegression())])
        search = model_selection.GridSearchCV(model, {"columns__hot__max_categories": [1, None]}, n_jobs=2, cv=2)
        joblib.dump(search.fit(frame, frame["pet"] == "dog"), tmp_path / kind.__module__)
        searches.append(joblib.load(tmp_path / kind.__module__, mmap_mode="r"))
    assert searches[0].best_params_ == searches[1].best_params_ == {"columns__hot__max_categories": None}
    np.testing.assert_allclose(*(search.predict_proba(PETS) for search in searches))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output_is_kept(library):
    module = pytest.importorskip(library)
    encoder = pickle.loads(pickle.dumps(OneHotEncoder(sparse_output=False).set_output(transform=library)))
    for result in (encoder.fit_transform(PETS[["legs"]]), encoder.transform(PETS[["legs"]])):
        assert (type(result), list(result.columns)) == (module.DataFrame, ["legs_2", "legs_3", "legs_4"])


def test_errors_name_the_column_the_value_and_the_row(backend):
    with pytest.raises(ValueError, match="column 'legs', such as 9 at row 2") as caught:
        OneHotEncoder().fit(PETS).transform(PETS.assign(legs=[4, 4, 9, 8, 9, 4]))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.position, error.value) == ((2, 1), 9)
    with pytest.raises(ValueError, match="infinity in column 0, such as inf at row 1"):
        OneHotEncoder().fit([[1.0], [np.inf]])
    with pytest.raises(TypeError, match="column 0 has values that cannot be sorted: 'a', and 7 at row 2"):
        OneHotEncoder().fit([["a"], [None], [7]])
    with pytest.raises(TypeError, match=r"column 'x' has the list \[1\] at row 1"):
        OneHotEncoder().fit(pd.DataFrame({"x": ["a", [1]]}))


def test_fit_transform_goes_through_the_methods_of_a_subclass():
    class Doubling(OneHotEncoder):
        def transform(self, X):
            return 2 * super().transform(X)

    assert Doubling().fit_transform([["a"]]).toarray().tolist() == [[2]]


def test_a_dictionary_has_only_the_categories_in_use(backend):
    pa = pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"a": pd.Series(list("abc"), dtype=pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string())))})
    assert OneHotEncoder().fit(frame[1:]).categories_[0].tolist() == ["b", "c"]


def test_polars_rows_of_nulls_and_of_times(backend):
    pl = pytest.importorskip("polars")
    encoder = OneHotEncoder().fit(pl.DataFrame({"n": [1, None], "s": ["x", None]}))
    assert encoder.transform(pl.DataFrame({"n": [None], "s": [None]})).toarray().tolist() == [[0, 1, 0, 1]]
    encoded = encoder.fit_transform(pl.DataFrame({"d": pl.Series([5], dtype=pl.Duration("ns")), "n": [1]}))
    assert repr(encoder.inverse_transform(encoded).tolist()) == repr([[np.timedelta64(5, "ns"), np.int64(1)]])
    instants = pl.DataFrame({"t": pl.Series([2, 1]).cast(pl.Datetime("ns", "UTC"))})
    assert encoder.fit_transform(instants).toarray().tolist() == [[0, 1], [1, 0]]
    assert encoder.categories_[0].tolist() == [pd.Timestamp(1, tz="UTC"), pd.Timestamp(2, tz="UTC")]
    with pytest.raises(TypeError, match=r"column 't' cannot be encoded: the time .* has nanoseconds"):
        encoder.fit(pl.DataFrame({"t": pl.Series([1, 2]).cast(pl.Time)}))


def test_a_failed_fit_changes_nothing():
    encoder = OneHotEncoder().fit(PETS)
    with pytest.raises(ValueError, match="infinity"):
        encoder.fit(pd.DataFrame({"other": [np.inf]}))
    assert encoder.transform(PETS).shape == (6, 7)


@pytest.mark.parametrize("dtype", ["string", "M8[s]", "Int64"])
def test_what_scikit_learn_refuses_or_rounds(backend, dtype):
    values = {"string": ["a", "b"], "M8[s]": ["2020", "2021"], "Int64": [2**60, 2**60 + 1]}[dtype]
    frame = pd.DataFrame({"x": pd.Series([*values, None], dtype=dtype)})
    later = frame.astype("M8[ns]") if dtype == "M8[s]" else frame
    assert np.array_equal(OneHotEncoder().fit(frame).transform(later).toarray(), np.eye(3))


@pytest.mark.parametrize("sparse", [True, False])
@pytest.mark.parametrize("kind", ["str", "object", "category", "int64"])
def test_memory_is_the_result_and_eight_bytes_a_cell(backend, kind, sparse):
    codes = np.random.default_rng(0).integers(0, 20, 400_000)
    frame = pd.DataFrame(
        {name: pd.Series(codes if kind == "int64" else codes.astype("U"), dtype=kind) for name in "ab"}
    )
    encoder = OneHotEncoder(sparse_output=sparse, dtype=np.int8, min_frequency=2)
    assert traced_memory(lambda: encoder.fit_transform(frame))[1] < ((7 if sparse else 20) + 8) * frame.size


def test_categories_that_are_changed_after_fit():
    table = np.arange(60)[:, None]
    encoder = OneHotEncoder(sparse_output=False).fit(table)
    with pytest.raises(ValueError, match="read-only"):
        encoder.categories_[0][0] = 99
    encoder.categories_[0] = np.arange(60)[::-1]
    assert np.array_equal(encoder.transform(table), np.eye(60)[::-1])
    assert encoder.get_feature_names_out()[0] == "x0_59"


def test_a_missing_value_is_not_told_to_be_ignored():
    with pytest.raises(ValueError, match="That is a missing value") as caught:
        OneHotEncoder().fit([["a"]]).transform([["b"], [None]])
    assert "handle_unknown" not in str(caught.value)


def test_a_table_as_output_names_the_parameter_that_it_needs():
    with pytest.raises(ValueError, match="pass sparse_output=False"):
        OneHotEncoder().set_output(transform="pandas").fit_transform(PETS)
    with sklearn.config_context(transform_output="polars"), pytest.raises(ValueError, match="sparse_output=False"):
        OneHotEncoder().fit_transform(PETS)


def test_assume_finite_skips_the_check():
    with sklearn.config_context(assume_finite=True):
        assert OneHotEncoder().fit_transform([[np.inf], [1.0]]).indices.tolist() == [1, 0]


@pytest.mark.filterwarnings("ignore:Found unknown")
@pytest.mark.parametrize("sparse_output", [True, False])
@pytest.mark.parametrize(
    "options", [{}, {"drop": "first"}, {"min_frequency": 20}, {"drop": "first", "max_categories": 2}]
)
def test_one_row_is_encoded_as_it_is_among_many(options, sparse_output):
    many = pd.concat([PETS] * 10, ignore_index=True)
    encoder = OneHotEncoder(sparse_output=sparse_output, handle_unknown="ignore", **options).fit(many)
    many.loc[1, "pet"] = "yak"
    whole = encoder.transform(many)
    for row in range(len(PETS)):
        same(encoder.transform(many[row : row + 1]), whole[row : row + 1])
    with pytest.raises(ValueError, match="same order"):
        encoder.transform(many[:1][["legs", "pet"]])
