"""The distinct values of a Polars or Arrow column."""

from typing import Any

import numpy as np

from hotgather._adapters.columnar.columns import Columns
from hotgather._operations.labels import is_left_to_library
from hotgather._operations.tables import Factors, factorize
from hotgather._rules.labels.arrow import arrow_labels
from hotgather._rules.labels.forms import Coded, Part, objects


def factors_of(library: Columns, column: Any) -> Factors:
    """As objects, unless NumPy has the dtype. A column with categories gives them all, in their order."""
    holding = library.holds(column)
    if holding == "categories":
        column = library.with_own_categories(column)
    elif holding:
        column = library.trimmed(library.factorized(column) if is_left_to_library(len(column)) else column)
    elif library.numpy_dtype(column) is None:
        return factorize([Part(objects(library.to_list(column)))])
    parts = arrow_labels(column).parts
    if parts and isinstance(coded := parts[0].values, Coded):
        categories = coded.categories
        is_plain = isinstance(categories.values, np.ndarray)
        factors = Factors(coded.codes, categories.values if is_plain else objects(categories.tolist()))
        return factors if holding == "categories" else factors.in_use()
    return factorize(parts)
