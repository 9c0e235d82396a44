"""A mask of grey levels to class planes, and a model's scores back to a coloured image."""

import numpy as np

import hotgather as hg

rng = np.random.default_rng(0)
levels, void = [0, 85, 170], 255
masks = rng.choice(np.array([*levels, void], np.uint8), (2, 64, 64))

targets = hg.one_hot(masks, classes=levels, ignore_index=void, axis=1)
assert np.array_equal(targets.sum(axis=1), masks != void)
print("targets", targets.shape, targets.dtype)

scores = 3 * targets + rng.normal(size=targets.shape)
predicted = hg.from_one_hot(scores, axis=1)
palette = np.array([[0, 0, 0], [220, 20, 60], [0, 0, 142]], np.uint8)
images = hg.gather(palette, predicted)
print("images", images.shape, images.dtype)
