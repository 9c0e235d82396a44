"""The shortcuts are taken, and remembered plans change no result."""

import sys
import weakref
from collections import namedtuple
from unittest.mock import patch

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view

import hotgather as hg
from hotgather._adapters import dispatch
from hotgather._host import kernels
from hotgather._rules import memo

pytestmark = pytest.mark.every_vector_level

TABLE, LABELS = np.arange(12.0).reshape(4, 3), np.array([2, 0, 1, 1])
PLAIN_CALLS = {
    "one_hot": (lambda: hg.one_hot(LABELS, 3), "ENCODE_SMALL"),
    "one_hot of a list": (lambda: hg.one_hot([2, 0], 3, on_value=0.9, dtype="f2"), "ENCODE_SMALL"),
    "one_hot of lists": (lambda: hg.one_hot([[[2], [0]], [[1], [1]]], 3), "ENCODE_SMALL"),
    "one_hot of text": (lambda: hg.one_hot("GA", classes="ACGT"), "ENCODE_SMALL"),
    "one_hot to out": (lambda: hg.one_hot(LABELS, 3, out=np.empty((4, 6))[:, ::2]), "ENCODE_SCATTERED"),
    "OneHot": (lambda: hg.OneHot(3)(LABELS), "ENCODE_SMALL"),
    "multi_hot": (lambda: hg.multi_hot(LABELS, 3), "ENCODE_BLOCKS"),
    "from_one_hot": (lambda: hg.from_one_hot(TABLE), "DECODE_SHORT_ROWS"),
    "gather": (lambda: hg.gather(TABLE, LABELS), "GATHER_SMALL"),
    "gather_elements": (lambda: hg.gather_elements(TABLE, LABELS[:, None], 1), "GATHER_ROWS"),
    "take_along_axis": (lambda: hg.take_along_axis(TABLE, LABELS[None], 1), "GATHER_ROWS"),
    "gather_nd": (lambda: hg.gather_nd(TABLE, (LABELS, LABELS)), "GATHER_ROWS"),
}


@pytest.mark.parametrize("name", PLAIN_CALLS)
def test_a_plain_call_takes_the_shortcut(backend, name):
    call, strategy = PLAIN_CALLS[name]
    if backend == "numpy":
        with patch.object(kernels.fallback, "is_usable_for", wraps=kernels.fallback.is_usable_for) as general:
            call()
        assert general.called == (name in ("one_hot of lists", "one_hot to out"))
        return
    kernels.active.routes_taken()
    call()
    taken = kernels.active.routes_taken()
    if backend == "no_shortcuts":
        assert taken
        assert not taken & {"SHORTCUT", "GATHER_SMALL"}
    else:
        assert taken >= {"SHORTCUT", strategy}


@pytest.mark.parametrize("dtype", [object, [("item", object)], np.dtypes.StringDType()], ids=str)
def test_c_touches_no_references_even_if_their_plan_is_remembered(compiled, monkeypatch, dtype):
    monkeypatch.setattr(memo, "_key", repr)
    monkeypatch.setattr(memo, "_is_cacheable", lambda dtype: True)
    item = "too long a text to lie in the array itself".title()  # a new object, which no earlier plan holds
    data = np.full(4, item, dtype)
    kernels.active.routes_taken()
    references = sys.getrefcount(item)
    for _ in range(3):
        assert hg.gather(data, LABELS).tolist() == data.tolist()
        assert hg.one_hot(LABELS, 3, on_value=data[0], dtype=data.dtype)[0, 2] == data[0]
        assert hg.tensor(4).fill(data[0], data.dtype).tolist() == data.tolist()
    assert kernels.active.routes_taken() == set()
    assert sys.getrefcount(item) >= references


@pytest.mark.parametrize("ragged", [[[0, 1], [0]], [[0], [0, 1]], [[0], 1], [0, [1]], [[[0]], [0]]], ids=str)
def test_ragged_lists_are_refused(backend, ragged):
    with pytest.raises(ValueError, match="ragged"):
        hg.gather(TABLE, ragged)


Pair = namedtuple("Pair", "left right")


