"""A faster `OneHotEncoder` for scikit-learn."""

from hotgather._rules.extras import require

require("sklearn", extra="sklearn", feature="hotgather.sklearn")

from hotgather.sklearn._encoder import OneHotEncoder  # noqa: E402

__all__ = ["OneHotEncoder"]
