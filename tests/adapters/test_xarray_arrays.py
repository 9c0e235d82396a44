import numpy as np
import pytest
from assertions import assert_same
from hypothesis import given
from valid_gathers import valid_gathers

import hotgather as hg

xr = pytest.importorskip("xarray")


@pytest.fixture
def field():
    coords = {"y": [10, 20], "x": ["a", "b", "c"], "width": ("x", [0.1, 0.2, 0.3]), "day": 7}
    return xr.DataArray([[2, 0, 1], [1, 2, 0]], coords, ("y", "x"), "cover", {"units": "m"})


def test_one_hot_names_the_class_dimension(backend, field):
    encoded = hg.one_hot(field, 3, axis=0)
    assert (encoded.dims, encoded.name, encoded.attrs) == (("class", "y", "x"), "cover", {})
    assert_same(encoded, hg.one_hot(field.values, 3, axis=0))
    xr.testing.assert_identical(hg.from_one_hot(encoded, axis="class"), field.drop_attrs())
    encoded = hg.one_hot(field, classes=[2, 1, 0], axis="kind")
    assert encoded.dims == ("y", "x", "kind")
    xr.testing.assert_equal(encoded.sel(kind=2, drop=True), (field == 2).astype(np.float32))
    with pytest.raises(ValueError, match="already have a 'x'"):
        hg.one_hot(field, 3, axis="x")
    with pytest.raises(ValueError, match="'z' not found"):
        hg.from_one_hot(encoded, axis="z")


def test_multi_hot_replaces_the_last_dimension(backend, field):
    encoded = hg.multi_hot(field[:, :2], 3)
    assert (encoded.dims, set(encoded.coords)) == (("y", "class"), {"y", "day"})
    assert encoded.values.tolist() == [[1, 0, 1], [0, 1, 1]]


def test_sequences_and_categoricals(backend):
    reads = xr.DataArray(["ACG", "TTA"], dims="read")
    assert hg.one_hot(reads, classes="ACGT").sizes == {"read": 2, "position": 3, "class": 4}
    assert hg.multi_hot(reads, classes="ACGT").sizes == {"read": 2, "class": 4}
    pets = xr.DataArray(pytest.importorskip("pandas").Categorical(["dog", "cat"]), dims="pet")
    assert hg.one_hot(pets).sel({"class": "dog"}).values.tolist() == [1, 0]


def test_encoder(backend, field):
    encoder = hg.OneHot(classes=[2, 1, 0], axis="kind", on_value=-1)
    xr.testing.assert_equal(encoder.decode(encoder(field).T), field.T)
    assert encoder.output_shape(field.shape) == encoder(field).shape


@given(valid_gathers())
def test_gathers_equal_the_core(backend, call):
    function, data, indices, options, _ = call
    named = xr.DataArray(data, {dim: np.arange(size) for dim, size in zip("abc", data.shape, strict=False)})
    result = function(named, indices, **options)
    assert isinstance(result, xr.DataArray)
    assert_same(result, function(data, indices, **options))
    assert_same(function(data, xr.DataArray(indices, dims=list("uvwxyz")[: indices.ndim]), **options), result)


@pytest.mark.parametrize(
    "indices",
    [1, [2, -3], xr.DataArray([[0, 2]], {"q": [5, 6]}, ("p", "q")), xr.DataArray([1], dims="x"), xr.DataArray(2)],
)
def test_gather_equals_isel(backend, field, indices):
    xr.testing.assert_identical(hg.gather(field, indices, "x"), field.isel(x=indices))


def test_a_stacked_index_is_kept(backend, field):
    stacked = field.stack(cell=("y", "x"))
    xr.testing.assert_identical(hg.gather(stacked, [4, 0]), stacked.isel(cell=[4, 0]))
    xr.testing.assert_equal(hg.from_one_hot(hg.one_hot(stacked)), stacked)
    assert hg.gather(stacked, [4, 9], mode="fill")["y"].isnull().values.tolist() == [False, True]


def test_a_filled_value_has_no_coordinate(backend, field):
    result = hg.gather(field, [1, 9], "x", mode="fill")
    assert_same(result["width"], [0.2, np.nan])
    assert result["x"].isnull().values.tolist() == [False, True]


