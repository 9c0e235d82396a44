"""Arrow's types that NumPy has no dtype for, as Python's objects: times with a zone, times of day and decimals."""

from datetime import UTC, datetime, time, timedelta, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

from hotgather._rules.errors import MalformedError
from hotgather._rules.extras import require
from hotgather._rules.labels.keys import TIMES_OF_DAY, ZONED_DATES, Time

_NANOSECONDS = {"s": 10**9, "m": 10**6, "u": 10**3, "n": 1}  # in each of Arrow's units
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def zoned_times(ticks: list[int], unit: str, zone_name: str) -> list[datetime | Time]:
    try:
        zone = datetime.strptime(zone_name, "%z").tzinfo if zone_name[0] in "+-" else ZoneInfo(zone_name)
    except KeyError, ValueError:
        raise MalformedError(f"its time zone {zone_name!r} is unknown on this system") from None
    return [_zoned_time(tick * _NANOSECONDS[unit], zone) for tick in ticks]


def times_of_day(ticks: list[int], unit: str) -> list[time | Time]:
    return [_time_of_day(tick * _NANOSECONDS[unit]) for tick in ticks]


def decimals(items: list[bytes], scale: int) -> list[Decimal]:
    return [Decimal(f"{int.from_bytes(item, 'little', signed=True)}E{-scale}") for item in items]


def to_user_value(value: object) -> object:
    """Turn our private `Time`, which has the nanoseconds that Python's times lack, into a value for users."""
    if not isinstance(value, Time):
        return value
    if value.kind != ZONED_DATES:
        raise TypeError(f"the time {value} has nanoseconds, which Python's times lack: cast the column to integers")
    return require("pandas", extra="pandas", feature="a time with nanoseconds and a zone").Timestamp(value.original)


def _zoned_time(nanoseconds: int, zone: tzinfo | None) -> datetime | Time:
    """A `Time` stands for an instant that Python's datetime cannot hold."""
    microseconds, rest = divmod(nanoseconds, 1000)
    try:
        moment = (_EPOCH + timedelta(microseconds=microseconds)).astimezone(zone)
    except OverflowError:
        return Time(ZONED_DATES, nanoseconds * 10**9, f"{nanoseconds} ns from 1970")
    if not rest:
        return moment
    text = moment.isoformat(" ", "microseconds")
    return Time(ZONED_DATES, nanoseconds * 10**9, f"{text[:26]}{rest:03}{text[26:]}")


def _time_of_day(nanoseconds: int) -> time | Time:
    if not 0 <= nanoseconds < 86_400 * 10**9:
        raise MalformedError(f"it has a time of day that is {nanoseconds} ns from midnight")
    microseconds, rest = divmod(nanoseconds, 1000)
    clock = (_EPOCH + timedelta(microseconds=microseconds)).time()
    if not rest:
        return clock
    return Time(TIMES_OF_DAY, nanoseconds * 10**9, f"{clock.isoformat('microseconds')}{rest:03}")
