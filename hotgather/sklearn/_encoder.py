"""The estimator: its parameters, its fitted attributes and what it stores."""

import os
import warnings
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

import numpy as np
import sklearn
from sklearn import get_config
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from hotgather._encoder import OneHot
from hotgather._host.factorize import code_dtype, recoded
from hotgather._host.tables import NO_COLUMN, as_rows, as_sparse
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.labels.forms import objects
from hotgather._rules.labels.keys import is_missing
from hotgather._rules.memory import fits, many_values, too_large
from hotgather._rules.types import Array
from hotgather.sklearn import _categories
from hotgather.sklearn._columns import CodedColumn, as_table, in_dtypes_to_learn, read_columns
from hotgather.sklearn._feature import Feature

_VERSION = 1  # of the stored state
_POLICIES = ("error", "ignore", "infrequent_if_exist", "warn")
_JOINS_RARE = ("infrequent_if_exist", "warn")
_NOT_USERS = (str(Path(__file__).parents[1]) + os.sep, str(Path(sklearn.__file__).parent))  # a warning names the caller


class ParameterError(ValueError, TypeError):
    """As scikit-learn's own, it is of both kinds."""


class OneHotEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learn the categories of each column of a table, and encode them. It stands in for scikit-learn's own.

    Args:
        categories: "auto" learns them, in sorted order. Or a list with those of each column; numbers must be sorted.
        drop: The category of each column that gets no column: None, "first", "if_binary", or a list of them.
        sparse_output: Whether the result is a CSR matrix, as it is by default, or a NumPy array.
        dtype: That of the result.
        handle_unknown: What an unseen value does: "error", give zeros ("ignore"), or count as infrequent where a column
            has such categories ("infrequent_if_exist"). "warn" is the last with a warning.
        min_frequency: Categories with fewer rows than this count, or this share, are infrequent, and share one column.
        max_categories: The most columns for one input column, that of the infrequent included.
        feature_name_combiner: "concat", or a function from a column's name and a category to a new name.

    Attributes:
        categories_: An array for each column, the infrequent and dropped included. None and then NaN come last.
        drop_idx_: For each column the place of its dropped category, or None. Without `drop`, it is None.
        infrequent_categories_: For each column an array, or None. It exists with `min_frequency` or `max_categories`.
        n_features_in_: The number of columns.
        feature_names_in_: Their names, if all are strings.

    Raises:
        ValueError: On fitting, a parameter is invalid.

    Example:
        >>> from hotgather.sklearn import OneHotEncoder
        >>> encoder = OneHotEncoder(handle_unknown="ignore").fit([["dog", 1], ["cat", 2]])
        >>> encoder.transform([["cat", 7]]).toarray()
        array([[1., 0., 0., 0.]])
    """

    def __init__(
        self,
        *,
        categories: Any = "auto",
        drop: Any = None,
        sparse_output: bool = True,
        dtype: Any = np.float64,
        handle_unknown: str = "error",
        min_frequency: float | None = None,
        max_categories: int | None = None,
        feature_name_combiner: str | Callable[[Any, Any], str] = "concat",
    ) -> None:
        self.categories = categories
        self.drop = drop
        self.sparse_output = sparse_output
        self.dtype = dtype
        self.handle_unknown = handle_unknown
        self.min_frequency = min_frequency
        self.max_categories = max_categories
        self.feature_name_combiner = feature_name_combiner

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the categories.

        Args:
            X: A table of pandas, Polars or Arrow, a 2-D array, or a list of rows.
            y: Ignored.

        Returns:
            The encoder.

        Raises:
            ValueError: A parameter is invalid or does not suit `X`, or a value is infinite.
            TypeError: The values of a column cannot be hashed or sorted.
        """
        self._fit(X, keeps=False)
        return self

    def fit_transform(self, X: Any, y: Any = None, **parameters: Any) -> Any:
        """`fit` and then `transform`, with one pass over `X`."""
        if parameters or (type(self).fit, type(self).transform) != (OneHotEncoder.fit, OneHotEncoder.transform):
            return self.fit(X, y, **parameters).transform(X)  # a subclass has its own
        columns = self._fit(X, keeps=True)
        return self._encode((columns.pop(0) for _ in range(len(columns))), len(columns[0].codes))

    def transform(self, X: Any) -> Any:
        """Encode a table.

        Args:
            X: A table with the columns of the one that was fitted.

        Returns:
            A CSR matrix or an array, with a column for each category.

        Raises:
            ValueError: The columns differ, or a value is unknown and `handle_unknown` is "error". The error then has
                its `.value`, and its row and column as `.position`.
        """
        self._follow_attributes()
        table = as_table(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return self._encode(read_columns(table), table.shape[0])

    def inverse_transform(self, X: Any) -> Array:
        """Return the table that an encoding stands for.

        Args:
            X: An encoding, or scores for its columns, dense or sparse.

        Returns:
            An array. Zeros give the dropped category, or else None. The infrequent are "infrequent_sklearn".

        Raises:
            ValueError: `X` has another number of columns, or zeros that this encoder never gives.
        """
        self._follow_attributes()
        encoded, features, first = check_array(X, accept_sparse="csr"), self._features, 0
        if encoded.shape[1] != (depth := sum(feature.depth for feature in features)):
            raise ValueError(f"X has {encoded.shape[1]} columns, but this encoder gives {depth}")
        encoded = encoded.tocsc() if hasattr(encoded, "tocsc") else encoded  # or each slice would read it all
        dtypes = {feature.labels.dtype for feature in features}
        mixes_times = len({dtype.kind for dtype in dtypes}) > 1 and any(dtype.kind in "mM" for dtype in dtypes)
        result = np.empty((encoded.shape[0], len(features)), object if mixes_times else np.result_type(*dtypes))
        blanks = np.zeros(result.shape, bool)
        for number, feature in enumerate(features):
            block, first = encoded[:, first : first + feature.depth], first + feature.depth
            groups = OneHot(feature.depth).decode(block) if feature.depth else np.full(len(result), -1)
            if feature.dropped is not None:
                groups = np.where(groups < 0, feature.dropped, groups + (groups >= feature.dropped))
            labels = objects(feature.labels) if mixes_times else feature.labels  # which keeps nanoseconds
            result[:, number], blanks[:, number] = labels.take(groups), groups < 0
            has_blanks = self.handle_unknown == "ignore" or (
                self.handle_unknown in _JOINS_RARE and not feature.has_rare
            )
            if not has_blanks and blanks[:, number].any():
                raise ValueError(
                    f"row {blanks[:, number].argmax()} is all zeros for column {self._name(number)!r}, which no "
                    f"category gives with handle_unknown={self.handle_unknown!r}"
                )
        return np.where(blanks, None, result.astype(object)) if blanks.any() else result  # type: ignore[call-overload]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the name of each column of the result.

        Args:
            input_features: The names of the input's columns. The default is the fitted ones, or "x0", "x1" and so on.

        Returns:
            An array of strings, as objects.

        Raises:
            ValueError: `input_features` are not those that were fitted.
            TypeError: `feature_name_combiner` returns no string.
        """
        self._follow_attributes()
        combine = self.feature_name_combiner if callable(self.feature_name_combiner) else "{}_{!s}".format
        pairs = zip(OneToOneFeatureMixin.get_feature_names_out(self, input_features), self._features, strict=True)
        names = [combine(name, label) for name, feature in pairs for label in feature.column_labels()]
        if wrong := [name for name in names if not isinstance(name, str)]:
            raise TypeError(f"feature_name_combiner must return a string, not {wrong[0]!r}")
        return objects(names)

    @outside_compiler
    def _fit(self, X: Any, keeps: bool) -> list[CodedColumn]:
        """With `keeps`, return the columns that were read."""
        self._check_parameters()
        table, features, names, kept = as_table(X), [], [], []
        for name in ("categories", "drop"):
            listed = getattr(self, name)
            if listed is not None and not isinstance(listed, str) and len(listed) != table.shape[1]:
                raise ValueError(f"{name} has {len(listed)} items, but X has {table.shape[1]} columns")
        for column in in_dtypes_to_learn(table, read_columns(table)):
            _refuse_infinity(column, among=True)
            features.append(self._learn(column))
            names.append(column.name)
            if keeps:
                kept.append(column)
        wanted = [None] * len(names) if self.drop is None or isinstance(self.drop, str) else list(self.drop)
        drops = list(map(self._dropped, features, wanted, names, strict=True))
        for feature, category in zip(features, drops, strict=True):
            feature.drop(category)

        validate_data(self, X, reset=True, skip_check_array=True)
        self._features, self.n_features_in_ = features, len(features)
        self.categories_ = [feature.categories for feature in features]
        self.drop_idx_ = None if self.drop is None else objects(drops)
        self.__dict__.pop("infrequent_categories_", None)
        if self._groups_rare():
            self.infrequent_categories_ = [
                each.categories[each.is_rare] if each.has_rare else None for each in features
            ]
        return kept

    def _learn(self, column: CodedColumn) -> Feature:
        is_given = not isinstance(self.categories, str)
        categories = (
            _categories.checked(self.categories[column.number], column) if is_given else _categories.learned(column)
        )
        feature = Feature(categories)
        if not is_given and not self._groups_rare():
            return feature
        places = self._find(feature, column)
        if not self._groups_rare():
            return feature
        counts = np.bincount(places + 1, column.counts(), len(categories) + 1)[1:]
        is_rare = _categories.infrequent(counts, len(column.codes), self.min_frequency, self.max_categories)
        return Feature(categories, categories[is_rare]) if is_rare.any() else feature

    def _groups_rare(self) -> bool:
        return self.min_frequency is not None or self.max_categories is not None

    def _dropped(self, feature: Feature, listed: Any, name: Any) -> int | None:
        """The place of the category that this column drops. `listed` is its item, where `drop` is a list."""
        if self.drop is None or isinstance(self.drop, str):
            drops = self.drop == "first" or (self.drop == "if_binary" and feature.group_count == 2)
            return feature.first_category() if drops else None
        wanted = objects([listed])
        place = int(feature.places.find(wanted)[0])
        if place < 0 and feature.categories.dtype.kind == "f" and isinstance(wanted[0], float):
            place = int(feature.places.find(wanted.astype(feature.categories.dtype))[0])
        if place < 0 or feature.is_rare[place]:
            problem = "is not among its categories" if place < 0 else "is infrequent"
            raise ValueError(f"column {name!r} cannot drop {wanted[0]!r}, which {problem}")
        return place

    def _find(self, feature: Feature, column: CodedColumn) -> Array:
        places = feature.places.find(column.values)
        if places.min() >= 0:
            return places
        is_unknown = places < 0
        feature.places.refuse_other_types(column, is_unknown)
        _refuse_infinity(column, is_unknown)
        if self.handle_unknown == "error":
            raise _unknown(column, is_unknown)
        return places

    @outside_compiler
    def _encode(self, columns: Iterable[CodedColumn], rows: int) -> Any:
        depths, policy, is_sparse = (
            [feature.depth for feature in self._features],
            self.handle_unknown,
            self.sparse_output,
        )
        self._check_result(rows, depths)
        table, first, unseen = np.empty((len(depths), rows), code_dtype((max if is_sparse else sum)(depths))), 0, []
        for feature, column, out in zip(self._features, columns, table, strict=True):
            places = self._find(feature, column)
            if (policy == "warn" or (self.drop is not None and policy != "error")) and places.min() < 0:
                unseen.append(column.error(places < 0, "", ""))
            numbers = feature.columns_of(places, policy in _JOINS_RARE)
            if not is_sparse:
                numbers, first = np.where(numbers == NO_COLUMN, NO_COLUMN, numbers + first), first + feature.depth
            recoded(column.codes, numbers.astype(table.dtype), out)
        if unseen:
            becomes = "the infrequent category, or zeros where there is none" if policy in _JOINS_RARE else "zeros"
            warnings.warn(
                f"Found unknown categories{';'.join(map(str, unseen))}. They become {becomes}",
                skip_file_prefixes=_NOT_USERS,
            )
        if not is_sparse:
            return as_rows(table, sum(depths), np.dtype(self.dtype))
        kind = "csr_array" if get_config().get("sparse_interface") == "sparray" else "csr_matrix"
        return as_sparse(list(table), depths, np.dtype(self.dtype), kind)

    def _check_result(self, rows: int, depths: list[int]) -> None:
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        if self.sparse_output and output != "default":
            raise ValueError(f"a {output} table cannot hold a sparse result: pass sparse_output=False")
        if not self.sparse_output and not fits(nbytes := rows * sum(depths) * np.dtype(self.dtype).itemsize):
            cause = many_values(list(map(self._name, range(len(depths)))), depths)
            raise too_large((rows, sum(depths)), nbytes, f"{cause} Pass sparse_output=True, or max_categories.")

    def _name(self, number: int) -> Any:
        return self.feature_names_in_[number] if hasattr(self, "feature_names_in_") else number

    def _check_parameters(self) -> None:
        def is_one_of(value: Any, *choices: str) -> bool:
            return isinstance(value, str) and value in choices

        def is_count(value: Any) -> bool:
            return value is None or (isinstance(value, Integral) and int(value) >= 1)

        share, drop, combiner = self.min_frequency, self.drop, self.feature_name_combiner
        is_share = isinstance(share, Real) and 0 < share < 1
        is_listed = hasattr(drop, "__len__") and not isinstance(drop, str)
        rules = {
            "categories": (isinstance(self.categories, list) or is_one_of(self.categories, "auto"), '"auto" or a list'),
            "drop": (
                drop is None or is_listed or is_one_of(drop, "first", "if_binary"),
                '"first", "if_binary" or a list',
            ),
            "sparse_output": (isinstance(self.sparse_output, bool | np.bool_), "a bool"),
            "handle_unknown": (is_one_of(self.handle_unknown, *_POLICIES), f"one of {_POLICIES}"),
            "min_frequency": (is_count(share) or is_share, "an int from 1, or a float between 0 and 1"),
            "max_categories": (is_count(self.max_categories), "an int from 1"),
            "feature_name_combiner": (callable(combiner) or is_one_of(combiner, "concat"), '"concat" or a function'),
        }
        for name, (holds, wanted) in rules.items():
            if not holds:
                raise ParameterError(f"{name} must be {wanted}, not {getattr(self, name)!r}")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """The parameters and fitted attributes, by their public names."""
        attributes = dict(vars(self))
        attributes.pop("_features", None)
        output = attributes.pop("_sklearn_output_config", {}).get("transform")  # `set_output` has no getter
        return {"version": _VERSION, "attributes": attributes, "output": output}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _VERSION:
            raise ValueError(f"this encoder was stored in format {state['version']}, by a later hotgather: upgrade it")
        self.__dict__.update(state["attributes"])
        self.set_output(transform=state["output"])
        if hasattr(self, "categories_"):
            self._follow_attributes()

    def _follow_attributes(self) -> None:
        """Make the features anew if `categories_` has been given other arrays, as users of scikit-learn may do."""
        check_is_fitted(self, "categories_")
        known = [feature.categories for feature in getattr(self, "_features", ())]
        if list(map(id, known)) != list(map(id, self.categories_)):
            nothing = [None] * len(self.categories_)
            rare = getattr(self, "infrequent_categories_", nothing)
            drops = nothing if self.drop_idx_ is None else self.drop_idx_
            self._features = list(map(Feature, map(np.array, self.categories_), rare, drops, strict=True))
            self.categories_ = [feature.categories for feature in self._features]


def _refuse_infinity(column: CodedColumn, among: Array | bool) -> None:
    if column.values.dtype.kind != "f" or get_config()["assume_finite"]:
        return
    if (infinite := np.isinf(column.values) & among).any():
        raise column.error(infinite, "Found infinity", ", which cannot be a category")


def _unknown(column: CodedColumn, is_unknown: Array) -> ValueError:
    """For a missing value, the advice to ignore it would also hide every value that is truly unknown."""
    if (is_blank := is_unknown & np.array(list(map(is_missing, column.values)))).any():
        is_unknown = is_blank
        remedy = ". That is a missing value, and fitting met none there. Impute it, or fit on rows that have one"
    else:
        remedy = '. If new values are expected, and may become zeros, pass handle_unknown="ignore"'
    return column.error(is_unknown, "Found unknown categories", remedy)


OneHotEncoder.__module__ = "hotgather.sklearn"  # so that pickles name the public path
