"""How `classes` is written decides what a label is. The contents of a batch never do."""

import datetime as dt
import enum
import pickle
import pickletools
from decimal import Decimal

import numpy as np
import pytest

import hotgather as hg

pytestmark = pytest.mark.usefixtures("backend")
COLOURS = [(0, 0, 0), (200, 0, 0)]
DAYS = [dt.date(2020, 1, 1), dt.date(2020, 1, 2)]
Size = enum.Enum("Size", "S M")


def columns(labels, classes=None, **options):
    """The column of each label, or -1 for a blank row."""
    result = hg.one_hot(labels, classes=classes, **options)
    return np.where(result.any(-1), result.argmax(-1), -1).tolist()


@pytest.mark.parametrize(
    ("labels", "classes", "expected"),
    [
        (["XL", "XS"], ["S", "M", "L"], [-1, -1]),
        (["Unknown"], ["F", "M"], [-1]),
        (["FM"], ("F", "M"), [-1]),
        (np.array(["M", "NA"]), np.array(["F", "M"]), [1, -1]),
        (["M", ""], {"F": 0, "M": 1}, [1, -1]),
        (["10", "11"], list("0123456789"), [-1, -1]),
        ("M", ["F", "M"], 1),
        ("dog", ["cat", "dog"], 1),
        ([b"a\0", b"a", b"a\0\0"], [b"a", b"a\0"], [1, 0, -1]),
        (["é".encode(), "é".encode("latin-1")], ["e", "é"], [1, -1]),
        (np.array(["é".encode(), "é".encode("latin-1")]), ["e", "é"], [1, -1]),
        ([2**53 + 1, 1.0], [2**53, 2**53 + 1, 1], [1, 2]),
        ([2**64 - 1, -1, 2**70], [-1, 2**70, 2**64 - 1], [2, 0, 1]),
        (np.array([2**64 - 1], "u8"), [-1, 2**40], [-1]),
        (np.array([2.0**53]), [2**53 + 1, 2**53], [1]),
        ([0.5, -0.0, np.inf, 0.25], [0, 0.5, np.inf], [1, 0, 2, -1]),
        (np.array([0.5, -0.0, np.inf, 0.1], "f4"), [0, 0.5, np.inf, 0.1], [1, 0, 2, -1]),
        ([1.5, 2], [1.0, 2.0], [-1, 1]),
        (np.array([3, 2]), np.array([1, 2], "f4"), [-1, 1]),
        (bytearray(b"GA"), "ACGT", [2, 0]),
        ("é".encode(), ["e", "é"], 1),
        ([True, False], [False, True], [1, 0]),
        ([Decimal("1.5"), Decimal(2)], [2, Decimal("1.5")], [1, 0]),
        ([Size.M, Size.S], list(Size), [1, 0]),
        ([("a", 1), ("b", 2)], [("b", 2), ("a", 1)], [1, 0]),
        ([frozenset("a")], [frozenset("b"), frozenset("a")], [1]),
        (["a", 1, "1"], [1, "a"], [1, 0, -1]),
        (np.array(["2020-01-02", "NaT", "2020-01-01T01"], "M8[ns]"), DAYS, [1, -1, -1]),
        (DAYS, np.array(DAYS[::-1], "M8[ns]"), [1, 0]),
        (np.array([60, 1], "m8[s]"), [dt.timedelta(0), np.timedelta64(1, "m")], [1, -1]),
        ("GA", "ACGT", [2, 0]),
        ("G", "ACGT", [2]),
        (b"GA", b"ACGT", [2, 0]),
        (["GA", "TN"], "ACGT", [[2, 0], [3, -1]]),
        (["G", "A"], "ACGT", [2, 0]),
        (np.array(["G", "A"], "S1"), "ACGT", [2, 0]),
        (np.array(["G", "A"], "U1"), hg.Alphabet("ACGT"), [2, 0]),
        (np.array([71, 65], "u1"), "ACGT", [2, 0]),
        ("uT", hg.Alphabet({"T": 1, "U": 1, "A": 0}, ignore_case=True), [1, 1]),
        ("β😀", "😀β", [1, 0]),
        (np.array([[[200, 0, 0], [0, 0, 200]]], "u1"), COLOURS, [[1, -1]]),
        ([(200, 0, 0), (0, 0, 0)], np.array(COLOURS), [1, 0]),
        (np.array([[-56, 0, 0]], "i1"), COLOURS, [-1]),
        (np.array([[200.0, 0, 0], [np.nan, 0, 0]]), COLOURS, [1, -1]),
        ([None, (200, 0, 0)], COLOURS, [-1, 1]),
    ],
)
def test_columns(labels, classes, expected):
    assert columns(labels, classes, mode="fill") == expected


