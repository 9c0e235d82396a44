"""Read a disassembly of the aarch64 kernels, and fail unless each hot loop has the vector instructions it should."""

import re
import sys

# What a loop does: the functions that hold it, and the instructions to expect there.
HOT_LOOPS = {
    "filling": ("fill", r"st[pr]\s+q\d"),
    "copying rows": ("move|copy", r"st[pr]\s+q\d"),
    "checking indices": ("resolve", r"(umax|cmhi|cmgt|orr)\s+v\d"),
    "comparing labels": ("compare", r"cmeq\s+v\d"),
    "looking up bytes": ("look_up", r"tbx\s+v\d"),
    "shuffling": ("shuffle", r"tbl\s+v\d"),
    "decoding": ("decode", r"(smax|cmgt)\s+v\d"),
}

functions = re.findall(r"^\w+ <\w*kernels_baseline_(.+?)>:\n(.*?)\n\n", sys.stdin.read(), re.MULTILINE | re.DOTALL)
counts = {
    loop: sum(len(re.findall(instruction, body)) for name, body in functions if re.search(names, name))
    for loop, (names, instruction) in HOT_LOOPS.items()
}
for loop, count in counts.items():
    print(f"{loop}: {count}")
if not all(counts.values()):
    sys.exit("a hot loop is not vectorised, or its function has a new name")
