"""Splitting text into tags, which stay text in one buffer."""

from array import array

import numpy as np

from hotgather._rules import chunks
from hotgather._rules.labels.forms import Part, Text
from hotgather._rules.types import Array


def split(text: Text, nulls: Array | None, separator: bytes) -> tuple[Text, Array]:
    rows = Part(Text(text.entries, text.buffers, is_bytes=True), nulls)
    joined, sizes, counts = bytearray(), array("q", [0]), array("q")
    for (cut,) in chunks.boxes((len(text),), chunks.CHUNK // 8):  # so that few Python objects exist at once
        for row in rows.cut(cut.start, cut.stop).tolist():
            pieces = list(filter(None, row.split(separator))) if row else []
            joined += b"".join(pieces)
            sizes.extend(map(len, pieces))
            counts.append(len(pieces))
    return Text(np.cumsum(sizes), [np.frombuffer(joined, np.uint8)], is_bytes=False), np.array(counts, np.int64)
