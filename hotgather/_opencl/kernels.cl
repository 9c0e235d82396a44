// OpenCL C 1.2, in the part that CUDA shares: no vector arithmetic, and no local memory.
// Work item n writes piece n of its result, so neighbours write neighbouring memory.
//
// A program is built for these widths and strategies, and never for a shape:
//   INDEX     the type of the indices or labels; KIND is NumPy's letter for it
//   ITEM      an unsigned type as wide as what is moved
//   COUNT     uint, or ulong for 2**31 elements and more. Only the latter ever divides.
//   POSITION  a signed type, for what `resolve` writes
//   PLAIN     0 serves every call. 1 to 3 serve those with that many merged axes, no known index, and a mode that
//             moves no index. Their code has no loop.

// The outcomes that are no position, and the modes. positions.py has the same numbers.
enum { MISSING = -1, BAD = -2 };
enum { RAISE, FILL, CLIP, WRAP, MEASURE };

typedef struct {
    long size, mode, wrap_negative;
    long absent;  // the outcome of NaN
    long known_count;
} Rule;

// An index with an outcome of its own: it is ignored, or one of the classes. They are sorted.
typedef struct { long number, outcome; } Known;

typedef struct { long size, multiplier, shift; } Divisor;

// An axis, and the steps of up to three arrays along it. Before the first stand the rank and the arrays' starts.
typedef struct { Divisor length; long indices, data, result; } Axis;

static inline COUNT quotient(COUNT n, Divisor by) {
    return sizeof(COUNT) == 4 ? (ulong)n * (uint)by.multiplier >> by.shift : n / by.size;
}

// Where element n of a result is in each array. The innermost axis comes first.
static inline Axis locate(COUNT n, global const Axis *restrict axes) {
    Axis at = axes[0];
    const int rank = PLAIN ? PLAIN : at.length.size;
    for (int axis = 1; axis <= rank; axis++) {
        const COUNT rest = axis < rank ? quotient(n, axes[axis].length) : 0;
        const COUNT offset = n - rest * (COUNT)axes[axis].length.size;
        at.indices += offset * axes[axis].indices;
        at.data += offset * axes[axis].data;
        at.result += offset * axes[axis].result;
        n = rest;
    }
    return at;
}

static inline long modulo(ulong number, ulong size) {
    return (number | size) >> 32 ? number % size : (uint)number % (uint)size;
}

// The rule of _rules/bounds.py.
static inline long position_of(INDEX index, Rule rule, global const Known *restrict known) {
#if KIND == 'f'
    if (isnan(index)) return rule.absent;
    // A device may take a subnormal for zero, so its bits decide.
    const union { INDEX number; uint word; ulong words; } bits = {index};
    const bool is_zero = sizeof(INDEX) == 4 ? bits.word << 1 == 0 : bits.words << 1 == 0;
    if (isinf(index) || index != floor(index) || (index == 0 && !is_zero)) return BAD;
    const long number = fabs(index) < 0x1p63f ? (long)index : LONG_MIN;
#else
    const long number = KIND == 'b' ? index != 0 : index;
#endif
    for (long low = 0, high = PLAIN ? 0 : rule.known_count; low < high;) {
        const long middle = (low + high) >> 1;
        if (known[middle].number == number) return known[middle].outcome;
        if (known[middle].number < number) low = middle + 1;
        else high = middle;
    }
    if ((ulong)number < (ulong)rule.size) return number;
    const bool negative = !(index > 0) && index != 0;  // a large ulong is not, though its number is
    if (negative && rule.wrap_negative && number >= -rule.size) return number + rule.size;
    if (rule.mode == FILL || (rule.mode == MEASURE && negative)) return MISSING;
    if (PLAIN || rule.mode == RAISE || !rule.size) return BAD;
    if (rule.mode != WRAP) return negative ? 0 : rule.size - 1;
    return negative ? rule.size - 1 - modulo(~number, rule.size) : modulo(number, rule.size);
}

// Adds `step` times each index's position to `positions`, or to `start` if that is not negative.
// `first_bad` has a slot for each 2**31 indices, since atomics of 64 bits are optional.
kernel void resolve(long count, global const Axis *restrict axes, global const INDEX *restrict indices, Rule rule,
                    global const Known *restrict known, global uint *first_bad, global POSITION *restrict positions,
                    long start, long step) {
    const long n = get_global_id(0);
    const Axis at = locate(n, axes);
    if (n >= count) return;
    const long position = position_of(indices[at.indices], rule, known);
    if (position == BAD && first_bad) atomic_min(first_bad + (n >> 31), (uint)(n & 0x7fffffff));
    if (!positions) return;
    const long before = start < 0 ? positions[n] : start;
    positions[n] = position < 0 || before < 0 ? MISSING : before + position * step;
}