def test_dimensions_pair_up_by_name(backend, field):
    order = xr.DataArray([[2, 0], [1, 1], [0, 2]], {"y": [10, 20]}, ("rank", "y"))
    expected = field.isel(x=order.T)
    xr.testing.assert_identical(hg.gather(field, order, "x", batch_dims=1), expected)
    for function in (hg.take_along_axis, hg.gather_elements):
        xr.testing.assert_identical(function(field, order, "x"), expected.drop_vars(["x", "width"]))
    assert hg.gather_elements(field, order[:, :1], "x")["y"].values.tolist() == [10]
    assert hg.take_along_axis(field, order[:, :1], "x")["y"].values.tolist() == [10, 20]
    assert hg.take_along_axis(field, order[:, 0], None).dims == ("rank",)
    with pytest.raises(ValueError, match="cannot align"):
        hg.take_along_axis(field, order[:, ::-1], "x")
    with pytest.raises(ValueError, match="differ on axis 0"):
        hg.take_along_axis(field, order.T.rename(y="z"), "x")
    with pytest.raises(ValueError, match="repeat a dimension"):
        hg.gather(field, order, "x")


def test_gather_nd(backend, field):
    rows, columns = xr.DataArray([1, 0], {"p": ["u", "v"]}), xr.DataArray([2, 0, 1], dims="q")
    y, x = xr.broadcast(rows, columns)
    xr.testing.assert_identical(hg.gather_nd(field, (rows, columns)), field.isel(y=y, x=x))
    xr.testing.assert_identical(hg.gather_nd(field, (rows, 2)), field.isel(y=rows, x=xr.full_like(rows, 2)))
    points = xr.DataArray([[1, 2], [0, 0]], {"p": ["u", "v"], "axis": ["y", "x"]})
    assert hg.gather_nd(field, points).sel(p="u")["x"] == "c"


def test_mixed_arguments(backend, field):
    colours = hg.gather(np.eye(3), field)
    assert (colours.dims, set(colours.coords)) == (("y", "x", "dim_2"), set(field.coords))
    with pytest.raises(TypeError, match="data is no DataArray"):
        hg.gather(np.eye(3), field, "x")
    assert hg.gather(xr.DataArray(np.array([None, [1]], object)), 1).item() == [1]
    out = xr.zeros_like(field)
    assert hg.gather(field, [1, 0], "y", out=out) is out
    assert_same(out, field[::-1])


def test_dask_backed_arrays_stay_lazy(backend, field):
    dask = pytest.importorskip("dask")

    def calls(array):
        encoder = hg.OneHot(classes=[2, 1, 0], axis="kind")
        return [
            encoder(array),
            encoder.decode(encoder(array)),
            hg.multi_hot(array, 3),
            hg.gather(array, [2, 0], "x"),
            hg.gather(array, [2, 9], "x", mode="fill"),
            hg.gather(xr.DataArray([5, 6, 7], dims="code"), array),
            hg.take_along_axis(field, array, "x"),
        ]

    def refuse(*arguments, **keywords):
        raise AssertionError("something was computed")

    with dask.config.set(scheduler=refuse):
        results = calls(field.chunk(1))
    for result, expected in zip(results, calls(field), strict=True):
        assert result.chunks is not None
        xr.testing.assert_identical(result.compute(), expected)


@pytest.mark.parametrize("lazy", [False, True])
def test_decode_matches_classes_by_name(backend, lazy):
    labels, encoder = xr.DataArray(["dog", "cat"], dims="pet"), hg.OneHot(classes=["dog", "cat"])
    encoded = encoder(labels).sortby("class")
    if lazy:
        pytest.importorskip("dask")
        encoded = encoded.chunk(1)
    for same in (encoded, encoded.T):
        xr.testing.assert_equal(encoder.decode(same), labels)
    assert encoder.decode(encoded.drop_vars("class")).values.tolist() == ["cat", "dog"]
    with pytest.raises(ValueError, match="not one for each class"):
        encoder.decode(encoded.assign_coords({"class": ["cat", "emu"]}))


