"""A result that cannot fit is refused at once, and other jobs take no more than they need.

Each runs in a process with a cap on its memory. The cap on its time only catches a hang.
"""

import pytest
from processes import linux_only, run

import hotgather as hg

for library in ("pandas", "polars", "pyarrow", "sklearn"):
    pytest.importorskip(library)
pytestmark = [linux_only, pytest.mark.resources]

PRELUDE = """
import re, resource, tracemalloc
import numpy as np, pandas as pd, polars as pl, pyarrow as pa, pytest, hotgather as hg
from hotgather.sklearn import OneHotEncoder

def status(field):
    return int(re.search(rf"{field}:\\s*(\\d+) kB", open("/proc/self/status").read())[1]) * 1024

hg.get_dummies(pl.DataFrame({"a": ["x"] * 1000})), hg.get_dummies(pa.table({"a": ["x"] * 1000}))  # which start threads
resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + 6 * 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (200, 200))
before = status("VmHWM")
"""
REFUSALS = r"""
ids = np.arange(10**6)
for message, call in [
    (r"\(2, 1099511627777\).* 8,192.0 GiB.* the label 1099511627776", lambda: hg.one_hot([0, 2**40])),
    ("the label 2147483646", lambda: hg.one_hot(np.array([0, 2**31 - 2]))),
    ("the label 4611686018427387904", lambda: hg.multi_hot([[0], [1, 2**62]])),
    ("the label 1099511627776", lambda: hg.one_hot(pd.Series([0, 2**40]))),
    ("the label 20240101", lambda: hg.one_hot(pl.Series([1, 20240101]))),
    ("the label 20240101", lambda: hg.multi_hot(pa.array([[1], [20240101]]))),
    ("Column 'id' gives 1,000,000", lambda: hg.get_dummies(pl.DataFrame({"id": ids}), columns=["id"])),
    ("Column 'id' gives 1,000,000", lambda: hg.get_dummies(pa.table({"id": ids}), columns=["id"])),
    ("Column 'id' gives 1,000,000", lambda: hg.get_dummies(pd.DataFrame({"id": ids}), columns=["id"])),
    ("The column gives 1,000,000", lambda: hg.get_dummies(pd.Series(ids, dtype="int64[pyarrow]"))),
    ("Column 0 gives 1,000,000", lambda: OneHotEncoder(sparse_output=False).fit_transform(ids[:, None])),
]:
    with pytest.raises(MemoryError, match=message):
        call()
assert status("VmHWM") - before < 2**29
"""
CHUNKS = """
words = pa.array([f"a word that is long {number}" for number in range(100_000)])
coded = pa.DictionaryArray.from_arrays(np.arange(100_000) % 3, words)
views = pa.concat_arrays([words[at : at + 1].cast(pa.string_view()) for at in list(range(3)) * 1000])
for whole in (coded, views):
    column = pa.chunked_array([whole.slice(at, len(whole) // 1000) for at in range(0, len(whole), len(whole) // 1000)])
    tracemalloc.start()
    assert OneHotEncoder().fit_transform(pa.table({"c": column})).shape == (len(whole), 3)
    assert hg.one_hot(column, classes=words[:3], sparse=True).nnz == len(whole)
    assert tracemalloc.get_traced_memory()[1] < 2**25
    tracemalloc.stop()
assert hg.one_hot(pa.chunked_array([coded[at : at + 1] for at in range(1000)]), sparse=True).shape == (1000, 100_000)
assert status("VmHWM") - before < 2**28
"""


@pytest.mark.parametrize("code", [REFUSALS, CHUNKS], ids=["refusals", "chunks"])
@pytest.mark.parametrize("name", sorted({hg.backend(), "numpy"}))
def test_under_a_cap(code, name):
    done = run(PRELUDE + code, HOTGATHER_BACKEND=name)
    assert done.returncode == 0, done.stderr


def test_a_list_to_drop_is_read_once():
    from hotgather.sklearn import OneHotEncoder

    class Counted(list):
        reads = 0

        def __iter__(self):
            self.reads += 1
            return super().__iter__()

    encoder = OneHotEncoder(drop=Counted([0] * 50)).fit([[0] * 50, [1] * 50])
    assert (encoder.drop.reads, encoder.drop_idx_.tolist()) == (1, [0] * 50)
