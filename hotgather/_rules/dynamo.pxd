# When dynamo.py is compiled, this is a C variable and needs no look-up in a dict.
cdef dict _modules
