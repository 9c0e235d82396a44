"""The errors about one element of an input, and about a column whose buffers are broken."""

from typing import Any, Self

from hotgather._rules.types import Shape


class ElementError(Exception):
    """An error about one element of an input. An adapter that sliced or transposed it can correct the position."""

    _wording: tuple[str, str]

    # Only the message is required, because pickle and PyTorch's data loader rebuild an error from it alone.
    def __init__(self, message: str, position: Shape | None = None, value: Any = None) -> None:
        super().__init__(message)
        self.position, self.value = position, value

    @classmethod
    def about(cls, value: object, subject: str, position: Shape, problem: str) -> Self:
        error = cls(f"{subject} at position {position} {problem}" if position else f"{subject} {problem}")
        error.position, error.value, error._wording = position, value, (subject, problem)
        return error

    def with_position(self, position: Shape) -> Self:
        subject, problem = self._wording
        return self.about(self.value, subject, position, problem).with_traceback(self.__traceback__)

    def with_block_position(self) -> Self:
        """The error for a block whose offset in the whole input is unknown."""
        subject, problem = self._wording
        return type(self)(f"{subject} at position {self.position} of a block {problem}", None, self.value)


class OutOfRangeError(ElementError, IndexError):
    """A label or an index is out of range, unknown or missing. It is an `IndexError`.

    Args:
        message: The text of the error.
        position: Where it is in the input, as a tuple; None if that is not known. Also an attribute.
        value: The label or index. Also an attribute.

    Example:
        >>> import hotgather as hg
        >>> try:
        ...     hg.one_hot([0, 7], 3)
        ... except hg.OutOfRangeError as error:
        ...     print(error.position, error.value)
        (1,) 7
    """


OutOfRangeError.__module__ = "hotgather"  # so that pickles name the public path


class NotWholeError(ElementError, ValueError):
    """A float label is a fraction, NaN or infinite."""


def not_whole_error(value: object, position: Shape) -> NotWholeError:
    return NotWholeError.about(value, f"label {value}", position, "is not a whole number")


class CellError(ElementError, ValueError):
    """One value of a table cannot be encoded or decoded. Its position is its row and its column."""

    @classmethod
    def about(cls, value: object, subject: str, position: Shape, problem: str) -> Self:
        error = cls(f"{subject} at row {position[0]}{problem}", position, value)
        error._wording = subject, problem
        return error

    def after_rows(self, count: int) -> Self:
        """The error for a chunk that comes after so many rows of a table."""
        row, *column = self.position or (0,)
        return self.with_position((count + row, *column))

    def in_partition(self, number: int) -> Self:
        """The error for a partition whose first row in the whole table is unknown."""
        subject, problem = self._wording
        row = (self.position or (0,))[0]
        return type(self)(f"{subject} at row {row} of partition {number}{problem}", None, self.value)


class CellTypeError(CellError, TypeError):
    """One value of a table has the wrong type for its column."""


class UnsortableError(TypeError):
    """The values of a column have no order. The message names the column."""


def describe_column(name: object) -> str:
    return "the column" if name is None or (type(name) is str and not name) else f"column {name!r}"


class MalformedError(ValueError):
    """A column's codes or offsets contradict each other, as after a faulty writer or a change in place."""

    def __str__(self) -> str:
        return f"the column is malformed: {self.args[0]}"


def malformed_text_error() -> MalformedError:
    return MalformedError("the position of one of its strings lies outside its buffers")