class Seq:
    def __str__(self):
        return "GAT"

    def __len__(self):
        return 3

    def __getitem__(self, at):
        return "GAT"[at]


@pytest.mark.parametrize("labels", [Seq(), [Seq(), Seq()]])
def test_a_sequence_object_is_refused_by_name(labels):
    with pytest.raises(TypeError, match="Seq"):
        hg.one_hot(labels, classes=hg.DNA, mode="fill")


@pytest.mark.parametrize("mode", ["raise", "fill"])
@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([1, 2], ["1", "2"]),
        (np.array([1, 2]), ["1", "2"]),
        (["1", 2], ["1", "2"]),
        (["1"], [1, 2]),
        (np.array(["1"]), [1, 2]),
        ([1], DAYS),
        (DAYS, [1, 2]),
        ("FM", ["F", "M"]),
        (b"FM", ["F", "M"]),
        (np.array("FM")[()], ["F", "M"]),
        (["F", ["M"]], ["F", "M"]),
        ([{"F"}], ["F", "M"]),
        ([{"F": 1}], ["F", "M"]),
        ([65, 67], "ACGT"),
        ([[65, 67]], "ACGT"),
        ("red", COLOURS),
        (["red"], COLOURS),
        (iter(["cat"]), ["cat", "dog"]),
        ({0: "cat"}.values(), ["cat", "dog"]),
    ],
)
def test_labels_of_the_wrong_kind(labels, classes, mode):
    with pytest.raises(TypeError):
        hg.one_hot(labels, classes=classes, mode=mode)


@pytest.mark.parametrize("missing", [None, np.nan, np.float32("nan"), np.datetime64("NaT", "s")])
@pytest.mark.parametrize("classes", [["a", "b"], [5, 7], [5, 2**60], [0.5, 1.5], DAYS, "ab"])
def test_missing_labels(missing, classes):
    labels = [classes[1], missing]
    with pytest.raises(hg.OutOfRangeError, match="missing") as caught:
        hg.one_hot(labels, classes=classes)
    assert caught.value.position == (1,)
    assert hg.one_hot(labels, classes=classes, mode="fill", fill_value=9).tolist() == [[0, 1], [9, 9]]
    assert columns(labels, classes, ignore_index=np.nan) == [1, -1]
    with pytest.raises(hg.OutOfRangeError):
        hg.one_hot(labels[:1], classes=classes[:1], ignore_index=np.nan)
    if not isinstance(classes, str):
        assert columns(labels, [*classes, None]) == [1, 2]


def test_a_raster_with_nan():
    raster = np.array([[1, np.nan]], "f4")
    assert columns(raster, depth=2, mode="fill") == columns(raster, ignore_index=np.nan) == [[1, -1]]


