"""Labels: how they are read, and which column each gets.

Every container becomes `Labels`, whose parts have one of a few forms (`forms.py`). `containers.py` reads Python's and
NumPy's containers, and the adapter of a table library reads a `Column` (`column.py`). The form of the `classes`
argument decides what one label is (`classes.py`, `alphabets.py`), and `keys.py` says which labels are equal.
"""