@pytest.mark.parametrize(
    "values", [[(1, 2), Pair(1, 2), tuple(range(1, 3))], [range(0), range(1, 1)], [10**30, 10**31 // 10]], ids=str
)
def test_an_array_of_objects_holds_the_very_value_given(backend, values):
    for value in values:
        assert hg.one_hot([0], 1, on_value=value, dtype=object)[0, 0] is value
        assert hg.one_hot([1], 2, off_value=value, dtype="O")[0, 0] is value
        assert hg.gather(np.empty(1, object), [5], mode="fill", fill_value=value)[0] is value
        assert hg.tensor(1).fill(value, object)[0] is value


def test_equal_dtypes_keep_their_own_unit(backend):
    for unit in ("s", "1000ms"):
        assert hg.one_hot([0], 1, dtype=np.dtype(f"m8[{unit}]")).dtype.str == np.dtype(f"m8[{unit}]").str
        assert hg.tensor(1).fill(np.timedelta64(1, unit)).dtype.str == np.dtype(f"m8[{unit}]").str


@pytest.mark.parametrize(
    "out",
    [
        sliding_window_view(np.zeros(6), 3, writeable=True),
        as_strided(np.zeros(12), (4, 3), (16, 8)),
        as_strided(np.zeros(12), (4, 3), (24, 4)),  # by half an item
        as_strided(np.zeros(20), (4, 3), (16, 24))[::-1],
        as_strided(np.zeros(3), (4, 3), (0, 8)),
    ],
)
def test_an_out_that_overlaps_itself_is_refused(backend, out):
    for call in (lambda: hg.one_hot(LABELS, 3, out=out), lambda: hg.gather(TABLE, LABELS, out=out)):
        with pytest.raises(ValueError, match="share memory"):
            call()
    assert not out.any()


def test_an_out_whose_axes_interleave_is_filled(backend):
    out = as_strided(np.zeros(20), (4, 3), (24, 32))
    assert np.array_equal(hg.gather(TABLE, LABELS, out=out), TABLE[LABELS])


COLOURS = np.array([[0, 0, 0], [9, 8, 7], [255, 0, 1]], np.uint8)
LOOKED_UP = {
    "a word": (["a", "b", "cat"], "cat", 2),
    "words": (["a", "b", "cat"], ["cat", "a"], [2, 0]),
    "NumPy's text": (["a", "b", "cat"], np.array([["cat"], ["b"]]), [[2], [1]]),
    "large class numbers": ([0, 5, 40_000], np.array([40_000, 5]), [2, 1]),
    "wide integers": ([0, 5, 2**40], np.array([[2**40, 5]]), [[2, 1]]),
    "a list of wide integers": ([0, 5, 2**40], [2**40, 5], [2, 1]),
    "colours": (COLOURS, COLOURS[[[2, 0], [1, 1]]], [[2, 0], [1, 1]]),
    "one colour": (COLOURS, COLOURS[1], 1),
}


@pytest.mark.parametrize("name", LOOKED_UP)
def test_a_few_labels_are_looked_up_without_the_general_path(compiled, name):
    classes, labels, columns = LOOKED_UP[name]
    encoder = hg.OneHot(classes=classes)
    with patch.object(dispatch, "few_labels_to_codes", side_effect=AssertionError):
        assert np.array_equal(encoder(labels), np.eye(3)[columns])


def test_a_label_of_another_kind_is_an_error_even_where_unknown_ones_are_not(backend):
    words, numbers = hg.OneHot(classes=["a", "b"], mode="fill"), hg.OneHot(classes=[0, 2**40], mode="fill")
    assert words(["b", "z"]).tolist() == [[0, 1], [0, 0]]
    for encoder, labels in [(words, ["a", 1]), (words, np.array([1])), (numbers, ["a"]), (numbers, np.array(["a"]))]:
        with pytest.raises(TypeError, match="the classes are"):
            encoder(labels)


@pytest.mark.parametrize("length", [5, 300, 1000])
def test_an_alphabet_keeps_its_table_of_letters(backend, length):
    text = ("ACGTN-" * length)[:length]
    expected = np.array([[letter == other for other in "ACGT"] for letter in text])
    assert np.array_equal(hg.OneHot(classes="ACGT", ignore_index=["N", "-"])(text), expected)
    with pytest.raises(IndexError, match=r"'N' at position \(4,\)"):
        hg.OneHot(classes="ACGT", ignore_index="-")(text)


def test_plans_for_large_classes_stay_within_their_budget():
    class Large(memo.Frozen):
        nbytes = 2**20

    arguments = [Large() for _ in range(100)]
    references, remembered = list(map(weakref.ref, arguments)), memo.Memo(id)
    while arguments:
        remembered(arguments.pop())
    assert 0 < sum(reference() is not None for reference in references) <= 17
