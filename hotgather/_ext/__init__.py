"""The compiled kernels.

`kernels/` is one Cython unit, built once for each vector level; `cpu.pyx` picks the level. Beneath it lie `pool.pyx`
(shares a job among threads), `sleepers.pyx` (those threads), `scratch.pyx` (their working memory), and `memory.pyx`
with `cache.pyx` (results). `lookup.pyx` turns labels into columns before a kernel sees them, and `sparse.pyx` lays
columns out as CSR. `threads.py` holds the thread count, which the fallback reports too.

Which strategy runs when
------------------------

A call on plain arrays comes in through `shortcuts.pxi`. Any other comes from `_host/backend.py`, through the `def` at
the end of its file. The first line that fits wins. The names are those of `Route` in `types.pxi`, and the sizes that
decide are `Limits` there.

    gather.pxi: gather_into -> gather_any -> run_gather                       gather_tasks.pxi
    |- a few indices, small contiguous arrays          GATHER_SMALL           gather_small, with no walk
    |- the same near picks from many rows (channels)   GATHER_SHUFFLES        shuffle_tiles -> shuffle_rows
    |- a small table, or one for each plane (palettes) GATHER_TABLE           look_up_tiles -> look_up_tile
    `- else a tile is...                                                      gather_tiles
       |- a piece of one very long row                 GATHER_ROW_PIECES
       |- one element of many strided rows             GATHER_ACROSS_ROWS
       `- a run of rows                                GATHER_ROWS
       and it is written...
       |- in one pass, if the rows are short           GATHER_ONE_PASS        pick or pick_points, on plain indices
       `- else by find_rows, and then copy_tile        GATHER_POINTS, GATHER_PADDED, GATHER_PREFETCHED

    one_hot.pxi: one_hot_into -> one_hot_any -> run_one_hot                   one_hot_tasks.pxi
    |- a few contiguous rows                           ENCODE_SMALL           one_hot_small, with no walk
    |- short rows (DNA)                                ENCODE_TABLE           table_tiles -> look_up_tile
    |- long planes (masks with axis=1)                 ENCODE_PLANES          compare_tiles -> compare_as
    |- slabs that fit the cache                        ENCODE_BLOCKS          scatter_tiles fills, then marks
    `- else                                            ENCODE_SCATTERED       the whole result is filled first

    decode.pxi: run_decode -> decode_into -> choose_decoding                  decode_tiles
    |- planes, or many short rows                      DECODE_PLANES          decode_planes keeps a lane for each row
    |- contiguous signed numbers of 4 or 8 bytes       DECODE_NATIVE          decode_native
    |- other short rows                                DECODE_SHORT_ROWS      decode_short_row
    `- else                                            DECODE_ROWS            decode_row

Wherever an index is not plain, `resolve` or `resolve_bytes` in `positions.pxi` applies the mode and `ignore_index`.
Each `*_tiles` function is a task: the pool calls it with a range of tiles, on as many threads as the work pays for.

Glossary
--------

item       One element, as bare bits. Kernels know its width, never its dtype.
row        The bytes that one index selects, or the classes of one label.
plane      One class of many labels, where the class axis is not the last.
position   An index once the rule is applied: in range, or the axis's size for "missing".
plain      An index that is its own position.
spec, job  A plan in C; and one call's sizes and pointers, which all its threads read.
walk       The axes of a call, merged where they can be, with each array's strides. An array in it is an operand.
tile       The piece of a walk that a thread does at once. Its positions fit the first-level cache.
run        Evenly spaced rows, or a stretch of contiguous bytes.
band       As many rows as stay in the first-level cache while we go across them.
slab       Memory that is handled whole while it is in the cache: all classes of some labels, or a tile's reach.
reach      The bytes of data that one tile may pick from. Data is far if that outgrows the cache.
feed       A pointer that runs ahead of the copying, and prefetches what later tiles will read.
stream     To write past the cache, as a result too large for it should be.
stage      Scratch memory in which a piece of the result is put together before it is streamed.
sink       Where a task writes: straight to the result, or through the stage.
"""
