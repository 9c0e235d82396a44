"""A faster `OneHotEncoder` and `MultiLabelBinarizer` for scikit-learn."""

from hotgather._rules.extras import require

require("sklearn", extra="sklearn", feature="hotgather.sklearn")

from hotgather.sklearn._binarizer import MultiLabelBinarizer  # noqa: E402
from hotgather.sklearn._encoder import OneHotEncoder  # noqa: E402

__all__ = ["MultiLabelBinarizer", "OneHotEncoder"]
