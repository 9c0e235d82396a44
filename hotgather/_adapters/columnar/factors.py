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
        return factorize([Part(objects(library.exact_list(column)))])
    if holding == "categories" and (factors := library.odd_categories(column)) is not None:
        return Factors(*factors)
    parts = arrow_labels(column).parts
    if parts and isinstance(coded := parts[0].values, Coded):
        listed = coded.categories
        found = Factors(
            coded.codes, listed.values if isinstance(listed.values, np.ndarray) else objects(listed.tolist())
        )
        return found if holding == "categories" else found.in_use()
    return factorize(parts)
