"""The shortcuts are taken, and remembered plans change no result."""

import sys
from collections import namedtuple
from unittest.mock import patch

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view

import hotgather as hg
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
