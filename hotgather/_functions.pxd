# When _functions.py is compiled, these are C variables and need no look-up in a dict.
cdef object dispatch_decode, decode_plans, decode_shortcut
cdef object dispatch_gather, gather_plans, gather_shortcut
cdef object dispatch_one_hot, default_dtypes, one_hot_plans, one_hot_shortcut