@pytest.mark.parametrize("classes", [[2**63 + 1, -1], {2**53 + 1: 0, -1: 2}])
def test_class_coordinates_are_exact(backend, classes):
    encoder, labels = hg.OneHot(classes=classes), xr.DataArray([-1], dims="x")
    assert encoder(labels)["class"].values.tolist()[0] == next(iter(classes))
    assert encoder.decode(encoder(labels)[:, ::-1]).values.tolist() == [-1]


def test_coordinates_beside_a_filled_value_are_exact(backend):
    ids = hg.gather(xr.DataArray([1.0], {"id": [2**53 + 1]}), [0, 9], mode="fill")["id"]
    assert (ids.values.tolist()[0], ids.isnull().values.tolist()) == (2**53 + 1, [False, True])


@pytest.mark.parametrize("make_out", [lambda: None, lambda: np.empty(2, int), lambda: xr.DataArray([0, 0], dims="y")])
@pytest.mark.parametrize("name", ["y", "station"])
def test_other_coordinates_are_refused(backend, field, make_out, name):
    data, indices = field.assign_coords(station=("y", [10, 20])), xr.DataArray([0, 1], {name: ("y", [20, 10])}, "y")
    with pytest.raises(ValueError, match="cannot align"):
        hg.gather(data, indices, "x", batch_dims=1, out=make_out())


@pytest.mark.parametrize(
    "call",
    [
        lambda x, **out: hg.gather(x, [2, 0], "x", **out),
        lambda x, **out: hg.take_along_axis(x, x[:, :2].drop_vars(["x", "width"]), "x", **out),
        lambda x, **out: hg.one_hot(x[:, 0] // 2, classes=[1, 0], **out),
        lambda x, **out: hg.multi_hot(x // 2, 2, **out),
    ],
)
def test_out_is_matched_by_name(backend, field, call):
    expected = call(field)
    for out in (xr.zeros_like(expected), xr.zeros_like(expected.T)):
        assert call(field, out=out) is out
        xr.testing.assert_identical(out.transpose(*expected.dims), expected)
    for out in (xr.zeros_like(expected)[::-1], xr.zeros_like(expected).rename(y="z")):
        with pytest.raises(ValueError, match=r"cannot align|dimensions"):
            call(field, out=out)
        assert not out.any()


def test_out_gets_the_coordinates_taken(backend, field):
    xr.testing.assert_identical(hg.gather(field, [2, 0, 1], "x", out=field.copy()), field.isel(x=[2, 0, 1]))


def test_the_classes_of_out_are_checked(backend):
    out = xr.DataArray(np.zeros(2), {"pet": ["cat", "dog"]})
    assert hg.one_hot("dog", classes=["cat", "dog"], out=out).sel(pet="dog") == 1
    with pytest.raises(ValueError, match="'pet' differs"):
        hg.one_hot("dog", classes=["dog", "cat"], out=out)


def test_a_write_is_never_lost(backend, tmp_path):
    pytest.importorskip("scipy")
    xr.DataArray(np.zeros(2), {"x": [0.0, 0.5]}).to_netcdf(tmp_path / "out.nc", engine="scipy")
    with xr.open_dataarray(tmp_path / "out.nc", cache=False) as out:
        for call in (lambda out: hg.one_hot(1, 2, out=out), lambda out: hg.gather([5.0, 6.0], [1, 0], out=out)):
            for lost in (out, out["x"]):
                with pytest.raises(ValueError, match="write would be lost"):
                    call(lost)
        assert hg.one_hot(1, 2, out=out.load()).values.tolist() == [0, 1]


def test_an_error_counts_in_the_indices_as_given(backend, field):
    with pytest.raises(hg.OutOfRangeError) as caught:
        hg.take_along_axis(field, xr.DataArray([[0, 7]], dims=("rank", "y")), "x")
    assert caught.value.position == (0, 1)


def test_a_coordinate_of_numpy_strings_is_null_where_filled(backend):
    data = xr.DataArray([5, 6], {"name": ("x", np.array(["a", "b"], "T"))}, "x")
    names = hg.gather(data, [1, 9], mode="fill")["name"]
    assert (names[0], names.isnull().values.tolist()) == ("b", [False, True])
