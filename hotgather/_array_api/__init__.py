"""The back end for arrays that the kernels cannot read, as they are on a device or are being traced.

It runs a plan on the operators of the arrays' own library, as the array API standard spells them. `library.py` has the
few that a library may do better, or spell otherwise.

Sizes may be a tracer's symbols, so nothing here branches on one, and only `Library.check` and `Library.read_numbers`
look at values.
"""
