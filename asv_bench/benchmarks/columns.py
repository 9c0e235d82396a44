"""Labels that are looked up in `classes`."""

from harness import series
from harness.columns import WORDS, Column

ROWS = 1_000_000


class Words(series.Costs):
    operation = "Encode a column of words"
    workloads = tuple(Column(f"words-{container}", container, ROWS, 16) for container in WORDS)


class LookUps(series.Costs):
    operation = "Encode tokens, ids, tags and colours"
    workloads = (
        Column("vocabulary", "arrow", ROWS, 50_000, sparse=True),
        Column("wide-ids", "ids", ROWS, 20_000, sparse=True),
        Column("ragged-tags", "tags", 200_000, 500, sparse=True),
        Column("colours", "colours", 2**20, 16),
    )
