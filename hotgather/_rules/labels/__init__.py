"""Labels: how they are read, and which column each gets.

Every container becomes `Labels`, whose parts have one of a few forms (`forms.py`): by `intake.py` for Python and NumPy,
by `arrow.py` for Arrow's C interface, and by their adapters for the rest. How `classes` is written (`classes.py`,
`alphabets.py`) decides what one label is, and `keys.py` says which labels are the same.
"""
