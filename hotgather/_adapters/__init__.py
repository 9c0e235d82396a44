"""The way from a public call to an operation, for the arrays of any library.

`dispatch.py` has that way. `registry.py` finds the adapter of an object, and `base.py` says what an adapter does.
`convert.py` turns arguments into plain ones, and `recording.py` refuses those that a trace or a gradient depends on.

Each library has a package, whose files have the same names as those of the others:

    adapter.py   reads its arrays and wraps results
    reader.py    `read_column`, for a library of tables
    dummies.py   `get_dummies`
    device.py    the operators for arrays that are on a device or being traced

A library's adapter is imported when one of its objects is first met, so hotgather never imports an array library.
"""