@pytest.mark.parametrize(
    ("labels", "options", "position", "value"),
    [
        (["1", "11"], {"classes": list("0123456789")}, (1,), "11"),
        (np.array([["a", "b"], ["z", "y"]]).T, {"classes": ["a", "b"]}, (0, 1), "z"),
        (["GA", "T!"], {"classes": hg.DNA}, (1, 1), "!"),
        (["G", "TA!"], {"classes": hg.DNA, "length": 5}, (1, 2), "!"),
        ([[(0, 0, 0), (1, 2, 3)]], {"classes": COLOURS}, (0, 1), (1, 2, 3)),
        ([0, 255, 254], {"depth": 2, "ignore_index": (255, -1)}, (2,), 254),
        ([2**60 + 1, None], {"depth": 2}, (0,), 2**60 + 1),
        (["a", "z"], {"classes": ["a"], "sparse": True}, (1,), "z"),
    ],
)
def test_errors_name_the_label(labels, options, position, value):
    if options.get("sparse"):
        pytest.importorskip("scipy")
    with pytest.raises(hg.OutOfRangeError) as caught:
        hg.one_hot(labels, **options)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.position, error.value, str(error)) == (position, value, str(caught.value))


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (np.array([255, 1, -1]), {"depth": 19, "ignore_index": (255, -1)}),
        ([255, 1, None], {"ignore_index": [np.nan, 255]}),
        (np.array([0, 1, 2], "u1"), {"depth": 3, "ignore_index": {0, 2}}),
        ([9, 7, 5], {"classes": [5, 7], "ignore_index": (9, 5)}),
        (["?", "b", None], {"classes": ["a", "b"], "ignore_index": ("?", np.nan)}),
        ("-CN", {"classes": hg.DNA, "ignore_index": "-"}),
        ([(9, 9, 9), (200, 0, 0), (1, 1, 1)], {"classes": COLOURS, "ignore_index": [(9, 9, 9), (1, 1, 1)]}),
    ],
)
def test_several_ignored_labels(labels, options):
    assert columns(labels, **options) == [-1, 1, -1]


def test_length():
    assert columns(["GAT", "cN"], hg.DNA, length=4) == [[2, 0, 3, -1], [1, -1, -1, -1]]
    assert columns(np.array(["GAT", "c"]), hg.DNA, length="longest") == [[2, 0, 3], [1, -1, -1]]
    assert columns(["G", "A"], hg.DNA, length=1) == [[2], [0]]
    assert columns(np.array(["G", "A"]), hg.DNA, length=2) == [[2, -1], [0, -1]]
    assert columns(np.array(["GA", "AA"], "S2"), hg.DNA, length=3) == [[2, 0, -1], [0, 0, -1]]
    assert columns(["", ""], hg.DNA, length=1) == [[-1], [-1]]
    assert hg.one_hot([], classes=hg.DNA, length=3).shape == (0, 3, 4)
    assert hg.one_hot("u", classes=hg.RNA, length=2, fill_value=0.25).tolist() == [[0, 0, 0, 1], [0.25] * 4]
    assert columns("yX", hg.PROTEIN) == [19, -1]
    for labels in (["GATT"], np.array(["GATT"]), np.array([[65] * 4])):
        with pytest.raises(ValueError, match="length"):
            hg.one_hot(labels, classes=hg.DNA, length=3)


def test_decode():
    dna, plain = hg.OneHot(classes=hg.DNA, length="longest"), hg.OneHot(classes="ACGT", mode="fill")
    assert list(dna.decode(dna(["GAT", "cR"]), join=True)) == ["GAT", "CNN"]
    assert dna.decode(dna("gat"), join=True) == "GAT"
    assert plain.decode(plain("ACNGT"), missing="?", join=True) == "AC?GT"
    with pytest.raises(ValueError, match="missing"):
        plain.decode(plain("ACNGT"))


@pytest.mark.parametrize(
    "classes", [[b"a\0", b"a", "é".encode()], ["a\0", "a"], [2**64 - 1, -1], [1, "a", None], DAYS, COLOURS, list(Size)]
)
def test_decode_is_exact(classes):
    encoder = hg.OneHot(classes=classes)
    decoded = encoder.decode(encoder(classes)).tolist()
    assert (list(map(tuple, decoded)) if classes is COLOURS else decoded) == classes
    assert encoder.classes == classes


