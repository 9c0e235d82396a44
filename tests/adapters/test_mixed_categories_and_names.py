"""Inputs whose categories, times or axis names come in a form that is easy to misread."""

import pickle
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import hotgather as hg


class Moment(datetime):
    pass


@pytest.mark.parametrize("kinds", [("pandas", "python"), ("python", "pandas"), ("subclass", "subclass")])
def test_the_two_readings_of_a_repeated_hour_differ_in_any_type(kinds):
    pd, encoders = pytest.importorskip("pandas"), pytest.importorskip("hotgather.sklearn")
    makers = {"pandas": lambda *a, **k: pd.Timestamp(datetime(*a, **k)), "python": datetime, "subclass": Moment}
    zone = ZoneInfo("Europe/Berlin")
    column = [[makers[kind](2020, 10, 25, 2, 30, tzinfo=zone, fold=fold)] for fold, kind in enumerate(kinds)]
    encoded = encoders.OneHotEncoder(sparse_output=False).fit_transform(np.array(column, object))
    assert encoded.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("repeats", [1, 6000])
def test_polars_categorical_columns_share_the_values_that_occur_in_any(repeats):
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"a": ["z", "y"] * repeats, "b": ["x", "x"] * repeats}).cast(pl.Categorical)
    assert hg.one_hot(frame).argmax(-1).tolist() == [[2, 0], [1, 0]] * repeats


def test_zoned_nanoseconds_in_a_dictionary_name_their_columns_as_timestamps():
    pd, pa = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    times = pa.array([1, 2], pa.timestamp("ns", "UTC")).dictionary_encode()
    encoded = hg.one_hot(pd.Series(pd.arrays.ArrowExtensionArray(times)))
    assert encoded.columns.tolist() == [pd.Timestamp(1, tz="UTC"), pd.Timestamp(2, tz="UTC")]


def test_the_dimension_scales_of_hdf5_are_not_axis_names(tmp_path):
    h5py, xr = pytest.importorskip("h5py"), pytest.importorskip("xarray")
    with h5py.File(tmp_path / "table.h5", "w") as file:
        table = file.create_dataset("table", data=np.eye(2))
        assert hg.gather(table, xr.DataArray([1, 0], dims="n")).dims == ("n", "dim_1")
        assert type(hg.tensor_like(table).fill(0)) is np.ndarray


def test_an_encoders_methods_can_be_pickled_beside_the_compiler():
    pytest.importorskip("hotgather.torch")
    encode, decode = pickle.loads(pickle.dumps((hg.OneHot(2).__call__, hg.OneHot(2).decode)))
    assert decode(encode([1, 0])).tolist() == [1, 0]
