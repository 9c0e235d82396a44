"""Colour masks with void pixels to class planes, and a model's scores back to a coloured image."""

import numpy as np

import hotgather as hg

PALETTE = {"road": (128, 64, 128), "person": (220, 20, 60), "car": (0, 0, 142)}
VOID = [(0, 0, 0), (224, 224, 192)]  # unlabelled pixels, and outlines

rng = np.random.default_rng(0)
masks = rng.choice(np.array([*PALETTE.values(), *VOID], np.uint8), (2, 64, 64))  # (N, H, W, 3)

# Any other colour, such as one that resizing has blended, is an error that says where it is.
encoder = hg.OneHot(classes=list(PALETTE.values()), ignore_index=VOID, axis=1, smoothing=0.1)
targets = encoder(masks)
labelled = targets.any(axis=1)  # void pixels are zero in every plane, so they add nothing to a cross-entropy
print("targets", targets.shape, targets.dtype, f"{labelled.mean():.0%} labelled")

scores = 3 * targets + rng.random(targets.shape)
images = encoder.decode(scores)
assert np.array_equal(images[labelled], masks[labelled])
print("images", images.shape, images.dtype)
