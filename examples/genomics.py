"""DNA reads to channels-first planes for a 1-D convolution, and back."""

import hotgather as hg

# Soft-masked (lower-case) bases share their column; an unknown base is equally likely to be any.
bases = {letter: "ACGT".index(letter.upper()) for letter in "ACGTacgt"}
encoder = hg.OneHot(classes=bases, axis=1, ignore_index="N", fill_value=0.25)

reads = ["ACGTNacg", "TTGACCAN"]
planes = encoder(reads)
print(planes.shape, planes.dtype)
print(planes[0])

decoded = ["".join(read) for read in encoder.decode(planes)]
assert decoded == [read.upper() for read in reads]
print(decoded)
