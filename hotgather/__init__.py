"""Fast, safe one-hot encoding and gathering of arrays."""

from hotgather import _settings, shapes
from hotgather._create import tensor, tensor_like
from hotgather._dummies import from_dummies, get_dummies
from hotgather._encoder import OneHot
from hotgather._ext.threads import get_num_threads, set_num_threads
from hotgather._functions import from_one_hot, gather, gather_elements, gather_nd, multi_hot, one_hot, take_along_axis
from hotgather._rules.errors import OutOfRangeError
from hotgather._rules.labels.alphabets import DNA, PROTEIN, RNA, Alphabet
from hotgather._settings import __version__, backend, default_dtypes, set_cache_limit, show_config

__all__ = [
    "DNA",
    "PROTEIN",
    "RNA",
    "Alphabet",
    "OneHot",
    "OutOfRangeError",
    "__version__",
    "backend",
    "default_dtypes",
    "from_dummies",
    "from_one_hot",
    "gather",
    "gather_elements",
    "gather_nd",
    "get_dummies",
    "get_num_threads",
    "multi_hot",
    "one_hot",
    "set_cache_limit",
    "set_num_threads",
    "shapes",
    "show_config",
    "take_along_axis",
    "tensor",
    "tensor_like",
]

_settings.set_up()
