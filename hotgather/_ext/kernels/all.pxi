# One translation unit, so that it can be compiled once for each vector level. Each part uses only earlier ones.

include "types.pxi"
include "walk.pxi"
include "stores.pxi"
include "rows.pxi"
include "positions.pxi"
include "tables.pxi"
include "gather_tasks.pxi"
include "gather.pxi"
include "one_hot_tasks.pxi"
include "one_hot.pxi"
include "decode.pxi"
include "shortcuts.pxi"