@pytest.mark.parametrize(
    "options",
    [
        {"classes": hg.DNA, "length": 3},
        {"classes": DAYS, "ignore_index": np.nan},
        {"classes": COLOURS},
        {"classes": {"a": 0, "b": 0, None: 1}},
        {"depth": 3, "smoothing": 0.1, "ignore_index": (7, 8)},
    ],
)
def test_equality_and_pickles(options):
    encoder = hg.OneHot(**options)
    stored = pickle.dumps(encoder)
    assert not [name for _, name, _ in pickletools.genops(stored) if "hotgather." in str(name)]
    assert pickle.loads(stored) == encoder
    assert hash(pickle.loads(stored)) == hash(encoder)
    assert encoder != hg.OneHot(**options, mode="fill")


def test_equality_is_of_meaning():
    assert hg.OneHot(classes="AC") == hg.OneHot(classes=hg.Alphabet("AC"))
    assert hg.OneHot(classes="AC") != hg.OneHot(classes=["A", "C"])
    assert hg.OneHot(classes=["A", "C"]) != hg.OneHot(classes=["C", "A"])
    assert hg.OneHot(classes=["A"], ignore_index=["x", "y"]) == hg.OneHot(classes=("A",), ignore_index=("x", "y"))


@pytest.mark.parametrize("depth", [4, None])
def test_smoothing_is_torchs(depth):
    torch = pytest.importorskip("torch")
    scores, labels = torch.from_numpy(np.random.default_rng(0).normal(size=(3, 4))), torch.tensor([3, -100, 0])
    targets = hg.one_hot(labels, depth, smoothing=0.1, ignore_index=-100, dtype=torch.float64)
    expected = torch.nn.functional.cross_entropy(scores, labels, label_smoothing=0.1, reduction="none")
    torch.testing.assert_close(-(targets * scores.log_softmax(1)).sum(1), expected)


@pytest.mark.parametrize("how", ["dense", "sparse", "out"])
@pytest.mark.parametrize("classes", [["a", "b", "c"], [10, 20, 30], [0, 1, 2]])
def test_ragged_rows(how, classes):
    a, b, c = classes
    options = {"depth": 3} if a == 0 else {"classes": classes}
    if how != "dense":
        pytest.importorskip("scipy")
        options |= {"sparse": True} if how == "sparse" else {"out": np.full((6, 3), 7, "f4")}
    rows = [[], [a, b, a], None, {c}, np.array([b]), (None, c)]
    result = hg.multi_hot(rows, mode="fill", **options)
    assert result is options.get("out", result)
    dense = result.toarray() if how == "sparse" else result
    assert dense.tolist() == [[0, 0, 0], [1, 1, 0], [0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 0, 1]]
    with pytest.raises(hg.OutOfRangeError) as caught:
        hg.multi_hot([[], [], [a], [b, c * 9], [], []], **options)
    assert (caught.value.position, caught.value.value) == ((3, 1), c * 9)


@pytest.mark.parametrize(("mode", "beyond"), [("raise", None), ("fill", 0), ("clip", 30), ("wrap", 20)])
@pytest.mark.parametrize("ignored", [-100, -1, 0, (-100, 0)])
@pytest.mark.parametrize("name", ["gather", "gather_elements", "gather_nd", "take_along_axis"])
def test_gathers_ignore(name, ignored, mode, beyond):
    def call(indices):
        indices = np.array(indices)
        indices = indices[:, np.newaxis] if name == "gather_nd" else indices
        return getattr(hg, name)(
            np.array([10, 20, 30]), indices, mode=mode, ignore_index=ignored, fill_value=0
        ).tolist()

    for skipped in np.atleast_1d(ignored):
        assert call([2, skipped] * 40) == [30, 0] * 40
        if beyond is None:
            with pytest.raises(hg.OutOfRangeError) as caught:
                call([skipped, 4])
            assert (caught.value.position[0], caught.value.value) == (1, 4)
        else:
            assert call([skipped, 4]) == [0, beyond]


