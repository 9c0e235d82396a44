import sys

import numpy as np
import pytest
from assertions import assert_same_bits

import hotgather as hg

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.every_vector_level]

BOTH_CASES = hg.Alphabet({letter: "ACGT".index(letter.upper()) for letter in "ACGTacgt"})


@pytest.mark.parametrize(
    ("labels", "classes", "columns"),
    [
        ("GAN", "ACGT", [2, 0, -1]),
        ("G", "ACGT", [2]),
        ("", "ACGT", []),
        (b"GAN", "ACGT", [2, 0, -1]),
        (bytearray(b"GAN"), b"ACGT", [2, 0, -1]),
        ("Gλ😀", "ACGλ", [2, 3, -1]),
        ("a😀", "😀\U0010ffffa", [2, 0]),
        (["GA", "NT"], "ACGT", [[2, 0], [-1, 3]]),
        (["GA", "T"], list("ACGT"), [-1, 3]),
        ([b"GA", b"NT"], "ACGT", [[2, 0], [-1, 3]]),
        ([["GA"], ["NT"]], "ACGT", [[[2, 0]], [[-1, 3]]]),
        (["G", "A", None], "ACGT", [2, 0, -1]),
        (["G", ""], dict.fromkeys("ACGT").keys(), [2, -1]),
        ([["G", "A"]], "ACGT", [[2, 0]]),
        (np.array(["G", "A"], "S1"), "ACGT", [2, 0]),
        (np.array(["G", "A"], ">U1"), "ACGT", [2, 0]),
        (np.array(["GA", "CC", "NT"])[::2], "ACGT", [[2, 0], [-1, 3]]),
        (np.array(["GA", "NT"], "S9"), "ACGT", [[2, 0], [-1, 3]]),
        (np.array(["GA", "NT"], object), "ACGT", [[2, 0], [-1, 3]]),
        (np.array([71, 200], np.uint8), "ACGT", [2, -1]),
        ("gAtn", BOTH_CASES, [2, 0, 3, -1]),
        (np.array([[255, 0], [1, 128]], np.uint8), [0, 128, 255], [[2, 0], [-1, 1]]),
        (np.array([-1, -128], np.int8), [255, -128], [-1, 1]),
        (np.array([128.0, 3.0]), np.array([0.0, 128.0]), [1, -1]),
        (np.array([2**64 - 1, 2**64 - 2], np.uint64), [-1, 2**64 - 1], [1, -1]),
        ([5, 10**12, 6], [10**12, 5], [1, 0, -1]),
        ([True, False], [True, False], [0, 1]),
        ([12, 13], range(10, 20, 2), [1, -1]),
        (["dog", "cat", "cow", None], ["cat", "dog"], [1, 0, -1, -1]),
        (np.array([["dog"], ["do"]]), ["cat", "dog"], [[1], [-1]]),
        (np.array([b"dog"]), np.array(["cat", "dog"]), [1]),
        (np.array([b"dog", "été".encode()], object), ["été", "dog"], [1, 0]),
        ([b"dog"], [b"cat", b"dog"], [1]),
        (np.array([b"\xe9t\xe9"]), [b"hiver", b"\xe9t\xe9"], [1]),
        (np.array(["dog"], np.dtypes.StringDType()), ["cat", "dog"], [1]),
        (np.array(["dog", "do", "dogs", "zebra", "ant"] * 2), ["cat", "dog"], [1, -1, -1, -1, -1] * 2),
        (np.array(["dog", "do", "cat"] * 3, "S"), ["cat", "dog"], [1, -1, 0] * 3),
        ("dog", ["cat", "dog"], 1),
        ([], ["cat", "dog"], []),
    ],
)
def test_columns(labels, classes, columns):
    depth = 4 if classes is BOTH_CASES else len(classes)
    expected = (np.array(columns)[..., None] == np.arange(depth)).astype(np.float32)
    assert_same_bits(hg.one_hot(labels, classes=classes, mode="fill"), expected)


@pytest.mark.parametrize("axis", [1, 2])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_long_sequences(axis, dtype):
    letters = np.random.default_rng(0).choice(np.frombuffer(b"ACGTacgtN", np.uint8), (3, 10_001))
    upper = np.frombuffer(letters.tobytes().upper(), np.uint8).reshape(letters.shape)
    expected = np.moveaxis(upper[..., None] == np.frombuffer(b"ACGT", np.uint8), -1, axis).astype(dtype)
    assert_same_bits(hg.one_hot(letters, classes=BOTH_CASES, ignore_index="N", axis=axis, dtype=dtype), expected)
    with pytest.raises(IndexError, match="label 'N'"):
        hg.one_hot(letters, classes=BOTH_CASES, axis=axis, dtype=dtype)


