"""Labels that are looked up in `classes`, and whole tables."""

from harness import series
from harness.columns import WORDS, Column
from harness.tables import Table
from harness.workflows import Step

ROWS = 1_000_000
NARROW, WIDE = (3, 8, 12, 16, 20, 28), (3, 5, 12, 16, 40, 100, 100, 500, 2000, 5000)  # words in each column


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


class Dummies(series.Costs):
    operation = "get_dummies"
    workloads = (
        Table("dummies-pandas", "pandas", ROWS, NARROW),
        Table("dummies-polars", "polars", ROWS, NARROW),
        Table("dummies-pandas-100", "pandas", 100, NARROW),
        Table("dummies-polars-100", "polars", 100, NARROW),
    )


class Encoder(series.Costs):
    operation = "scikit-learn's OneHotEncoder"
    workloads = (
        Table("fit-transform", "fit_transform", ROWS // 4, WIDE),
        Table("transform", "transform", ROWS // 4, WIDE),
        Table("transform-one-row", "transform", 1, WIDE),
    )


class Workflow(series.Costs):
    operation = "Tags, fixed categories, inverses, chunks and lazy frames"
    workloads = (
        Step("joined-tags", "joined_tags", 200_000, (60,)),
        Step("joined-tags-100", "joined_tags", 100, (10,)),
        Step("binarizer", "binarizer", 200_000, (60,)),
        Step("binarizer-100", "binarizer", 100, (10,)),
        Step("fixed-categories", "fixed_categories", ROWS // 4, NARROW),
        Step("fixed-categories-100", "fixed_categories", 100, NARROW),
        Step("from-dummies", "from_dummies", ROWS // 4, NARROW),
        Step("from-dummies-100", "from_dummies", 100, NARROW),
        Step("inverse-transform", "inverse_transform", ROWS // 20, NARROW),
        Step("partial-fit", "partial_fit", ROWS // 4, NARROW),
        Step("lazy-dummies", "lazy_dummies", ROWS, NARROW),
    )