def test_float_classes_decode_as_floats():
    encoder = hg.OneHot(classes=[1.0, 2.5], mode="fill", ignore_index=np.nan)
    np.testing.assert_array_equal(encoder.decode(encoder([2.5, 1, 7])), [2.5, 1, np.nan], strict=True)


def test_an_ignored_label_may_be_a_frozenset():
    classes = [frozenset("a"), frozenset("b")]
    assert columns(classes, classes, ignore_index=classes[0]) == [-1, 1]


@pytest.mark.parametrize("classes", [hg.Alphabet({"A": 0, "C": 2}), [COLOURS[0], None, COLOURS[1]]])
def test_a_column_with_no_label_is_no_class(classes):
    with pytest.raises(ValueError, match="missing"):
        hg.OneHot(classes=classes).decode([[0, 1, 0]])


def test_an_ignored_code_need_not_be_a_character():
    encoder = hg.OneHot(classes=hg.DNA, ignore_index=-1)
    assert encoder.decode(encoder(np.array([65, -1])), join=True) == "AN"


@pytest.mark.parametrize("axis", [0, -1])
def test_output_shape(axis):
    pixels, reads = np.zeros((4, 5, 3), "u1"), np.array(["GA", "T"])
    for labels, options in ((pixels, {"classes": COLOURS}), (reads, {"classes": hg.DNA, "length": 7})):
        encoder = hg.OneHot(axis=axis, **options)
        assert encoder.output_shape(labels.shape) == encoder(labels).shape


@pytest.mark.parametrize(
    ("state", "labels", "encoded", "decoded"),
    [
        (
            {"classes": {"A": 0, "C": 1}, "mode": "fill", "ignore_index": None},
            "ACN",
            [[1, 0], [0, 1], [0, 0]],
            ["A", "C", ""],
        ),
        ({"classes": {"é": 0, "A": 1}, "mode": "fill", "ignore_index": None}, b"A\xe9", [[0, 1], [1, 0]], ["A", "é"]),
        (
            {"classes": {"cat": 0, "é": 1}, "mode": "fill", "ignore_index": None},
            [b"\xe9", b"cat", b"?"],
            [[0, 1], [1, 0], [0, 0]],
            ["é", "cat", ""],
        ),
        (
            {"classes": {"cat": 0, "dog": 1}, "mode": "raise", "ignore_index": b"?"},
            ["dog", "?"],
            [[0, 1], [0, 0]],
            ["dog", "?"],
        ),
    ],
)
def test_a_state_from_0_1_gives_what_it_gave(state, labels, encoded, decoded):
    """The states and the results are those of the released 0.1."""
    encoder = hg.OneHot.__new__(hg.OneHot)
    encoder.__setstate__(
        state
        | {
            "depth": None,
            "axis": -1,
            "on_value": None,
            "off_value": None,
            "dtype": "float32",
            "wrap_negative": False,
            "fill_value": None,
            "sparse": False,
        }
    )
    for each in (encoder, pickle.loads(pickle.dumps(encoder))):
        assert (each(labels).tolist(), each.decode(each(labels)).tolist()) == (encoded, decoded)


def test_ignored_bytes_meet_text_as_utf8(backend):
    assert hg.one_hot(["é", "b"], classes=["é", "b"], ignore_index="é".encode()).tolist() == [[0, 0], [0, 1]]
    assert hg.one_hot("éA".encode(), classes=hg.Alphabet("AC", unknown="é")).tolist() == [[0, 0], [1, 0]]


def test_a_long_unknown_string_is_named(backend):
    with pytest.raises(hg.OutOfRangeError, match="a" * 20):
        hg.one_hot(np.array([["b", "a" * 20]], "T"), classes=["b"])
