"""Alphabets: classes that are characters, so that a string is a sequence of labels."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from hotgather._rules.arguments import as_count, as_flag
from hotgather._rules.memo import Frozen


class Alphabet(Frozen):
    """Classes that are characters. With one as `classes`, a string is a sequence of labels, and adds an axis.

    Args:
        letters: A string or bytes with a character for each column, or a mapping from character to column.
        ignore_case: Whether each letter, and each unknown character, also stands in its other case.
        unknown: Characters that are accepted in any mode, and give a row of `fill_value`. Such a row decodes to the
            first of them.

    Raises:
        ValueError: There is no letter, a letter is listed twice or is also unknown, or a column is negative.
        TypeError: `letters` is not text, or maps something other than single characters.

    Example:
        >>> import hotgather as hg
        >>> vowels = hg.Alphabet("AEIOU", ignore_case=True, unknown="?")
        >>> hg.one_hot("e?", classes=vowels, dtype=int).tolist()
        [[0, 1, 0, 0, 0], [0, 0, 0, 0, 0]]
    """

    __slots__ = ("_columns", "_is_bytes", "ignore_case", "letters", "unknown")
    _columns: dict[str, int]  # with `ignore_case`, it has both cases of each letter
    _is_bytes: bool  # whether the letters were given as bytes, which are decoded as Latin-1
    letters: Any
    ignore_case: bool
    unknown: str

    def __init__(
        self, letters: str | bytes | Mapping[Any, int], *, ignore_case: bool = False, unknown: str | bytes = ""
    ) -> None:
        if isinstance(letters, Mapping):
            pairs = [(letter, as_count(column, "a letter's column")) for letter, column in letters.items()]
            stored: Any = dict(pairs)
        elif isinstance(letters, str | bytes | bytearray):
            stored = str.__str__(letters) if isinstance(letters, str) else bytes(letters)
            pairs = [(stored[at : at + 1], at) for at in range(len(stored))]
        else:
            raise TypeError(f"letters must be a string or a mapping, not {type(letters).__name__}")
        if not isinstance(unknown, str | bytes):
            raise TypeError(f"unknown must be a string, not {type(unknown).__name__}")
        state = {"letters": stored, "ignore_case": as_flag(ignore_case, "ignore_case"), "unknown": as_letters(unknown)}
        state |= {"_columns": {}, "_is_bytes": any(isinstance(letter, bytes) for letter, _ in pairs)}
        for name, value in state.items():
            object.__setattr__(self, name, value)

        for letter, column in pairs:
            if not isinstance(letter, str | bytes) or len(letter) != 1:
                raise TypeError(f"each letter must be one character, not {letter!r}")
            for case in self._with_other_case(as_letters(letter)):
                if self._columns.setdefault(case, column) != column:
                    raise ValueError(f"class {as_letters(letter)!r} is listed twice")
        if not pairs:
            raise ValueError("classes is empty")
        if both := set(self._with_other_case(self.unknown)) & set(self._columns):
            raise ValueError(f"{min(both)!r} is both a letter and unknown")

    def _with_other_case(self, letters: str) -> list[str]:
        """List the characters. With `ignore_case`, add the other case of each, if that is one character too."""
        others = (letter.swapcase() for letter in letters if letter.isascii() or not self._is_bytes)
        return [*letters, *(other for other in others if self.ignore_case and len(other) == 1)]

    def __iter__(self) -> Iterator[str]:
        return iter(as_letters(self.letters)) if isinstance(self.letters, bytes) else map(as_letters, self.letters)

    def __len__(self) -> int:
        """The number of columns."""
        return max(self._columns.values()) + 1

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Alphabet) and self._meaning() == other._meaning())

    def __hash__(self) -> int:
        return hash(self._meaning())

    def _meaning(self) -> tuple[object, ...]:
        return tuple(self._columns.items()), self._is_bytes, self.ignore_case, self.unknown

    def __getstate__(self) -> dict[str, object]:
        return {"letters": self.letters, "ignore_case": self.ignore_case, "unknown": self.unknown}

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        Alphabet.__init__(self, **arguments)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("an Alphabet is immutable: make a new one")

    def __repr__(self) -> str:
        options = ", ignore_case=True" if self.ignore_case else ""
        if self.unknown:
            options += f", unknown={self.unknown!r}"
        return f"Alphabet({self.letters!r}{options})"


def as_letters(text: str | bytes) -> str:
    return text.decode("latin-1") if isinstance(text, bytes) else str.__str__(text)


Alphabet.__module__ = "hotgather"  # so that pickles name the public path

# The unknown characters are IUPAC's codes for an uncertain or rare base or amino acid.
DNA = Alphabet("ACGT", ignore_case=True, unknown="NRYSWKMBDHV")
RNA = Alphabet("ACGU", ignore_case=True, unknown="NRYSWKMBDHV")
PROTEIN = Alphabet("ACDEFGHIKLMNPQRSTVWY", ignore_case=True, unknown="XBZJUO")
