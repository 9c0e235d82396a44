"""On, off and fill values in every dtype, and arguments in Python's newer containers."""

import builtins
import datetime
from collections import ChainMap
from types import MappingProxyType

import ml_dtypes
import numpy as np
import pytest

import hotgather as hg

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("error")]

ML_DTYPES = {
    kind.__name__: kind for kind in vars(ml_dtypes).values() if isinstance(kind, type) and issubclass(kind, np.generic)
}
LACKING = {"int1": "on_value", "float8_e8m0fnu": "off_value"}
MAPPINGS = [MappingProxyType, ChainMap, getattr(builtins, "frozendict", dict)]  # the last is new in Python 3.15


@pytest.mark.parametrize("name", ML_DTYPES)
def test_each_dtype_holds_the_default_values_or_is_refused(name):
    for encode in (hg.one_hot, hg.multi_hot):
        if name in LACKING:
            with pytest.raises(OverflowError, match=f"{LACKING[name]}: dtype {name} cannot hold"):
                encode([[1]], 2, dtype=ML_DTYPES[name])
        else:
            assert encode([[1]], 2, dtype=ML_DTYPES[name]).ravel().tolist() == [0, 1]


def test_a_dtype_with_no_zero_has_no_default_fill_value():
    powers = np.array([1, 2], ml_dtypes.float8_e8m0fnu)
    assert hg.gather(powers, [1]).tolist() == [2]
    assert hg.gather(powers, [9], mode="fill", fill_value=4).tolist() == [4]
    for options in ({"mode": "fill"}, {"ignore_index": 9}):
        with pytest.raises(OverflowError, match="fill_value: dtype float8_e8m0fnu cannot hold 0"):
            hg.gather(powers, [9], **options)


@pytest.mark.parametrize("dtype", ["M8[s]", "M8[ns]", "m8[Y]", "m8[ms]"])
@pytest.mark.parametrize("spelling", ["NaT", b"NaT", "pandas"])
def test_not_a_time_gives_no_warning(dtype, spelling):
    value = pytest.importorskip("pandas").NaT if spelling == "pandas" else spelling
    assert np.isnat(hg.gather(np.zeros(1, dtype), [0, 9], mode="fill", fill_value=value)).tolist() == [False, True]
    assert np.isnat(hg.one_hot(0, 2, off_value=value, dtype=dtype)).tolist() == [False, True]
    assert np.isnat(hg.tensor(2).from_array([None, value], dtype)).all()


def test_durations_take_their_unit_from_the_values():
    durations = hg.tensor(2).from_array([None, datetime.timedelta(seconds=1)], "m8")
    assert (durations.dtype, durations.tolist()) == ("m8[us]", [None, datetime.timedelta(seconds=1)])
    for value in (5, "NaT"):
        with pytest.raises(ValueError, match="has no unit, and no value gives one"):
            hg.tensor(2).fill(value, "m8")


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_any_mapping_is_as_a_dict(mapping):
    assert hg.one_hot(["b"], classes=mapping({"a": 1, "b": 0})).tolist() == [[1, 0]]
    assert hg.one_hot("b", classes=hg.Alphabet(mapping({"a": 1, "b": 0}))).tolist() == [[1, 0]]
    table = pytest.importorskip("pandas").DataFrame({"pet": ["dog"], "size": ["S"]})
    names = hg.get_dummies(table, mapping({"size": "S", "pet": "P"}), mapping({"size": "=", "pet": "."})).columns
    assert names.tolist() == ["P.dog", "S=S"]
    with pytest.raises(TypeError, match="prefix must be a string, a list or a mapping"):
        hg.get_dummies(table, {"P", "S"})


def test_a_template_string_is_refused():
    with pytest.raises(TypeError, match="classes must be a sequence, a string or a mapping, not Template"):
        hg.one_hot("AC", classes=t"ACGT", mode="fill")
    with pytest.raises(TypeError, match="Template"):
        hg.one_hot(t"AC", classes="ACGT", mode="fill")
    with pytest.raises(TypeError, match="Template"):
        hg.tensor(t"x")
    table = pytest.importorskip("pandas").DataFrame({"pet": ["dog"]})
    for name in ("columns", "prefix", "prefix_sep"):
        with pytest.raises(TypeError, match=f"{name} must be"):
            hg.get_dummies(table, **{name: t"pet"})
