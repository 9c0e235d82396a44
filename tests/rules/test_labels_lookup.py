"""The hash look-up against a dict, and what it costs in memory."""

import itertools
import random

import numpy as np
import pytest
from processes import traced_memory

import hotgather as hg
from hotgather._adapters.columnar.arrow_reader import read_arrow
from hotgather._host.factorize import factorize

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.every_vector_level]


def check(given, labels, classes):
    wanted = {label: column for column, label in enumerate(classes)}
    result = hg.one_hot(given, classes=classes, mode="fill", dtype=bool)
    result = np.column_stack(result.columns) if hasattr(result, "column_names") else result
    assert np.where(result.any(-1), result.argmax(-1), -1).tolist() == [wanted.get(label, -1) for label in labels]


@pytest.mark.parametrize("longest", [3, 7, 8, 9, 12, 13, 16, 17, 32, 33, 49, 70])
@pytest.mark.parametrize("form", ["list", "bytes", "S", "U", "T", "string", "string_view", "large_binary"])
def test_text(form, longest):
    words = {"a" * size for size in range(longest + 1)}
    words |= {word[:at] + other + word[at + 1 :] for word in words for at in range(len(word)) for other in "b\0é"}
    words = sorted(word for word in words if form not in ("S", "U") or not word.endswith("\0"))
    rng = random.Random(longest)
    labels = rng.sample(words, min(len(words), 600))
    labels = [word.encode() for word in labels] if form in ("bytes", "S", "large_binary") else labels
    if form in ("list", "bytes"):
        given = labels
    elif len(form) == 1:
        given = np.array(labels, form)
    else:
        pa = pytest.importorskip("pyarrow")
        given = pa.array(labels, getattr(pa, form)())
    for count in (2, len(labels) // 2):
        check(given, labels, rng.sample(labels, count))


@pytest.mark.parametrize("form", ["S", "U", "string", "string_view"])
@pytest.mark.parametrize("pattern", ["{}{}{}", "xxxxxxx{}xxxxxxx{}xxxxxxx{}", "x" * 40 + "{}{}{}" + "x" * 40])
def test_long_columns_of_keys_that_differ_little(form, pattern):
    words = [pattern.format(*letters) for letters in itertools.product("abcdefghijklmnopqrst", repeat=3)]
    classes, labels = words[::2], random.Random(0).choices(words, k=10_000)
    if len(form) == 1:
        given = np.array(labels, form)
    else:
        given = (pa := pytest.importorskip("pyarrow")).array(labels, getattr(pa, form)())
    pytest.importorskip("scipy")
    result = hg.one_hot(given, classes=classes, mode="fill", sparse=True)
    known = set(classes)
    assert np.diff(result.indptr).tolist() == [label in known for label in labels]
    assert [classes[column] for column in result.indices] == [label for label in labels if label in known]


@pytest.mark.parametrize("library", ["pyarrow", "polars"])
@pytest.mark.parametrize("rare", ["b", None, "unknown"])
def test_a_long_column_with_one_rare_label(library, rare):
    module, labels = pytest.importorskip(library), ["a"] * 700 + [rare]
    column = (module.array if library == "pyarrow" else module.Series)(labels)
    result = hg.one_hot(column, classes=["b", "\ud800", "a", None], mode="fill", axis=0)
    assert result.sum(axis=1).tolist() == [rare == "b", 0, 700, rare is None]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", ">u2", "i4", "u4", "i8", ">i8", "u8"])
def test_wide_ids(dtype):
    near = {sign * 2**power + step for sign in (1, -1) for power in range(0, 66) for step in (-1, 0, 1)}
    labels = sorted(n for n in near if np.iinfo(dtype).min <= n <= np.iinfo(dtype).max)
    classes = random.Random(0).sample(sorted(near), 200)
    check(np.array(labels, dtype)[::-1], labels[::-1], classes)
    check(labels, labels, classes)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f8"])
def test_floats(dtype):
    values = np.append(np.arange(-40, 40) / 10, [-0.0, np.inf, -np.inf, 2048])
    labels = values.astype(dtype)
    check(labels, labels.tolist(), [*values[:80:2].tolist(), np.inf, 1e300, 2049, 10**400])


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "i8", "f4"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 9])
def test_colours(channels, dtype):
    pixels = np.random.default_rng(0).choice([0, 1, 255], (300, channels))
    labels = list(map(tuple, pixels.tolist()))
    classes = [*sorted(set(labels))[::2], (257,) * channels, (-1,) * channels]
    for order in "CF":
        check(pixels.astype(dtype, order), labels, classes)


