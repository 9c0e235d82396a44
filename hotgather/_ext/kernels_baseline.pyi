# Its functions are those of `hotgather._backend.Kernels`, as the fallback's are.
from hotgather._fallback import *  # noqa: F403

def set_limits(**changes: int) -> dict[str, int]: ...
