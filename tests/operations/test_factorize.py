"""Finding the distinct labels of a column, against a set."""

import numpy as np
import pytest

from hotgather._adapters.columnar.arrow_reader import read_arrow
from hotgather._host import kernels
from hotgather._host.factorize import factorize
from hotgather._rules.labels.column import column_of
from hotgather._rules.labels.forms import Part, Text, offsets_from_counts

pytestmark = pytest.mark.usefixtures("backend")


def draw(distinct, is_sorted):
    """More rows than a round has. Longer words come late, so that the table must widen."""
    numbers = np.random.default_rng(0).integers(0, distinct, 300_000)
    return np.sort(numbers) if is_sorted else numbers, [str(n).rjust(n * 50 // distinct) for n in range(distinct)]


def check(factors, labels):
    codes, distinct = factors
    assert len(distinct) == len(set(labels) - {None})
    assert np.array([*distinct.tolist(), None], object)[codes].tolist() == labels


@pytest.mark.parametrize(("distinct", "is_sorted"), [(3, False), (40, True), (30_000, False)])
@pytest.mark.parametrize("dtype", [">i4", "f8", "U", "S", "T", "O"])
def test_arrays(dtype, distinct, is_sorted):
    numbers, words = draw(distinct, is_sorted)
    values = (np.array(words, dtype)[numbers] if len(dtype) == 1 else numbers.astype(dtype))[::2]
    check(factorize(column_of(Part(values))), values.tolist())


@pytest.mark.parametrize(("distinct", "is_sorted"), [(40, True), (30_000, False)])
@pytest.mark.parametrize("kind", ["string", "large_string", "string_view", "int64"])
def test_chunks_with_nulls(kind, distinct, is_sorted):
    pa = pytest.importorskip("pyarrow")
    numbers, words = draw(distinct, is_sorted)
    labels = [None if n % 7 == 0 else n if kind == "int64" else words[n] for n in numbers.tolist()]
    whole = pa.array(labels, getattr(pa, kind)())
    check(factorize(read_arrow(pa.chunked_array([whole[:5], whole[:0], whole[5:]]))), labels)


@pytest.mark.parametrize("separator", [b"|", b"aa", b"ab|"])
def test_text_is_split_as_python_splits_it(separator):
    """This needs no table library, so it also runs under the sanitizers."""
    rng = np.random.default_rng(0)
    rows = [bytes(rng.choice(list(b"aab|"), size).tolist()) for size in rng.integers(0, 40, 2000)]
    nulls = rng.random(len(rows)) < 0.1
    text = Text(offsets_from_counts(list(map(len, rows))), [np.frombuffer(b"".join(rows), np.uint8).copy()], False)
    expected = [[] if null else list(filter(None, row.split(separator))) for row, null in zip(rows, nulls, strict=True)]
    pieces, counts = kernels.active.split(text, nulls, separator)
    assert counts.tolist() == list(map(len, expected))
    assert pieces.tolist() == [piece.decode() for row in expected for piece in row]
