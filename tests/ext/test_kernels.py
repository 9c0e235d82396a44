"""Each strategy, with sizes on both sides of its thresholds, and ragged tails."""

import ctypes
import mmap
import sys

import numpy as np
import pytest
from assertions import assert_same_bits
from random_arrays import random_array, with_layout

import hotgather as hg
from hotgather._host import kernels

pytestmark = [pytest.mark.usefixtures("backend", "poisoned_cache", "usual_caches"), pytest.mark.every_vector_level]


@pytest.fixture
def usual_caches(backend):
    """The thresholds of one machine, so that each test reaches its strategy on any."""
    if backend == "numpy":
        yield
        return
    shipped = kernels.active.set_limits(cache=2**23, near=2**21)
    yield
    kernels.active.set_limits(**shipped)


def has_shuffles():
    return kernels.active.INSTRUCTIONS in ("AVX-512", "AVX2", "NEON")


@pytest.fixture
def poisoned_cache(backend):
    """Recycled blocks hold neither zeros nor an earlier, equal result."""
    if backend == "numpy":  # The fallback recycles nothing.
        return
    hg.set_cache_limit(0)
    hg.set_cache_limit(512 * 2**20)
    blocks = [hg.tensor(int(2**17 * 1.4**step)).fill(np.uint8(0xA5)) for step in range(12)]
    del blocks


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def around(*sizes):
    return [size + step for size in sizes for step in (-1, 0, 1)]


@pytest.mark.parametrize("index_dtype", ["u1", "i2", "i8"])
def test_every_row_width(rng, expect_routes, index_dtype):
    expect_routes("GATHER_SMALL", "GATHER_TABLE", "GATHER_ROWS", "GATHER_ROW_PIECES")
    for width in [*range(1, 36), *around(64, 128, 256, 16 * 1024), 70_001]:
        data = random_array(rng, (50, width), "u1")
        for count in (1, 31, 1025, 4097) if width < 300 else (1, 13):
            indices = rng.integers(0, 55, count).astype(index_dtype)
            assert_same_bits(hg.gather(data, indices, mode="clip"), data.take(indices, 0, mode="clip"))
            expected = np.where(indices[:, None] < 50, data.take(indices, 0, mode="clip"), np.uint8(9))
            assert_same_bits(hg.gather(data, indices, mode="fill", fill_value=9), expected)


@pytest.mark.parametrize("size", around(255, 256, 2**14, 2**16, 2**21))
def test_every_table_size(rng, expect_routes, size):
    expect_routes("GATHER_TABLE" if size < 2**16 else "GATHER_PREFETCHED" if size > 2**20 else "GATHER_ROWS")
    for width, index_dtype in [(1, "u1"), (1, "i4"), (3, "u1"), (3, "i4")]:
        data = random_array(rng, (size, width), "u1")
        indices = rng.integers(0, min(size + 2, np.iinfo(index_dtype).max + 1), 270_001).astype(index_dtype)
        assert_same_bits(hg.gather(data, indices, mode="wrap"), data.take(indices, 0, mode="wrap"))


