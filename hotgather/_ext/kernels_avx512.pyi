from hotgather._ext.kernels_baseline import *  # noqa: F403
