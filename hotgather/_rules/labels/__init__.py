"""Labels: how they are read, and which column each gets.

Every container becomes `Labels`, whose parts have one of a few forms (`forms.py`). `intake.py` reads Python's and
NumPy's containers. The adapter of a table library reads a `Column` (`column.py`).
How `classes` is written (`classes.py`, `alphabets.py`) decides what one label is, and `keys.py` says which labels are
the same.
"""
