# One translation unit, so that it can be compiled once for each vector level. Each part uses only earlier ones.

include "types.pxi"
include "usable.pxi"
include "walk.pxi"
include "stores.pxi"
include "rows.pxi"
include "positions.pxi"
include "picks.pxi"
include "shuffles.pxi"
include "tables.pxi"
include "gather_tasks.pxi"
include "gather.pxi"
include "one_hot_tasks.pxi"
include "one_hot.pxi"
include "decode.pxi"
include "shortcuts.pxi"

from hotgather._ext.lookup import factorize, split  # no-cython-lint
from hotgather._ext.sparse import compress  # no-cython-lint
