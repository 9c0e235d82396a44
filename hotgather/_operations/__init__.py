"""The steps of each operation on plain arrays: check, plan, choose a back end, run."""
