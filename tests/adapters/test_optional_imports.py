import subprocess
import sys
from pathlib import Path

import pytest

import hotgather as hg


def run(code):
    root = Path(hg.__file__).parents[1]
    return subprocess.run([sys.executable, "-c", code], cwd=root, check=True, capture_output=True, text=True).stdout


def test_no_optional_library_is_imported():
    code = "import sys, hotgather as hg; hg.from_one_hot(hg.gather(hg.one_hot([1]), [0])); print(*sys.modules)"
    modules = set(run(code).split())
    assert "hotgather" in modules
    assert not modules & {"torch", "jax", "pandas", "xarray", "dask", "threadpoolctl", "scipy", "ml_dtypes"}


@pytest.mark.skipif(hg.backend() == "numpy", reason="the fallback has no pool")
@pytest.mark.parametrize("imports", ["hotgather, threadpoolctl", "threadpoolctl, hotgather"])
def test_threadpoolctl_sees_and_limits_the_pool(imports):
    pytest.importorskip("threadpoolctl")
    code = f"""
import {imports}
hotgather.set_num_threads(3)
print(*[pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "hotgather"])
for user_api in (None, "hotgather", "blas"):
    with threadpoolctl.threadpool_limits(1, user_api):
        print(hotgather.get_num_threads())
print(hotgather.get_num_threads())
"""
    assert run(code).split() == ["3", "1", "1", "3", "3"]
