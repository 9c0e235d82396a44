"""Segmentation masks to NCHW planes, and an embedding look-up, each timed against NumPy."""

import timeit
from collections.abc import Callable

import numpy as np

import hotgather as hg


def compare(title: str, ours: Callable[[], np.ndarray], numpy: Callable[[], np.ndarray]) -> None:
    result = ours()
    assert np.array_equal(result, numpy())
    our_time, numpy_time = (min(timeit.repeat(call, number=1, repeat=5)) for call in (ours, numpy))
    print(f"{title} -> {result.shape} {result.dtype}: {our_time * 1e3:.1f} ms (NumPy {numpy_time * 1e3:.1f} ms)")


hg.show_config()
rng = np.random.default_rng(0)

masks = rng.integers(0, 21, (8, 512, 512), dtype=np.uint8)
masks[:, :4] = 255  # unlabelled pixels
classes = np.arange(21, dtype=np.uint8).reshape(21, 1, 1)
compare(
    "masks",
    lambda: hg.one_hot(masks, 21, axis=1, ignore_index=255),
    lambda: (masks[:, np.newaxis] == classes).astype(np.float32),
)

embeddings = rng.random((50_000, 256), dtype=np.float32)
tokens = rng.integers(0, len(embeddings), (64, 1024))
compare("tokens", lambda: hg.gather(embeddings, tokens), lambda: embeddings.take(tokens, axis=0))
