"""Smoothed targets for a classifier, in one pass."""

import numpy as np

import hotgather as hg

classes, smoothing = 5, 0.1
off = smoothing / classes
smooth = hg.OneHot(classes, on_value=1 - smoothing + off, off_value=off)

targets = smooth([3, 0, 4])
assert np.allclose(targets.sum(axis=1), 1)
print(targets)
