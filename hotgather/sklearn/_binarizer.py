"""`MultiLabelBinarizer`: a column for each tag."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.utils import Tags as EstimatorTags
from sklearn.utils.validation import check_is_fitted

from hotgather._adapters.convert import plain_classes
from hotgather._adapters.tables import lazy_table, table_library
from hotgather._host.dummies import UNKNOWN_RANK, rank_among, ranks_by_key, sorted_levels
from hotgather._host.factorize import code_dtype, recode
from hotgather._host.rows import full, make_csr
from hotgather._host.tables import NO_COLUMN, TagCodes
from hotgather._host.tags import UNHASHABLE_COLLECTIONS, Tags, read_tags
from hotgather._rules.dummies import ColumnRule, as_separator, name_column_in_errors
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.labels.classes import original_label
from hotgather._rules.labels.column import Column, column_of
from hotgather._rules.labels.containers import first_present
from hotgather._rules.labels.forms import Part, object_array, offsets_from_counts
from hotgather._rules.labels.parse import as_category_list
from hotgather._rules.memory import fits_in_memory, too_large_error
from hotgather._rules.types import Array
from hotgather.sklearn._base import ParameterError, Transformer, sparse_class_name, warn

_ZERO, _ONE = np.zeros((), int), np.ones((), int)


class MultiLabelBinarizer(Transformer):
    """Give each tag a column, which is 1 in the rows that have that tag. It stands in for scikit-learn's own.

    Unlike that one, it also works in a `Pipeline` or a `ColumnTransformer`. A missing row is all zeros.

    Args:
        classes: The tags, in the order of their columns. By default they are learned, and sorted.
        sparse_output: Whether the result is a CSR matrix, or else a NumPy array.
        sep: The separator at which text is split into tags. Without it, a row of text is an error.

    Attributes:
        classes_: The tag of each column.
        n_features_in_: 1, if it was fitted on a table.
        feature_names_in_: The name of that table's column, if it is a string.

    Raises:
        ValueError: On fitting, a parameter is invalid.

    Example:
        >>> from hotgather.sklearn import MultiLabelBinarizer
        >>> binarizer = MultiLabelBinarizer(sep="|")
        >>> binarizer.fit_transform(["drama|war", "drama", None])
        array([[1, 1],
               [1, 0],
               [0, 0]])
        >>> binarizer.classes_.tolist()
        ['drama', 'war']
    """

    _derived = ("_known",)

    def __init__(self, *, classes: Any = None, sparse_output: bool = False, sep: str | None = None) -> None:
        self.classes = classes
        self.sparse_output = sparse_output
        self.sep = sep

    def fit(self, X: object = None, y: object = None) -> Self:
        """Learn the tags.

        Args:
            X: The rows: any iterable of them, a column, or a table with one column. A row is a collection of tags, or
                text if there is a `sep`, or missing.
            y: Ignored, unless there is no `X`. It then has the rows, as in scikit-learn's own class.

        Returns:
            The binarizer.

        Raises:
            ValueError: A parameter is invalid, or a table has several columns.
            TypeError: A row is no collection of tags, or the tags cannot be hashed or sorted.
        """
        self._fit(y if X is None else X, must_read=False)
        return self

    def fit_transform(self, X: object, y: object = None) -> Any:
        """`fit` and then `transform`, with one pass over the rows."""
        if self._overrides(MultiLabelBinarizer):
            rows = list(X) if isinstance(X, Iterator) else X
            return self.fit(rows).transform(rows)
        return self._encode(*self._fit(X, must_read=True))

    def transform(self, X: object) -> Any:
        """Encode rows of tags. A tag that is not among the classes is left out, with a warning.

        Args:
            X: Rows, as in `fit`.

        Returns:
            An array or a CSR matrix of integers, with a column for each class.

        Raises:
            ValueError: A table has another column than the one that was fitted.
            TypeError: A row is no collection of tags.
        """
        check_is_fitted(self, "classes_")
        names = _names_of(X)
        if names and names != getattr(self, "feature_names_in_", np.array(names, object)).tolist():
            raise ValueError(f"X has the columns {names}, but {self.feature_names_in_.tolist()} was fitted")
        return self._encode(*self._read(X))

    def inverse_transform(self, yt: Any) -> list[tuple[object, ...]]:
        """Return the tags of each row of an encoding.

        Args:
            yt: Zeros and ones, dense or sparse, with a column for each class.

        Returns:
            A list with a tuple of tags for each row.

        Raises:
            ValueError: `yt` has another number of columns, or another value than 0 and 1.
        """
        check_is_fitted(self, "classes_")
        encoded = scipy.sparse.csr_array(yt if scipy.sparse.issparse(yt) else np.asarray(yt), copy=True)
        if encoded.ndim != 2 or encoded.shape[1] != len(self.classes_):
            raise ValueError(f"yt has shape {encoded.shape}, but there are {len(self.classes_)} classes")
        encoded.sum_duplicates()
        encoded.eliminate_zeros()
        if (is_bad := encoded.data != 1).any():
            row = encoded.indptr.searchsorted(is_bad.argmax(), "right") - 1
            raise ValueError(f"yt has {encoded.data[is_bad][0]} at row {row}, but it must hold only zeros and ones")
        tags = self.classes_.take(encoded.indices).tolist()
        return [tuple(tags[start:end]) for start, end in pairwise(encoded.indptr.tolist())]

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return the name of each column of the result, which is its tag as text.

        Args:
            input_features: Ignored.

        Returns:
            An array of strings, as objects.

        Raises:
            sklearn.exceptions.NotFittedError: The binarizer has not been fitted.
        """
        check_is_fitted(self, "classes_")
        return object_array(list(map(str, self.classes_.tolist())))

    @outside_compiler
    def _fit(self, X: object, must_read: bool) -> Any:
        """Return what `_read` gives. If the classes are given, the rows are read only if they must be."""
        if not isinstance(self.sparse_output, bool | np.bool_):
            raise ParameterError(f"sparse_output must be a bool, not {self.sparse_output!r}")
        classes = None if self.classes is None else as_category_list(plain_classes(self.classes), "classes")
        read = None
        if classes is None or must_read:
            read = tags, rule, _ = self._read(X)
            classes = sorted_levels(tags.factors.distinct, rule)[0] if classes is None else classes
        are_integers = all(isinstance(tag, int) and -(2**63) <= tag < 2**63 for tag in classes)
        self.classes_ = np.array(classes, int) if are_integers else object_array(list(map(original_label, classes)))
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        if names := _names_of(X):
            self.n_features_in_ = len(names)
            if isinstance(names[0], str):
                self.feature_names_in_ = object_array(names)
        return read

    @outside_compiler
    def _read(self, X: Any) -> tuple[Tags, ColumnRule, int]:
        """Return the tags, the column that they come from, and its number of rows."""
        sep = None if self.sep is None else as_separator(self.sep)
        if lazy_table(X) is not None:
            raise TypeError(f"X is a lazy {type(X).__name__}: compute it first, or use get_dummies, which stays lazy")
        library, name = table_library(X), None
        with name_column_in_errors(None, list):
            if library is None:
                column = _read_rows(X, sep)
            else:
                names, columns = library.names(X), library.columns(X)
                if len(columns) != 1:
                    raise ValueError(f"X has {len(columns)} columns, but a binarizer takes one column of tags")
                column, name = library.read_column(columns[0]), names[0] if names else getattr(X, "name", None)
        rule = ColumnRule(name, 0, sep=sep)
        with name_column_in_errors(name, list):
            return read_tags(column, rule), rule, column.shape[0]

    @outside_compiler
    def _encode(self, tags: Tags, rule: ColumnRule, rows: int) -> object:
        self._refuse_sparse_table()
        (codes, distinct), depth = tags.factors, len(self.classes_)
        ranks = rank_among(self._ranks_by_key(), distinct)
        if (is_unknown := ranks == UNKNOWN_RANK).any():
            unknown = sorted(Part(distinct[is_unknown]).tolist(), key=str)
            warn(f"unknown class(es) {unknown!r:.500} will be ignored")
        cells = TagCodes.of(recode(codes, np.append(ranks, NO_COLUMN).astype(code_dtype(depth))), tags.rows, rows)
        if self.sparse_output:
            offsets = offsets_from_counts(np.bincount(cells.rows, minlength=rows))
            result = make_csr(cells.columns, offsets, _ONE, depth, sparse_class_name())
            result.sum_duplicates()
            result.data[...] = _ONE
            return result
        if not fits_in_memory(nbytes := rows * depth * _ONE.itemsize):
            raise too_large_error((rows, depth), nbytes, f"There are {depth:,} tags. Pass sparse_output=True.")
        result = full((rows, depth), _ZERO)
        result.reshape(-1)[cells.rows * np.intp(depth) + cells.columns] = _ONE
        return result

    def _ranks_by_key(self) -> dict[object, int]:
        """This is kept until `classes_` is replaced, so that a small batch does not pay for all the classes."""
        known: tuple[Array, dict[object, int]] | None = getattr(self, "_known", None)
        if known is None or known[0] is not self.classes_:
            self._known = known = self.classes_, ranks_by_key(self.classes_.tolist())
        return known[1]

    def __sklearn_tags__(self) -> EstimatorTags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.allow_nan = tags.target_tags.two_d_labels = True
        return tags


def _names_of(X: object) -> list[object] | None:
    library = table_library(X)
    return None if library is None or lazy_table(X) is not None else library.names(X)


def _read_rows(X: Any, sep: str | None) -> Column:
    """Read rows that come from Python or NumPy."""
    if isinstance(X, np.ndarray) and X.ndim == 2:
        # A ColumnTransformer gives a column of an array in this form. In any other array, each item is one tag.
        is_table = X.shape[1] == 1 and (sep is not None or isinstance(first_present(X[:, 0]), UNHASHABLE_COLLECTIONS))
        if not is_table:
            return Column(X.shape, [Part(X.reshape(-1))])
        X = X[:, 0]
    if isinstance(X, str | bytes | dict | set | frozenset) or scipy.sparse.issparse(X) or not np.iterable(X):
        raise ValueError(f"X must be a sequence of rows of tags, not {X!r:.60}")
    return column_of(Part(X if type(X) is list else list(X)))


MultiLabelBinarizer.__module__ = "hotgather.sklearn"  # so that pickles name the public path