def test_ignored_labels():
    assert hg.one_hot("AN", classes="AC", ignore_index="N", fill_value=0.5).tolist() == [[1, 0], [0.5, 0.5]]
    assert hg.one_hot(["n/a", "cat"], classes=["cat", "dog"], ignore_index="n/a").tolist() == [[0, 0], [1, 0]]
    assert hg.multi_hot([[10, 20], [20, 20]], classes=[10, 20], ignore_index=20).tolist() == [[1, 0], [0, 0]]


def test_a_list_that_changes_is_read_again():
    labels, classes = np.array([1]), [1, 2]
    assert hg.one_hot(labels, classes=classes).tolist() == [[1, 0]]
    classes.reverse()
    assert hg.one_hot(labels, classes=classes).tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("labels", "options", "error", "message"),
    [
        (["AC", "GX"], {"classes": "ACGT"}, IndexError, r"label 'X' at position \(1, 1\) is not one of the classes"),
        (["cat", "cow"], {"classes": ["cat", "dog"]}, IndexError, "label 'cow'.*ignore_index='cow'"),
        (["A", None], {"classes": "AC"}, IndexError, r"\(1,\) is missing. Pass ignore_index=np.nan"),
        (["dog", None], {"classes": ["dog"]}, IndexError, r"\(1,\) is missing. Pass ignore_index=np.nan"),
        ([0, 7], {"classes": [0, 128]}, IndexError, "label 7 "),
        ([0.5], {"classes": [0, 128], "mode": "fill"}, ValueError, "whole"),
        ([0.5], {"classes": [0, 10**9], "mode": "fill"}, ValueError, "whole"),
        (["AC", "G"], {"classes": "ACGT"}, ValueError, "ragged"),
        (np.array(["AC", "G"]), {"classes": "ACGT", "mode": "fill"}, ValueError, "ragged"),
        ("A", {"classes": "ACA"}, ValueError, "'A' is listed twice"),
        ("A", {"classes": ""}, ValueError, "empty"),
        ("A", {"classes": {"A", "C"}}, TypeError, "not set"),
        ("A", {"classes": {"A": -1}}, ValueError, "column"),
        ("A", {"classes": "AC", "depth": 2}, ValueError, "not both"),
        ("A", {"classes": "AC", "wrap_negative": True}, ValueError, "wrap_negative"),
        ("A", {"classes": [1, 2]}, TypeError, "the classes are numbers, but the labels are text"),
        ([1], {"classes": ["cat"]}, TypeError, "strings"),
        ([1], {"classes": [1.5]}, IndexError, "label 1 "),
        ([1], {"classes": [1], "ignore_index": "N"}, TypeError, "same kind"),
    ],
)
def test_errors(labels, options, error, message):
    with pytest.raises(error, match=message):
        hg.one_hot(labels, **options)


@pytest.mark.parametrize(
    ("function", "labels", "options"),
    [
        (hg.one_hot, [2, 0, 2], {}),
        (hg.one_hot, [], {"depth": 3}),
        (hg.one_hot, [2, 9, 0], {"depth": 3, "mode": "fill", "axis": 0, "on_value": np.int8(5)}),
        (hg.one_hot, "GNA", {"classes": "ACGT", "ignore_index": "N", "dtype": bool}),
        (hg.multi_hot, [[2, 0, 2], [-1, -1, -1], [1, -1, 1]], {"depth": 3, "ignore_index": -1}),
        (hg.multi_hot, [[], []], {"depth": 3}),
    ],
)
def test_sparse_equals_dense(function, labels, options):
    sparse = pytest.importorskip("scipy.sparse")
    result = function(labels, sparse=True, **options)
    assert type(result) is sparse.csr_array
    assert result.has_canonical_format
    assert_same_bits(result.toarray(), function(labels, **options))


def test_sparse_never_builds_the_dense_array():
    pytest.importorskip("scipy.sparse")
    assert hg.one_hot([2**50, 1], 2**51, sparse=True).indices.tolist() == [2**50, 1]


@pytest.mark.parametrize(
    ("labels", "options", "error", "message"),
    [
        ([3], {}, IndexError, "label 3 "),
        ([[0]], {}, ValueError, "2-D"),
        ([0], {"off_value": 0.1}, ValueError, "must be zero"),
        ([0], {"dtype": "f2"}, TypeError, "float16"),
        ([0], {"out": np.empty((1, 3))}, ValueError, "out"),
    ],
)
def test_sparse_errors(labels, options, error, message):
    pytest.importorskip("scipy.sparse")
    with pytest.raises(error, match=message):
        hg.one_hot(labels, 3, sparse=True, **options)


def test_sparse_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.sparse", None)
    with pytest.raises(ImportError, match="pip install scipy"):
        hg.one_hot([0], sparse=True)
