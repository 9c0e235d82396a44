"""Reference implementations of the operations, as plain loops over Python ints. They share no code with hotgather."""

import numpy as np


def position(index, size, mode="raise", wrap_negative=False):
    """Return the position that an index selects, or None if it selects the fill value."""
    if wrap_negative and -size <= index < 0:
        index += size
    if 0 <= index < size:
        return index
    if mode == "fill":
        return None
    if mode == "raise" or size == 0:
        raise IndexError(index)
    return index % size if mode == "wrap" else min(max(index, 0), size - 1)


def _is_ignored(index, ignore_index):
    return index in ignore_index if isinstance(ignore_index, tuple) else index == ignore_index


def _items(array):
    """View the items as raw bytes, so that copies keep every bit."""
    return array if array.dtype.hasobject else array.view(f"V{array.itemsize}")


def _gather(data, indices, axes, shape, source, mode="raise", wrap_negative=None, fill_value=None, ignore_index=None):
    """`source(at, resolved)` gives the data coordinates of the result element `at`."""
    wrap_negative = mode == "raise" if wrap_negative is None else wrap_negative
    resolved = np.empty(indices.shape, object)
    for at in np.ndindex(indices.shape):
        size = data.shape[axes[at[-1]] if len(axes) > 1 else axes[0]]
        index = int(indices[at])
        resolved[at] = None if _is_ignored(index, ignore_index) else position(index, size, mode, wrap_negative)
    fill = np.zeros((), data.dtype)
    if fill_value is not None:
        fill[()] = fill_value
    result = np.zeros(shape, data.dtype)
    for at in np.ndindex(shape):
        where = source(at, resolved)
        _items(result)[at] = _items(fill)[()] if None in where else _items(data)[where]
    return result


def gather(data, indices, axis=None, batch_dims=0, **options):
    axis = batch_dims if axis is None else axis % data.ndim
    end = axis + indices.ndim - batch_dims
    shape = data.shape[:axis] + indices.shape[batch_dims:] + data.shape[axis + 1 :]

    def source(at, resolved):
        return (*at[:axis], resolved[at[:batch_dims] + at[axis:end]], *at[end:])

    return _gather(data, indices, [axis], shape, source, **options)


def gather_elements(data, indices, axis=0, **options):
    axis %= data.ndim

    def source(at, resolved):
        return (*at[:axis], resolved[at], *at[axis + 1 :])

    return _gather(data, indices, [axis], indices.shape, source, **options)


def take_along_axis(data, indices, axis=-1, **options):
    axis %= data.ndim
    shape = tuple(
        d if i == 1 and a != axis else i for a, (d, i) in enumerate(zip(data.shape, indices.shape, strict=True))
    )

    def within(at, array):
        return tuple(0 if size == 1 else i for i, size in zip(at, array.shape, strict=True))

    def source(at, resolved):
        where = within(at, data)
        return (*where[:axis], resolved[within(at, indices)], *where[axis + 1 :])

    return _gather(data, indices, [axis], shape, source, **options)


def gather_nd(data, indices, batch_dims=0, **options):
    count, end = indices.shape[-1], indices.ndim - 1
    shape = indices.shape[:-1] + data.shape[batch_dims + count :]

    def source(at, resolved):
        return (*at[:batch_dims], *resolved[at[:end]], *at[end:])

    return _gather(data, indices, range(batch_dims, batch_dims + count), shape, source, **options)


def _columns(labels, depth, mode="raise", wrap_negative=False, ignore_index=None, classes=None):
    """Yield the coordinates of each label with its hot column, which is None where the fill value belongs."""
    for at in np.ndindex(labels.shape):
        label = int(labels[at])
        if _is_ignored(label, ignore_index):
            yield at, None
        else:
            yield at, position(label if classes is None else classes.get(label, -1), depth, mode, wrap_negative)


def _values(dtype, on_value, off_value, fill_value):
    values = np.zeros(3, dtype)
    values[:] = [on_value, off_value, off_value if fill_value is None else fill_value]
    return _items(values)


def one_hot(labels, depth, *, dtype, axis=-1, on_value=1, off_value=0, fill_value=None, **options):
    on, off, fill = _values(dtype, on_value, off_value, fill_value)
    axis %= labels.ndim + 1
    result = np.zeros((*labels.shape[:axis], depth, *labels.shape[axis:]), dtype)
    items = _items(result)
    for at, hot in _columns(labels, depth, **options):
        for column in range(depth):
            if hot is None:
                value = fill
            elif column == hot:
                value = on
            else:
                value = off
            items[(*at[:axis], column, *at[axis:])] = value
    return result


def multi_hot(labels, depth, *, dtype, on_value=1, off_value=0, fill_value=None, **options):
    on, off, fill = _values(dtype, on_value, off_value, fill_value)
    hot = {at: [] for at in np.ndindex(labels.shape[:-1])}
    for at, column in _columns(labels, depth, **options):
        hot[at[:-1]].append(column)
    result = np.zeros((*labels.shape[:-1], depth), dtype)
    items = _items(result)
    for at, columns in hot.items():
        for column in range(depth):
            if column in columns:
                value = on
            elif None in columns:
                value = fill
            else:
                value = off
            items[(*at, column)] = value
    return result


def from_one_hot(encoded, axis=-1, off_value=0, missing=-1):
    rows = np.moveaxis(encoded, axis, -1)
    result = np.zeros(rows.shape[:-1], np.int64)
    nan_is_off = off_value != off_value

    def is_off(value):
        return value != value if nan_is_off else value == off_value

    def rank(value):
        """NaN ranks above every number, as in `np.argmax`, unless it is the off value. Then it ranks below them."""
        if value == value:
            return 0, value
        return (-1, 0) if nan_is_off else (1, 0)

    for at in np.ndindex(result.shape):
        row = [value.item() for value in rows[at]]
        if all(is_off(value) for value in row):
            result[at] = missing
        else:
            ranks = [rank(value) for value in row]
            result[at] = ranks.index(max(ranks))
    return result
