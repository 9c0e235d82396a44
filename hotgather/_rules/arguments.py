"""Checks of plain arguments: whole numbers, flags, choices and environment variables."""

import operator
import os
import sys
from collections.abc import Iterable
from string.templatelib import Template

import numpy as np


def as_int(value: object, name: str) -> int:
    if isinstance(value, bool | np.bool_) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    return operator.index(value)


def as_count(value: object, name: str, least: int = 0) -> int:
    count = as_int(value, name)
    if count < least:
        raise ValueError(f"{name} must be at least {least}, not {count}")
    if count > sys.maxsize:
        raise ValueError(f"{name} must be at most {sys.maxsize}, not {count}")
    return count


def as_flag(value: object, name: str) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (0, 1):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def as_choice(value: object, name: str, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return str(value)


def is_iterable(value: object) -> bool:
    """Whether the value is an iterable of items. A template string is iterable too, but yields only its own pieces."""
    return isinstance(value, Iterable) and not isinstance(value, Template)


def environment_count(name: str, least: int) -> int | None:
    """The whole number in an environment variable, or None if it is unset or empty."""
    text = os.environ.get(name, "").strip()
    if not text:
        return None
    if not text.isdecimal():
        raise ValueError(f"{name} must be a whole number of at least {least}, not {text!r}")
    return as_count(int(text), name, least)
