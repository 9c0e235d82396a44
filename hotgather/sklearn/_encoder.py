"""The estimator: its parameters, its fitted attributes and what it stores."""

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from hotgather._adapters.tables import LazyTable, lazy_table, library_of_chunk
from hotgather._encoder import OneHot
from hotgather._host.factorize import code_dtype, recode
from hotgather._host.tables import NO_COLUMN, encode_dense, encode_sparse
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.labels.forms import object_array
from hotgather._rules.labels.keys import UNKNOWN
from hotgather._rules.memory import explain_many_values, fits_in_memory, too_large_error
from hotgather._rules.types import Array
from hotgather.sklearn._base import ParameterError, Transformer, sparse_class_name, warn
from hotgather.sklearn._category_rules import CategoryRules
from hotgather.sklearn._columns import (
    CodedColumn,
    FrameOrArray,
    as_table,
    few_plain_cells,
    is_columnar,
    read_columns,
)
from hotgather.sklearn._feature import Feature
from hotgather.sklearn._onnx import OnnxExport
from hotgather.sklearn._tally import Tally, restore_dtype

_POLICIES = ("error", "ignore", "infrequent_if_exist", "warn")
_INFREQUENT_POLICIES = ("infrequent_if_exist", "warn")


class OneHotEncoder(Transformer):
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
        category_counts_: For each column, how many rows had each category. It also exists only with those two.
        n_samples_seen_: The number of rows that were fitted. It too exists only with those.
        dtypes_in_: The dtype that each column's values were read as. `partial_fit` carries on from those.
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

    _features: list[Feature]
    _derived = ("_features",)

    def __init__(
        self,
        *,
        categories: Any = "auto",
        drop: Any = None,
        sparse_output: bool = True,
        dtype: DTypeLike | None = np.float64,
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

    def fit(self, X: object, y: object = None) -> Self:
        """Learn the categories.

        Args:
            X: A table of pandas, Polars or Arrow, a 2-D array, or a list of rows. A Polars LazyFrame or a Dask
                DataFrame is read once, a chunk at a time.
            y: Ignored.

        Returns:
            The encoder.

        Raises:
            ValueError: A parameter is invalid or does not suit `X`, or a value is infinite.
            TypeError: The values of a column cannot be hashed or sorted.
        """
        self._fit(X)
        return self

    def partial_fit(self, X: object, y: object = None) -> Self:
        """Learn from one more chunk of a table. The encoder then equals one that was fitted on all the chunks together.

        Args:
            X: A chunk, in any form that `fit` takes. It has the columns of the earlier ones.
            y: Ignored.

        Returns:
            The encoder. If the call fails, the encoder stays as it was.

        Raises:
            ValueError: As in `fit`, or the columns differ from those of the earlier chunks.
            TypeError: As in `fit`, or a value has another type than the column had in the earlier chunks.
        """
        self._fit(X, is_partial=True)
        return self

    def fit_transform(self, X: object, y: object = None, **parameters: object) -> Any:
        """`fit` and then `transform`. If `X` is in memory, they share one pass over it."""
        if parameters or self._overrides(OneHotEncoder) or lazy_table(X) is not None:
            return self.fit(X, y, **parameters).transform(X)
        columns: list[CodedColumn] = []
        self._fit(X, kept=columns)
        # Popping lets each column be freed once it is encoded.
        return self._encode((columns.pop(0) for _ in range(len(columns))), len(columns[0].codes))

    def transform(self, X: object) -> Any:
        """Encode a table.

        Args:
            X: A table with the columns of the one that was fitted.

        Returns:
            A CSR matrix or an array, with a column for each category. For a lazy table and `sparse_output=False`, a
            lazy table of the same kind.

        Raises:
            ValueError: The columns differ, or a value is unknown and `handle_unknown` is "error". The error then has
                its `.value`, and its row and column as `.position`.
        """
        self._prepare()
        lazy = lazy_table(X)
        return self._transform_table(X) if lazy is None else self._transform_lazily(lazy)

    def inverse_transform(self, X: object) -> Array:
        """Return the table that an encoding stands for.

        Args:
            X: An encoding, or scores for its columns, dense or sparse.

        Returns:
            An array. Zeros give the dropped category, or else None. The infrequent are "infrequent_sklearn".

        Raises:
            ValueError: `X` has another number of columns, or zeros that this encoder never gives.
        """
        self._prepare()
        encoded, features = check_array(X, accept_sparse="csr"), self._features
        depth = sum(feature.depth for feature in features)
        if encoded.shape[1] != depth:
            raise ValueError(f"X has {encoded.shape[1]} columns, but this encoder gives {depth}")
        if hasattr(encoded, "tocsc"):
            encoded = encoded.tocsc()  # in CSR, each slice of columns would read the whole matrix
        dtypes = {feature.labels.dtype for feature in features}
        mixes_times = len({dtype.kind for dtype in dtypes}) > 1 and any(dtype.kind in "mM" for dtype in dtypes)
        result = np.empty((encoded.shape[0], len(features)), object if mixes_times else np.result_type(*dtypes))
        is_unknown = np.zeros(result.shape, bool, "F")
        start = 0
        for position, feature in enumerate(features):
            block = encoded[:, start : start + feature.depth]
            start += feature.depth
            groups = _hot_columns(block)
            if (dropped := feature.dropped_group) is not None:
                groups = np.where(groups < 0, dropped, groups + (groups >= dropped))
            labels = object_array(feature.labels) if mixes_times else feature.labels  # this keeps nanosecond times
            result[:, position] = labels.take(groups)
            is_unknown[:, position] = groups < 0
            unknown_gives_zeros = self.handle_unknown == "ignore" or (
                self.handle_unknown in _INFREQUENT_POLICIES and not feature.has_infrequent
            )
            if not unknown_gives_zeros and is_unknown[:, position].any():
                raise ValueError(
                    f"row {is_unknown[:, position].argmax()} is all zeros for column {self._column_name(position)!r}, "
                    f"which no category gives with handle_unknown={self.handle_unknown!r}"
                )
        if is_unknown.any():
            result = result.astype(object)
            result[is_unknown] = None
        return result

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return the name of each column of the result.

        Args:
            input_features: The names of the input's columns. The default is the fitted ones, or "x0", "x1" and so on.

        Returns:
            An array of strings, as objects.

        Raises:
            ValueError: `input_features` are not those that were fitted.
            TypeError: `feature_name_combiner` returns no string.
        """
        self._prepare()
        combine = self.feature_name_combiner if callable(self.feature_name_combiner) else "{}_{!s}".format
        pairs = zip(OneToOneFeatureMixin.get_feature_names_out(self, input_features), self._features, strict=True)
        names = [combine(name, label) for name, feature in pairs for label in feature.column_labels()]
        if wrong := [name for name in names if not isinstance(name, str)]:
            raise TypeError(f"feature_name_combiner must return a string, not {wrong[0]!r}")
        return object_array(names)

    def onnx_shape_calculator(self) -> Callable[..., None]:
        """Return the function from which `skl2onnx.to_onnx` learns the shape and dtype of the result."""
        return self._onnx_export().declare_output

    def onnx_converter(self) -> Callable[..., None]:
        """Return the function with which `skl2onnx.to_onnx` adds this encoder to a graph."""
        return self._onnx_export().add_nodes

    def _onnx_export(self) -> OnnxExport:
        self._prepare()
        return OnnxExport(self._features, self._column_names(), self.handle_unknown, np.dtype(self.dtype))

    @outside_compiler
    def _fit(self, X: object, *, is_partial: bool = False, kept: list[CodedColumn] | None = None) -> None:
        """Set the fitted attributes, once nothing can fail. The columns that were read are appended to `kept`."""
        self._check_parameters()
        rules, lazy = self._rules(), lazy_table(X)
        table = as_table(X) if lazy is None else _sample_of(lazy)
        named = X if lazy is None else table  # scikit-learn reads the names of more kinds of table than we do
        for name in ("categories", "drop"):
            given = getattr(self, name)
            if given is not None and not isinstance(given, str) and len(given) != table.shape[1]:
                raise ValueError(f"{name} has {len(given)} items, but X has {table.shape[1]} columns")
        carries_on = is_partial and hasattr(self, "categories_")
        if carries_on:
            validate_data(self, named, reset=False, skip_check_array=True)
        rows, tallies = self._earlier_tallies() if carries_on else (0, [])

        earlier = [feature.index for feature in self._features] if carries_on else []
        chunks = [rules.tally(earlier, table, kept)] if lazy is None else lazy.summarize(partial(rules.tally, earlier))
        null = None if is_columnar(table) else np.nan
        for chunk_rows, chunk_tallies in chunks:
            rows, tallies = rows + chunk_rows, rules.merge(tallies, chunk_tallies, null)
        if not tallies:
            raise ValueError("X has no rows, but it needs at least one")
        features = [rules.make_feature(tally, rows) for tally in rules.cast_learned(tallies, table)]
        drops = rules.codes_to_drop(features)
        if not is_partial:  # a later chunk may yet bring the category, or make it frequent
            rules.require_drops(features, drops, [tally.name for tally in tallies])
        for feature, category in zip(features, drops, strict=True):
            feature.drop(category)

        if not carries_on:
            validate_data(self, named, reset=True, skip_check_array=True)
        self._features, self.n_features_in_ = features, len(features)
        self.categories_ = [feature.categories for feature in features]
        self.dtypes_in_ = [tally.categories.dtype for tally in tallies]
        self.drop_idx_ = None if self.drop is None else object_array(drops)
        for name in ("infrequent_categories_", "category_counts_", "n_samples_seen_"):
            self.__dict__.pop(name, None)
        if rules.infrequent_enabled():
            self.infrequent_categories_ = [
                feature.categories[feature.is_infrequent] if feature.has_infrequent else None for feature in features
            ]
            self.category_counts_, self.n_samples_seen_ = [tally.counts for tally in tallies], rows

    def _earlier_tallies(self) -> tuple[int, list[Tally]]:
        """Return the number of rows that were fitted, if it matters, and the tally of each column."""
        self._sync_features()
        names = self._column_names()
        seen = self.categories_
        if hasattr(self, "dtypes_in_"):  # which an encoder from hotgather 0.2 lacks
            seen = list(map(restore_dtype, seen, self.dtypes_in_, strict=True))
        if not self._rules().infrequent_enabled():
            return 0, [Tally(name, categories, None) for name, categories in zip(names, seen, strict=True)]
        counts = getattr(self, "category_counts_", [])
        if list(map(len, counts)) != list(map(len, self.categories_)):
            raise ValueError(
                "partial_fit needs the counts of the categories to find the infrequent ones, but there are none. "
                "This encoder was fitted by hotgather 0.2, or without min_frequency and max_categories. Fit a new one"
            )
        return self.n_samples_seen_, list(map(Tally, names, seen, counts, strict=True))

    def _transform_table(self, X: object) -> Any:
        table = as_table(X)
        if (result := self._encode_few_rows(table)) is not None:
            return result
        validate_data(self, X, reset=False, skip_check_array=True)
        return self._encode(read_columns(table), table.shape[0])

    def _transform_lazily(self, table: LazyTable) -> object:
        validate_data(self, _sample_of(table), reset=False, skip_check_array=True)
        if not self.sparse_output:
            # The copy keeps a later fit from changing a result that has not been computed yet.
            return table.map(partial(copy(self)._transform_chunk, self.get_feature_names_out().tolist()))
        if not (blocks := list(table.summarize(self._transform_table))):
            raise ValueError("X has no rows, but it needs at least one")
        return scipy.sparse.vstack(blocks, "csr")

    def _transform_chunk(self, names: list[str], chunk: FrameOrArray) -> object:
        encoded = self._transform_table(chunk) if len(chunk) else np.empty((0, len(names)), self.dtype)
        return library_of_chunk(chunk).make_encoded_table(encoded, names, like=chunk)

    @outside_compiler
    def _encode(self, columns: Iterable[CodedColumn], rows: int) -> object:
        policy, is_sparse = self.handle_unknown, self.sparse_output
        depths = [feature.depth for feature in self._features]
        self._check_output(rows, depths)
        # The column that is on, for each feature and row. For a sparse result, each feature numbers its own from 0.
        hot_columns = np.empty((len(depths), rows), code_dtype(max(depths) if is_sparse else sum(depths)))
        warns = policy == "warn" or (self.drop is not None and policy != "error")
        rules, start, unseen = self._rules(), 0, []
        for feature, column, out in zip(self._features, columns, hot_columns, strict=True):
            codes = rules.find_codes(feature.index, column)
            if warns and codes.min() < 0:
                unseen.append(column.error(codes < 0, "", ""))
            value_columns = feature.columns_of(codes, policy in _INFREQUENT_POLICIES)
            if not is_sparse:
                value_columns = np.where(value_columns == NO_COLUMN, NO_COLUMN, value_columns + start)
                start += feature.depth
            recode(column.codes, value_columns.astype(hot_columns.dtype), out)
        if unseen:
            becomes = (
                "the infrequent category, or zeros where there is none" if policy in _INFREQUENT_POLICIES else "zeros"
            )
            warn(f"Found unknown categories{';'.join(map(str, unseen))}. They become {becomes}")
        return self._make_result(hot_columns, depths)

    @outside_compiler
    def _encode_few_rows(self, table: FrameOrArray) -> object:
        """Fast path for a server: look each cell up in a dict. It returns None for anything but known, plain values."""
        names = self.feature_names_in_.tolist() if hasattr(self, "feature_names_in_") else None
        columns = few_plain_cells(table, names)
        if columns is None or len(columns) != len(self._features):
            return None
        hot_columns, depths, start = [], [], 0
        for feature, cells in zip(self._features, columns, strict=True):
            codes = feature.index.find_plain(cells)
            if UNKNOWN in codes:
                return None
            found = map(feature.columns.item, codes)
            hot_columns.append([NO_COLUMN if column == NO_COLUMN else start + column for column in found])
            depths.append(feature.depth)
            if not self.sparse_output:  # for a sparse result, each feature numbers its own columns from 0
                start += feature.depth
        self._check_output(table.shape[0], depths)
        return self._make_result(np.array(hot_columns, code_dtype(sum(depths))), depths)

    def _make_result(self, hot_columns: Array, depths: list[int]) -> object:
        if not self.sparse_output:
            return encode_dense(hot_columns, sum(depths), np.dtype(self.dtype))
        return encode_sparse(list(hot_columns), depths, np.dtype(self.dtype), sparse_class_name())

    def _check_output(self, rows: int, depths: list[int]) -> None:
        self._refuse_sparse_table()
        if not self.sparse_output and not fits_in_memory(nbytes := rows * sum(depths) * np.dtype(self.dtype).itemsize):
            cause = explain_many_values(self._column_names(), depths)
            raise too_large_error((rows, sum(depths)), nbytes, f"{cause} Pass sparse_output=True, or max_categories.")

    def _rules(self) -> CategoryRules:
        return CategoryRules(self.categories, self.drop, self.handle_unknown, self.min_frequency, self.max_categories)

    def _column_names(self) -> list[Hashable]:
        return list(map(self._column_name, range(len(self._features))))

    def _column_name(self, position: int) -> Hashable:
        return self.feature_names_in_[position] if hasattr(self, "feature_names_in_") else position

    def _check_parameters(self) -> None:
        def is_one_of(value: object, *choices: str) -> bool:
            return isinstance(value, str) and value in choices

        def is_count(value: object) -> bool:
            return value is None or (isinstance(value, Integral) and int(value) >= 1)

        frequency, drop, combiner = self.min_frequency, self.drop, self.feature_name_combiner
        is_fraction = isinstance(frequency, Real) and 0 < frequency < 1
        is_list_like = hasattr(drop, "__len__") and not isinstance(drop, str)
        rules = {
            "categories": (isinstance(self.categories, list) or is_one_of(self.categories, "auto"), '"auto" or a list'),
            "drop": (
                drop is None or is_list_like or is_one_of(drop, "first", "if_binary"),
                '"first", "if_binary" or a list',
            ),
            "sparse_output": (isinstance(self.sparse_output, bool | np.bool_), "a bool"),
            "handle_unknown": (is_one_of(self.handle_unknown, *_POLICIES), f"one of {_POLICIES}"),
            "min_frequency": (is_count(frequency) or is_fraction, "an int from 1, or a float between 0 and 1"),
            "max_categories": (is_count(self.max_categories), "an int from 1"),
            "feature_name_combiner": (callable(combiner) or is_one_of(combiner, "concat"), '"concat" or a function'),
        }
        for name, (is_valid, wanted) in rules.items():
            if not is_valid:
                raise ParameterError(f"{name} must be {wanted}, not {getattr(self, name)!r}")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if hasattr(self, "categories_"):
            self._sync_features()

    def _prepare(self) -> None:
        """Raise unless the encoder is ready for use. After `partial_fit`, a category to drop may still be absent."""
        self._sync_features()
        if self.drop_idx_ is not None:
            self._rules().require_drops(self._features, self.drop_idx_, self._column_names())

    def _sync_features(self) -> None:
        """Rebuild the features if the arrays in `categories_` were replaced, as scikit-learn's own encoder allows."""
        check_is_fitted(self, "categories_")
        known = [feature.categories for feature in getattr(self, "_features", ())]
        if list(map(id, known)) != list(map(id, self.categories_)):
            if known:  # what fitting saw no longer describes these categories
                for name in ("dtypes_in_", "category_counts_"):
                    self.__dict__.pop(name, None)
            nothing = [None] * len(self.categories_)
            infrequent = getattr(self, "infrequent_categories_", nothing)
            drops = nothing if self.drop_idx_ is None else self.drop_idx_
            self._features = list(map(Feature, map(np.array, self.categories_), infrequent, drops, strict=True))
            self.categories_ = [feature.categories for feature in self._features]


def _hot_columns(block: Any) -> Array:
    """Return the column of each row's largest value, or -1 for a row of zeros. A sparse block is CSC."""
    rows, depth = block.shape
    columns = np.full(rows, -1)
    if scipy.sparse.issparse(block) and (block.data > 0).all():
        # Fast path: if no row has two values, there is nothing to compare.
        columns[block.indices] = np.arange(depth).repeat(np.diff(block.indptr))
        if np.count_nonzero(columns >= 0) == block.nnz:
            return columns
    return np.asarray(OneHot(depth).decode(block)) if depth else columns


def _sample_of(table: LazyTable) -> FrameOrArray:
    if not table.library.names(table.sample):
        raise ValueError("X must be a table with at least one column. For a single column, pass `.to_frame()`")
    return table.sample


OneHotEncoder.__module__ = "hotgather.sklearn"  # so that pickles name the public path
