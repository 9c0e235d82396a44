"""`OutOfRangeError` says which label or index is bad, and where, whatever holds it."""

import pickle

import numpy as np
import pytest

import hotgather as hg

pytestmark = pytest.mark.usefixtures("backend")

TRICKY = "seen at position (7,)"


def raised(call, *arguments, **options):
    with pytest.raises(hg.OutOfRangeError) as caught:
        np.asarray(call(*arguments, **options))  # computes a lazy result
    return caught.value


@pytest.mark.parametrize(
    ("call", "position", "value"),
    [
        (lambda: hg.one_hot([[0, 1], [5, 9]], 3), (1, 0), 5),
        (lambda: hg.one_hot(-1, 3), (), -1),
        (lambda: hg.one_hot([0.0, 4.0], 3), (1,), 4),
        (lambda: hg.one_hot([0, 2**70], 3), (1,), 2**70),
        (lambda: hg.one_hot([0.0, 4.0], classes=[0, 2**40]), (1,), 4),
        (lambda: hg.one_hot(["AC", "CN"], classes="AC"), (1, 1), "N"),
        (lambda: hg.one_hot(["A", None], classes="AC"), (1,), None),
        (lambda: hg.one_hot(["cat", TRICKY], classes=["cat", "dog"]), (1,), TRICKY),
        (lambda: hg.multi_hot([[0, 3]], 3), (0, 1), 3),
        (lambda: hg.gather([5, 6], np.array([0, 2**64 - 1], np.uint64)), (1,), 2**64 - 1),
        (lambda: hg.gather(np.zeros(0), [4], mode="clip"), (0,), 4),
        (lambda: hg.gather_elements([[5, 6]], [[0, -3]], 1), (0, 1), -3),
        (lambda: hg.take_along_axis([[5, 6]], [[0], [2]]), (1, 0), 2),
        (lambda: hg.gather_nd([[5, 6]], [[0, 1], [0, 2]]), (1, 1), 2),
    ],
)
def test_position_and_value(call, position, value):
    error = raised(call)
    for same in (error, pickle.loads(pickle.dumps(error))):
        assert (type(same), same.position, same.value, same.args) == (type(error), position, value, (str(error),))
        assert type(same.value) is type(value)


def test_it_is_a_public_index_error():
    error = raised(hg.one_hot, [3], 3)
    assert isinstance(error, IndexError)
    assert type(error).__module__ == "hotgather"
    assert hg.OutOfRangeError("as a data loader makes it again").position is None


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_label_that_reads_like_a_position(dtype):
    pd = pytest.importorskip("pandas")
    error = raised(hg.one_hot, pd.Series(["cat", TRICKY], dtype=dtype), classes=["cat", "dog"])
    assert (error.position, error.value) == ((1,), TRICKY)
    assert f"{TRICKY!r} at position (1,) is not one of the classes" in str(error)


@pytest.mark.parametrize("library", ["numpy", "torch", "jax.numpy", "dask.array"])
def test_missing_values_of_pandas(library):
    pd, table = pytest.importorskip("pandas"), pytest.importorskip(library).arange(5, 8)
    picks = pd.Series([1, None], ["a", "b"], "Int64")
    for error, value in [(raised(hg.one_hot, picks, 3), None), (raised(hg.gather, table, picks), pd.NA)]:
        assert error.position == (1,)
        assert error.value is value
    assert np.asarray(hg.gather(table, picks, mode="fill")).tolist() == [6, 0]


def test_a_dask_block_counts_in_the_whole_array():
    da = pytest.importorskip("dask.array")
    words = da.from_array(np.array([["cat", "dog"], ["cat", TRICKY]]), 1)
    error = raised(hg.one_hot, words, classes=["cat", "dog"])
    assert (error.position, error.value) == ((1, 1), TRICKY)
    assert f"{TRICKY!r} at position (1, 1) is" in str(error)
    assert raised(hg.gather, da.zeros(4, chunks=2), da.arange(6, chunks=2)[:5]).position == (4,)
    labels = da.arange(4, chunks=2)
    error = raised(hg.one_hot(labels[labels > 0], 3).compute)
    assert (error.position, error.value) == (None, 3)


@pytest.mark.parametrize(
    ("call", "advice", "harmful"),
    [
        (lambda: hg.multi_hot(["a|b"], classes=["a", "b"]), "split the text at '|'", "fill"),
        (lambda: hg.one_hot(["b, a"], classes=["a", "b"]), "split the text at ','", "ignore_index"),
        (lambda: hg.one_hot(["New York"], classes=["York"]), "Add it to them", "split"),
        (lambda: hg.one_hot(["yak"], classes=["a", "b"]), "Add it to them", "fill"),
        (lambda: hg.one_hot(["a", None], classes=["a"]), "add None to the classes", "fill"),
        (lambda: hg.one_hot([1, 2, 3], 3), "pass depth=4", "fill"),
        (lambda: hg.one_hot([-100], 3), "pass ignore_index=-100", "wrap"),
        (lambda: hg.one_hot([-1], 3), "ignore_index=-1. Only if it is meant to count from the end", "fill"),
        (lambda: hg.gather([5, 6], [-100]), "pass ignore_index=-100", "wrap"),
        (lambda: hg.gather(np.zeros(0), [0], mode="clip"), 'Only mode="fill"', "clip"),
        (lambda: hg.one_hot("ACGZ", classes=hg.DNA), "the classes 'ACGT'", "..."),
    ],
)
def test_the_advice_is_safe_to_follow(call, advice, harmful):
    message = str(raised(call))
    assert advice in message
    assert harmful not in message
