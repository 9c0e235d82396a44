"""The position in the core's errors for bad indices, which counts within the array that the core was given."""

import re

from hotgather._types import Shape

_POSITION = re.compile(r"(?<= at position )\([\d, ]+\)")


def position_in(error: Exception) -> Shape | None:
    match = _POSITION.search(str(error))
    return None if match is None else tuple(map(int, re.findall(r"\d+", match[0])))


def with_position(error: Exception, position: str) -> Exception:
    return type(error)(_POSITION.sub(position, str(error), count=1))
