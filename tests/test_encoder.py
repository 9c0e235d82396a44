import copy
import pickle
import pickletools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from assertions import assert_same_bits

import hotgather as hg

pytestmark = pytest.mark.usefixtures("backend")

CASES = [
    ({"depth": 3}, [[2, 0]], [[2, 0]]),
    ({}, [2, 0], [2, 0]),
    ({"depth": 3, "axis": 0, "on_value": 0.9, "off_value": 0.05, "ignore_index": 255}, [1, 255], [1, 255]),
    ({"depth": 3, "on_value": 0.0, "off_value": 5.0, "mode": "fill"}, [1, 7], [1, -1]),
    ({"depth": 2, "on_value": "yes", "off_value": "no"}, [1, 0], [1, 0]),
    ({"classes": hg.DNA, "mode": "fill", "fill_value": 0.25}, "GNA", ["G", "N", "A"]),
    ({"classes": hg.Alphabet({"A": 0, "a": 0, "C": 1}), "ignore_index": "N", "dtype": "u1"}, "aNC", ["A", "N", "C"]),
    ({"classes": [0, 128, 255]}, [255, 0], [255, 0]),
    ({"classes": ["cat", "dog"]}, ["dog", "cat"], ["dog", "cat"]),
]


@pytest.mark.parametrize(("options", "labels", "decoded"), CASES)
def test_round_trip(options, labels, decoded):
    encoder, expected = hg.OneHot(**options), hg.one_hot(labels, **options)
    for same in (encoder, pickle.loads(pickle.dumps(encoder)), copy.deepcopy(encoder)):
        assert_same_bits(same(labels), expected)
        assert_same_bits(same(labels, out=np.empty_like(expected)), expected)
        assert same.decode(expected).tolist() == decoded


def test_a_pickle_names_public_things_only():
    words = [
        word for _, word, _ in pickletools.genops(pickle.dumps(hg.OneHot(classes="ACGT"))) if isinstance(word, str)
    ]
    assert [word for word in words if "hotgather" in word] == ["hotgather"]


def test_it_checks_its_arguments_at_once():
    with pytest.raises(OverflowError):
        hg.OneHot(3, on_value=300, dtype="u1")
    with pytest.raises(ValueError, match="mode"):
        hg.OneHot(3, mode="wrap")
    with pytest.raises(ValueError, match="must be zero"):
        hg.OneHot(3, sparse=True, off_value=1)


def test_nothing_changes_it():
    on, classes = np.array(2.0), [5, 6]
    encoder = hg.OneHot(classes=classes, on_value=on)
    on[()] = 9
    classes.reverse()
    assert encoder([5]).tolist() == [[2, 0]]
    with pytest.raises(AttributeError, match="immutable"):
        encoder.depth = 4
    with hg.default_dtypes(float="f2"):
        halves = hg.OneHot(2)
    assert halves([0]).dtype == pickle.loads(pickle.dumps(halves))([0]).dtype == np.float16


def test_threads_share_it():
    encoder, batches = hg.OneHot(7), [np.arange(size) % 7 for size in range(0, 40_000, 1000)]
    with ThreadPoolExecutor(4) as threads:
        for labels, encoded in zip(batches, threads.map(encoder, batches), strict=True):
            assert_same_bits(encoded, np.eye(7, dtype="f4")[labels])


def test_output_shape():
    assert hg.OneHot(classes="ACGT", axis=1).output_shape(("batch", 100)) == ("batch", 4, 100)
    assert hg.OneHot().output_shape((2,)) == (2, None)


def test_decode():
    encoder = hg.OneHot(classes=["cat", "dog"])
    assert encoder.decode([[0.2, 0.8], [0, 0]], missing="?").tolist() == ["dog", "?"]
    assert hg.OneHot(2, on_value=0.9, off_value=0.1).decode([[0.1, 0.1], [0.1, 0.9]]).tolist() == [-1, 1]
    assert hg.OneHot(classes="AC", mode="fill", fill_value=0.5).decode([[0, 1], [0, 0]], missing="").tolist() == [
        "C",
        "",
    ]
    assert hg.OneHot(2).decode([[0, 1], [0, 0]], missing="?").tolist() == [1, "?"]
    with pytest.raises(ValueError, match="3 columns"):
        encoder.decode([[0, 1, 0]])
    with pytest.raises(ValueError, match="pass `missing`"):
        hg.OneHot(classes=[-1, 1]).decode([[0, 0]])


def test_repr():
    assert repr(hg.OneHot(3, axis=1)) == "OneHot(depth=3, axis=1, dtype=dtype('float32'))"


def test_the_columns_of_an_arrow_table_are_matched_by_name():
    table = pytest.importorskip("pyarrow").table({"cat": [1, 0], "dog": [0, 1]})
    assert hg.OneHot(classes=["dog", "cat"]).decode(table).tolist() == ["cat", "dog"]


def test_it_keeps_no_live_tensor():
    ignored = pytest.importorskip("torch").tensor([1])
    encoder = hg.OneHot(3, ignore_index=ignored)
    ignored[0] = 2
    for same in (encoder, pickle.loads(pickle.dumps(encoder))):
        assert same([1, 2]).tolist() == [[0, 0, 0], [0, 0, 1]]
