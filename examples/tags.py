"""Lists of tags, of any lengths, to targets for a multi-label classifier. The sparse result needs SciPy."""

import hotgather as hg

train = [["python", "numpy"], [], ["rust"], ["python", "pandas", "numpy"]]
vocabulary = sorted({tag for tags in train for tag in tags})

targets = hg.multi_hot(train, classes=vocabulary)
print(vocabulary, targets, sep="\n")

# A tag that training never saw is an error, unless mode="fill" drops it.
test = [{"rust", "zig"}, {"numpy"}]
matrix = hg.multi_hot(test, classes=vocabulary, mode="fill", sparse=True)
kept = [[vocabulary[column] for column in row.nonzero()[0]] for row in matrix.toarray()]
assert kept == [["rust"], ["numpy"]]
print(kept)