// Leaves the largest of `count` numbers among the first `kept`.
kernel void fold(long count, long kept, global long *numbers) {
    const long n = get_global_id(0);
    for (long other = n + kept; n < kept && other < count; other += kept) numbers[n] = max(numbers[n], numbers[other]);
}

// Every gather. It says only whether an index was bad: `resolve` finds the first.
kernel void gather(long count, global const Axis *restrict axes, global const INDEX *restrict indices, Rule rule,
                   global const Known *restrict known, global uint *any_bad, global const ITEM *restrict data,
                   long step, global const ITEM *restrict fill, global ITEM *restrict result) {
    const long n = get_global_id(0);
    const Axis at = locate(n, axes);
    if (n >= count) return;
    const long position = position_of(indices[at.indices], rule, known);
    if (position >= 0) result[at.result] = data[at.data + position * step];
    else if (position == MISSING) result[at.result] = *fill;
    else atomic_min(any_bad, 0u);
}

// A one-hot is (outer, depth, inner), and has a column for each (outer, inner). It starts at item `start`.
enum { ON, OFF, BLANK };  // among `values`
#define LANES (16 / (int)sizeof(ITEM))
#define EACH_LANE _Pragma("unroll") for (int lane = 0; lane < LANES; lane++)
#define VALUE(hot, column) ((hot) == (POSITION)(column) ? on : (hot) < 0 ? blank : off)
typedef union { uint4 whole; ITEM lane[LANES]; } Vector;

// One pass, of 16 bytes for each work item.
kernel void one_hot(long count, Divisor by_depth, Divisor by_inner, global const POSITION *restrict columns,
                    global const ITEM *restrict values, global ITEM *restrict result, long start) {
    const ITEM on = values[ON], off = values[OFF], blank = values[BLANK];
    const long first = get_global_id(0) * LANES;
    const COUNT depth = by_depth.size, inner = by_inner.size;
    const COUNT row = quotient(first, by_inner), outer = quotient(row, by_depth);
    COUNT column = row - outer * depth, offset = first - row * inner, label = outer * inner + offset;
    const bool is_whole = first + LANES <= count;
    Vector vector;
    if (is_whole && inner == 1 && depth >= LANES) {  // in one row, or two
        const int split = min(depth - column, (COUNT)LANES);
        const POSITION hot = columns[label], next = columns[label + (split < LANES)];
        const ITEM left = hot < 0 ? blank : off, right = next < 0 ? blank : off;
        const int left_on = (COUNT)hot - column < split ? hot - column : -1;
        const int right_on = (COUNT)next < LANES ? split + next : -1;
        EACH_LANE vector.lane[lane] = (lane == left_on) | (lane == right_on) ? on : lane < split ? left : right;
    } else if (is_whole && offset + LANES <= inner) {  // in one plane
        global const POSITION *hot = columns + label;
        EACH_LANE vector.lane[lane] = VALUE(hot[lane], column);
    } else {
        EACH_LANE if (first + lane < count) {
            vector.lane[lane] = VALUE(columns[label], column);
            if (!is_whole) result[start + first + lane] = vector.lane[lane];
            const bool ends_row = ++offset == inner, ends_plane = ends_row && column + 1 == depth;
            label += ends_row && !ends_plane ? 1 - inner : 1;
            column = ends_plane ? 0 : column + ends_row;
            offset = ends_row ? 0 : offset;
        }
    }
    if (is_whole) *(global uint4 *)(result + start + first) = vector.whole;
}

// For a large depth, after a fill with the off value.
kernel void scatter(long count, Divisor by_depth, Divisor by_inner, global const POSITION *restrict columns,
                    global const ITEM *restrict values, global ITEM *restrict result, long start) {
    const long n = get_global_id(0), outer = quotient(n, by_inner);
    const ITEM on = values[ON];
    if (n >= count || columns[n] < 0) return;
    result[start + n + (outer * (by_depth.size - 1) + columns[n]) * by_inner.size] = on;
}
