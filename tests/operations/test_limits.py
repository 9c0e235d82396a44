"""Sizes past 2**31 elements, a cap on the address space, and memory over a long run."""

import numpy as np
import pytest
from processes import linux_only, status_bytes

import hotgather as hg
from hotgather import _settings

pytestmark = [pytest.mark.resources, pytest.mark.every_vector_level]

MB = 2**20
ROWS, WIDTH = 2**21 + 3, 1025  # their product is a little over 2**31
LANDMARKS = np.array([0, 2**31 - 1, 2**31, 2**31 + 40])


def nearly_zeros(size, positions):
    """1, 2, 3... at the positions. The pages that stay untouched take no memory."""
    array = np.zeros(size, np.uint8)
    array[positions] = np.arange(1, len(positions) + 1)
    return array


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.huge
def test_encoding_and_decoding_past_2_31_elements(backend, axis):
    labels = np.random.default_rng(0).integers(0, WIDTH, ROWS, dtype=np.int16)
    labels[-1] = WIDTH - 1
    encoded = hg.one_hot(labels, WIDTH, axis=axis, dtype=np.uint8)
    assert np.count_nonzero(encoded) == ROWS
    assert (np.take_along_axis(encoded, np.expand_dims(labels, axis), axis) == 1).all()
    spread = encoded[::-97] if axis else encoded[:, ::-97]  # a view as wide as the whole, and quicker to read
    assert np.array_equal(hg.from_one_hot(spread, axis=axis), labels[::-97])


@pytest.mark.huge
def test_a_depth_past_2_31(backend):
    encoded = hg.multi_hot(LANDMARKS, 2**31 + 41, dtype=bool)
    assert np.array_equal(np.flatnonzero(encoded), LANDMARKS)
    encoded[: 2**31 + 1] = False
    assert hg.from_one_hot(encoded) == 2**31 + 40


def test_offsets_past_2_32_bytes(backend):
    positions = np.array([*LANDMARKS, 2**32 - 1, 2**32, 2**32 + 7])
    data, expected = nearly_zeros(2 * ROWS * WIDTH, positions), [1, 2, 3, 4, 5, 6, 7]
    assert hg.gather(data, positions).tolist() == expected
    assert hg.gather(data, positions - data.size).tolist() == expected
    assert hg.gather(data[::-1], data.size - 1 - positions).tolist() == expected
    assert hg.gather_elements(data, positions.astype(np.uint64)).tolist() == expected

    # Each index fits in 32 bits, and its offset does not.
    table, (rows, columns) = data.reshape(-1, WIDTH), np.array(np.divmod(positions, WIDTH), np.int32)
    assert np.array_equal(hg.gather(table, rows), table[rows])
    assert np.array_equal(hg.gather(table.T, rows, axis=1), table[rows].T)
    assert np.array_equal(hg.take_along_axis(table, rows[:, None], axis=0), table[rows])
    assert hg.gather_nd(table, np.stack([rows, columns], axis=1)).tolist() == expected


@pytest.mark.huge
def test_gathering_rows_past_2_31_elements(backend):
    rng = np.random.default_rng(0)
    table, indices = rng.integers(0, 256, (100, WIDTH), dtype=np.uint8), rng.integers(0, 100, ROWS, dtype=np.int32)
    result = hg.gather(table, indices)
    assert np.array_equal(result[:, -1], table[indices, -1])
    assert np.array_equal(result[-5000:], table[indices[-5000:]])  # these rows lie on both sides of 2**31


@pytest.mark.huge
def test_more_than_2_31_indices(compiled):
    indices, table = nearly_zeros(2**31 + 41, LANDMARKS), np.array([0, 10, 20, 30, 40], np.uint8)
    result = hg.gather(table, indices)
    assert np.count_nonzero(result) == 4
    assert result[LANDMARKS].tolist() == [10, 20, 30, 40]
    with pytest.raises(IndexError, match=rf"index 4 at position \({2**31 + 40},\)"):
        hg.gather(table[:4], indices)


def cap_address_space(room):
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (status_bytes("VmSize") + room, resource.getrlimit(resource.RLIMIT_AS)[1]))


def oversized_requests():
    hg.set_num_threads(2)
    labels, table = np.arange(2**16) % 7, np.ones((7, 2**14), np.float32)
    requests = [
        lambda: hg.one_hot(labels, 2**14),
        lambda: hg.multi_hot(labels[:, None], 2**14),
        lambda: hg.gather(table, labels),
        lambda: hg.take_along_axis(table, labels[:, None], axis=0),
        lambda: hg.gather_nd(table, labels[:, None]),
        lambda: hg.from_one_hot(np.broadcast_to(np.float32(1), (2**30, 2))),
        lambda: hg.tensor(2**30).fill(0.5),
    ]
    cap_address_space(512 * MB)
    before = status_bytes("VmHWM")
    for request in requests:
        with pytest.raises(MemoryError):
            request()
        assert np.array_equal(hg.one_hot(labels, 7).argmax(1), labels)
    assert status_bytes("VmHWM") - before < 32 * MB  # each failed at once, with no work done

    # These fit only if the blocks kept from earlier results are given up.
    for size in (200 * MB, 330 * MB, 100 * MB):
        assert hg.tensor(size).fill(np.uint8(3))[-1] == 3


def no_room_for_threads():
    hg.set_num_threads(16)
    labels = np.arange(2**16) % 16
    out = np.empty((len(labels), 16), np.float32)
    cap_address_space(4 * MB)  # less than a thread's stack
    assert np.array_equal(hg.one_hot(labels, 16, out=out).argmax(1), labels)


@linux_only
@pytest.mark.parametrize("scenario", [oversized_requests, no_room_for_threads])
def test_under_an_address_space_cap(in_new_process, scenario):
    in_new_process(scenario)


def growth_over_mixed_calls():
    """The most bytes that the cache held, and how far the process grew."""
    hg.set_cache_limit(8 * MB)
    rng = np.random.default_rng(0)
    labels, table = rng.integers(0, 4, 2**14), rng.random((4, 16))

    def refused(indices, depth):
        with pytest.raises(IndexError):
            hg.gather(table, indices + depth)

    calls = [
        hg.one_hot,
        lambda indices, depth: hg.from_one_hot(hg.one_hot(indices, depth, axis=0, on_value=depth), axis=0),
        lambda indices, depth: hg.gather(table[:, :depth], indices),
        lambda indices, depth: hg.gather_nd(table, indices[:, None]),
        refused,
    ]
    # Most results are small, and many thousands are large enough to be recycled.
    counts, depths = 2 ** rng.uniform(0, 14, 100_000), rng.integers(4, 32, 100_000)
    before, most_held = status_bytes("VmRSS"), 0
    for number, (count, depth) in enumerate(zip(counts, depths, strict=True)):
        calls[number % len(calls)](labels[: int(count)], int(depth))
        most_held = max(most_held, _settings.cached_bytes())
    return most_held, status_bytes("VmRSS") - before, hg.backend()


@linux_only
def test_memory_stays_within_the_cache_limit(in_new_process):
    most_held, growth, backend = in_new_process(growth_over_mixed_calls)
    assert MB < most_held <= 8 * MB if backend == "cython" else most_held == 0
    assert growth < 8 * MB + 16 * MB  # the rest is for the plans that are remembered, and for what malloc keeps