@pytest.mark.parametrize("kind", ["M8", "m8"])
@pytest.mark.parametrize("theirs", ["h", "s", "ns"])
@pytest.mark.parametrize("ours", ["m", "us", "ns"])
def test_times_in_mixed_units(kind, ours, theirs):
    labels = (np.arange(-4, 5) * 30).astype(f"{kind}[m]").astype(f"{kind}[{ours}]")
    classes = np.arange(-1, 2).astype(f"{kind}[h]").astype(f"{kind}[{theirs}]")
    for given in (labels, list(labels)):
        assert np.array_equal(hg.one_hot(given, classes=classes, mode="fill"), labels[:, np.newaxis] == classes)


def test_one_long_label_does_not_widen_the_rest():
    labels = ["a"] * 20_000 + ["x" * 5000]
    assert traced_memory(lambda: hg.one_hot(labels, classes=["a", "b"], mode="fill"))[1] < 4e6

    def refused():
        with pytest.raises(TypeError):
            hg.one_hot([1, *labels], 3)

    assert traced_memory(refused)[1] < 4e6
    assert traced_memory(lambda: hg.OneHot(classes=labels[-2:]).decode(np.ones((20_000, 2))))[1] < 4e6
    encoder = hg.OneHot(classes=[*map(str, range(2000)), labels[-1]])
    assert traced_memory(lambda: encoder.decode(encoder(["7"])))[1] < 4e6


def test_classes_that_are_kept_are_bounded():
    def calls():
        for batch in range(30):
            words = [f"{batch} {n}".ljust(100_000) for n in range(40)]
            hg.one_hot(words[:1], classes=words)

    assert traced_memory(calls)[0] < 64e6  # of 120 MB


@pytest.mark.parametrize("label", [str, int])
def test_a_row_costs_no_more_than_its_result(label):
    encoder = hg.OneHot(classes=list(map(label, range(100_000))), ignore_index=label(-5), dtype=bool)

    def row():
        assert encoder.decode(encoder([label(7)])).tolist() == [label(7)]

    row()
    assert traced_memory(row)[1] < 4e5


def test_a_row_reads_only_its_own_category():
    pd = pytest.importorskip("pandas")
    times = pd.date_range("2020", periods=5000, freq="h", tz="UTC")
    labels, encoder = pd.Series(pd.Categorical([times[7], None], times)), hg.OneHot(classes=times[5:9], mode="fill")
    assert encoder(labels).to_numpy().tolist() == [[0, 0, 1, 0], [0, 0, 0, 0]]
    assert traced_memory(lambda: encoder(labels))[1] < 5e4


@pytest.mark.parametrize("count", [0, 2])
def test_labels_that_are_all_missing_have_no_kind(count):
    pd = pytest.importorskip("pandas")
    categorical = pd.Series(pd.Categorical([None] * count, ["a"]))
    strings = np.array([None] * count, np.dtypes.StringDType(na_object=None))
    for labels in (categorical, strings):
        for options in ({"depth": 3}, {"classes": [5, 6, 2**40]}):
            assert np.array_equal(hg.one_hot(labels, mode="fill", **options), np.zeros((count, 3)))
    assert hg.multi_hot(pd.Series([None] * count, dtype=object), classes=["a"], mode="fill").shape == (count, 1)


@pytest.mark.resources
def test_long_keys_that_differ_in_their_top_bits_do_not_collide(compiled):
    """Each pair of flips cancels out after one multiplication by any factor. So many colliding keys would be a hang."""
    pa = pytest.importorskip("pyarrow")
    flips = (np.arange(2**18, dtype=np.uint64)[:, None] >> np.arange(18, dtype=np.uint64)) & np.uint64(1)
    words = np.zeros((2**18, 20, 2), np.uint64)
    words[:, :18, 0] ^= flips << np.uint64(63)
    words[:, 1:19, 0] ^= flips * np.uint64(2**63 + 2**31)
    offsets = pa.py_buffer(np.arange(2**18 + 1) * words[0].nbytes)
    keys = pa.Array.from_buffers(pa.large_binary(), 2**18, [None, offsets, pa.py_buffer(words)])
    assert len(factorize(read_arrow(keys)).distinct) == 2**18