@pytest.mark.parametrize("layout", ["c", "fortran", "sliced"])
@pytest.mark.parametrize("shape", [(300, 47, 49), (3, 700, 513), (1025, 2, 300), (90_000, 3, 2)])
def test_each_axis_of_large_arrays(rng, expect_routes, shape, layout):
    expect_routes("GATHER_ROWS")
    data = with_layout(random_array(rng, shape, "i4"), layout)
    for axis, size in enumerate(shape):
        indices, picks = rng.integers(-size, size, shape), rng.integers(0, size, size // 2 + 1)
        assert_same_bits(hg.take_along_axis(data, indices, axis), np.take_along_axis(data, indices, axis))
        assert_same_bits(hg.gather(data, picks, axis), data.take(picks, axis))


@pytest.mark.parametrize("layout", ["fortran", "sliced"])
@pytest.mark.parametrize("width", [2, 15, 16, 100])
def test_strided_rows(rng, expect_routes, width, layout):
    expect_routes("GATHER_ACROSS_ROWS" if width < 16 or layout == "fortran" else "GATHER_ROWS")
    data = with_layout(random_array(rng, (2, 70_000 // width, width), "i8"), layout)
    for count in (47, 48, 257, 20_001):
        indices = rng.integers(0, data.shape[1] + 9, count)
        expected = np.where(indices[:, None] < data.shape[1], data.take(indices, 1, mode="clip"), 0)
        assert_same_bits(hg.gather(data, indices, 1, mode="fill"), expected)
        assert_same_bits(hg.gather(data[1], indices, mode="fill", out=with_layout(expected[0], "sliced")), expected[1])


@pytest.mark.parametrize("width", [1, 2, 3, 4, 6, 8, 12])
@pytest.mark.parametrize("size", [2, 3, 4, 7, 33])
def test_the_same_picks_from_many_rows(rng, expect_routes, size, width):
    if has_shuffles() and size * width <= 32:
        expect_routes("GATHER_SHUFFLES")
    whole = random_array(rng, (3, 2113, size + 1, width), "u1")
    for data in (whole[:, :, :size].copy(), whole[:, 5:, :size], whole[::-1, ::2, 1:]):
        for picks in ([size - 1], [0, 0], range(size)[::-1], rng.integers(-size, size, 5), np.arange(40) * size // 40):
            assert_same_bits(hg.gather(data, list(picks), 2), data.take(picks, 2))
        assert not hg.gather(data, [0, size], 2, mode="fill")[:, :, 1].any()


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_shuffles_that_are_streamed(rng, expect_routes, dtype):
    expect_routes("STREAMED", "GATHER_SHUFFLES" if has_shuffles() else "GATHER_ROWS")
    data = random_array(rng, (1_500_001, 4), dtype)
    for skew in (0, 1):
        out = np.ones(len(data) * 3 + skew, dtype)[skew:].reshape(-1, 3)
        assert_same_bits(hg.gather(data, [2, 1, 0], 1, out=out), data[:, 2::-1])


@pytest.mark.parametrize("index_dtype", ["u1", "i1", "i2", "u2", "i4", "u8"])
@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8", "c16"])
def test_one_pass_gives_way_to_the_rule(rng, expect_routes, dtype, index_dtype):
    """A narrow negative index looks like a position in a long axis."""
    expect_routes("GATHER_ONE_PASS", "GATHER_POINTS")
    for shape, axis in [((70_000,), 0), ((700, 5), 1), ((5, 700), 0), ((300, 300), 1)]:
        data = random_array(rng, shape, dtype)
        indices = rng.integers(0, min(shape[axis], 100), (3001,) if len(shape) == 1 else shape).astype(index_dtype)
        for _ in range(2):
            assert_same_bits(
                hg.take_along_axis(data, indices, axis), np.take_along_axis(data, indices.astype(int), axis)
            )
            indices.flat[-20] = -1 if indices.dtype.kind == "i" else 0
    for count in (2, 3, 4):
        data, points = (
            random_array(rng, (300, 3, 4, 2)[:count], dtype),
            rng.integers(0, 2, (3001, count)).astype(index_dtype),
        )
        points[-20, 0] = -1 if points.dtype.kind == "i" else 0
        assert_same_bits(hg.gather_nd(data, points), data[tuple(points.astype(int).T)])


@pytest.mark.parametrize("size", [1, 15, 16, 17, 129, 254, 255, 256, 257])
@pytest.mark.parametrize("width", [2, 3, 4])
def test_tables_that_fit_vectors(rng, expect_routes, width, size):
    most_rows = 256 if kernels.active.INSTRUCTIONS == "AVX-512" else {2: 16, 3: 0, 4: 16}[width]
    fits = has_shuffles() and size <= most_rows
    expect_routes("VECTOR_TABLE" if fits else "GATHER_TABLE")
    data = random_array(rng, (size, width), "u1")
    with_fill_row = np.pad(data, [(0, 1), (0, 0)])
    for index_dtype, end in [("u1", size), ("u1", size + 1), ("i8", size), ("i8", size + 1)]:
        indices = rng.integers(0, end, 9001).astype(index_dtype)
        assert_same_bits(hg.gather(data, indices, mode="fill"), with_fill_row[indices])


@pytest.mark.parametrize("dtype", ["u1", "i2", "S3", "f4", "f8"])
@pytest.mark.parametrize("size", [4, 256, 300])
def test_a_table_for_each_plane(rng, expect_routes, size, dtype):
    expect_routes("GATHER_TABLE")
    data, indices = random_array(rng, (3, size), dtype), rng.integers(0, size, (3, 70_001)).astype("u2")
    for table in (data, data[::-1], np.asfortranarray(data)):
        assert_same_bits(hg.gather(table, indices[0].astype("u1"), 1), table[:, indices[0].astype("u1")])
        assert_same_bits(hg.take_along_axis(table, indices, 1), np.take_along_axis(table, indices, 1))
    indices[-1, -1] = size
    with pytest.raises(IndexError, match=rf"index {size} at position \(2, 70000\)"):
        hg.take_along_axis(data, indices, 1)


@pytest.mark.parametrize("dtype", ["u1", "f4", "c16"])
@pytest.mark.parametrize(("picks", "axis"), [(1, 2), (7, 2), (100, 2), (1, 1)])
def test_sparse_picks(rng, backend, expect_routes, picks, axis, dtype):
    """A few items from each long row, and one of many planes for each pixel."""
    expect_routes("GATHER_ONE_PASS", "GATHER_PREFETCHED")
    if backend != "numpy":
        kernels.active.set_limits(sparse_width=1)  # `usual_caches` puts it back
    data = random_array(rng, (3, 150, 12_001 // np.dtype(dtype).itemsize), dtype)
    shape = list(data.shape)
    shape[axis] = picks
    indices = rng.integers(0, data.shape[axis], shape)
    for _ in range(2):
        assert_same_bits(hg.take_along_axis(data, indices, axis), np.take_along_axis(data, indices, axis))
        indices.flat[-70] = -1


@pytest.mark.parametrize("width", [3, 5, 12, 31])
def test_rows_that_move_with_their_padding(rng, expect_routes, width):
    expect_routes("GATHER_PADDED")
    data, picks = random_array(rng, (70, 300, width), "u1"), np.append(rng.integers(0, 300, 99), 299)
    assert_same_bits(hg.gather(data, picks, 1), data[:, picks])


@pytest.mark.skipif(sys.platform != "linux", reason="calls mprotect")
@pytest.mark.parametrize("width", [1, 3, 12])
def test_nothing_is_read_past_a_page_that_the_data_ends_on(width):
    page, rows = mmap.PAGESIZE, 600
    pages = np.frombuffer(mmap.mmap(-1, 2 * page * rows), np.uint8).reshape(rows, 2 * page)
    for row in pages:
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(row.ctypes.data + page), page, 0) == 0
    pages[:, :page] = np.arange(page) % 251
    strided, whole = pages[:, page - 4 * width : page], pages[0, page % (4 * width) : page]
    for data in (strided.reshape(rows, 4, width), whole.reshape(-1, 4, width)):
        for picks in ([3, 2, 1, 0], [3] * 40):
            assert_same_bits(hg.gather(data, picks, 1), data[:, picks])


@pytest.mark.parametrize("stretch", [1, 7, 64, 1000])
def test_far_indices_in_order(rng, expect_routes, stretch):
    expect_routes("GATHER_PREFETCHED")
    for width in (1, 3, 16):
        data = random_array(rng, (2**20 // width + 1000, width), "i4")
        indices = (rng.integers(0, len(data) - stretch + 1, (9001 // stretch, 1)) + np.arange(stretch)).ravel()
        for picks in (indices, np.sort(indices % 30_000)):
            assert_same_bits(hg.gather(data, picks), data[picks])


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4", "i8", "u4", "i2"])
def test_decoding_finds_the_first_largest_anywhere_in_a_row(expect_routes, dtype):
    expect_routes("DECODE_SHORT_ROWS")
    if kernels.active.INSTRUCTIONS.startswith("AVX") and dtype not in ("u4", "i2"):
        expect_routes("DECODE_NATIVE")
    for depth in range(2, 70):
        scores = np.triu(np.full((depth, depth), 7, dtype))
        assert hg.from_one_hot(scores).tolist() == list(range(depth))
        if scores.dtype.kind != "u":
            assert hg.from_one_hot(scores - 7).tolist() == [-1, *range(1, depth)]
        if scores.dtype.kind == "f":
            np.fill_diagonal(scores[::-1], np.nan)
            assert hg.from_one_hot(scores).tolist() == list(range(depth))[::-1]


@pytest.mark.parametrize("dtype", ["u1", "f4", "S3"])
@pytest.mark.parametrize("inner", [1, 2, 31, 32, 513, 1025, 4097])
def test_every_depth(rng, expect_routes, inner, dtype):
    expect_routes("ENCODE_TABLE" if inner == 1 else "ENCODE_BLOCKS" if inner <= 32 else "ENCODE_SCATTERED")
    if inner == 1 and dtype == "u1" and has_shuffles():
        expect_routes("VECTOR_TABLE")
    if inner >= 32 and dtype != "S3":
        expect_routes("ENCODE_PLANES")
    on, off, fill = np.array([7, 0, 3]).astype(dtype)
    for depth in [1, 2, 3, 4, *around(16, 64, 255), 1100]:
        for index_dtype in ("u1", "i4"):
            labels = rng.integers(0, depth + 1, (2100 // inner + 1, inner)).astype(index_dtype)
            hot = labels[:, None] == np.arange(depth)[:, None]
            options = {"axis": 1, "mode": "fill", "on_value": on, "off_value": off}
            assert_same_bits(hg.one_hot(labels, depth, **options), np.where(hot, on, off))
            expected = np.where(hot, on, np.where(hot.any(1, keepdims=True), off, fill))
            assert_same_bits(hg.one_hot(labels, depth, fill_value=fill, **options), expected)


@pytest.mark.parametrize("per_item", [1, 3, *around(256, 512, 1024), 40_000])
@pytest.mark.parametrize("depth", [5, 3000, 70_000])
def test_items_of_every_length(rng, expect_routes, per_item, depth):
    expect_routes("ENCODE_BLOCKS" if per_item <= 1024 and depth < 70_000 else "ENCODE_SCATTERED")
    labels = rng.integers(0, depth, (9, per_item))
    labels[::2, -1] = depth
    expected = np.zeros((9, depth + 1), "f4")
    expected[::2] = 0.5
    np.put_along_axis(expected, labels, 1, 1)
    assert_same_bits(hg.multi_hot(labels, depth, ignore_index=depth, fill_value=0.5), expected[:, :-1])


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
@pytest.mark.parametrize("depth", [2, *around(32, 2048), 5000])
def test_decoding_at_every_depth(rng, expect_routes, depth, dtype):
    expect_routes("DECODE_PLANES", "DECODE_ROWS" if depth > 2 else "DECODE_PLANES")
    for outer, inner in [(200_000 // depth, 1), (3, 2), (2, 23), (2, 25), (1, 1025)]:
        scores = rng.integers(1, 250, (outer, depth, inner)).astype(dtype)
        scores[0, :, 0] = 0
        expected = scores.argmax(1)
        expected[0, 0] = -1
        assert_same_bits(hg.from_one_hot(scores, axis=1), expected)


@pytest.mark.parametrize("layout", ["c", "sliced", "unaligned", "fortran"])
@pytest.mark.parametrize("dtype", ["f4", ">f8", "i1"])
@pytest.mark.parametrize("largest", [0, 2047, 2048, 3000, 4100])
def test_a_largest_score_that_is_the_off_value(largest, dtype, layout):
    scores = np.full((4, 4101), -1, dtype)
    scores[:, largest] = 0
    assert hg.from_one_hot(with_layout(scores, layout)).tolist() == [largest] * 4


@pytest.mark.parametrize(
    ("shape", "depth", "axis"),
    [((1_100_001,), 10, 1), ((110_001,), 101, 1), ((2701,), 4001, 1), ((3, 700_001), 5, 1), ((31,), 350_001, 0)],
)
def test_results_that_are_streamed(rng, expect_routes, shape, depth, axis):
    expect_routes("STREAMED")
    labels = rng.integers(0, depth, shape)
    expected = np.moveaxis(labels[..., None] == np.arange(depth), -1, axis)
    for out in (None, None, np.ones(expected.shape, "f4")):  # fresh pages, recycled ones, and the caller's
        result = hg.one_hot(labels, depth, axis=axis, out=out)
        assert np.array_equal(result, expected)
        result[...] = 7
        del result


def test_rows_that_are_streamed(rng, expect_routes):
    expect_routes("STREAMED")
    data, indices = random_array(rng, (30_000, 1001), "u1"), rng.integers(0, 30_000, 22_000)
    assert_same_bits(hg.gather(data, indices, out=np.ones((22_000, 1001), "u1")), data[indices])
