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
    assert not modules & {"torch", "jax", "pandas", "xarray", "dask", "scipy", "sklearn", "ml_dtypes"}


def test_the_import_system_is_left_alone():
    assert run("import sys; before = sys.meta_path[:]; import hotgather; print(sys.meta_path == before)") == "True\n"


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


@pytest.mark.skipif(hg.backend() == "numpy" or sys.version_info < (3, 15), reason="needs the pool and lazy imports")
def test_threadpoolctl_sees_the_pool_under_lazy_imports(monkeypatch):
    pytest.importorskip("threadpoolctl")
    monkeypatch.setenv("PYTHON_LAZY_IMPORTS", "all")
    code = "import hotgather, threadpoolctl; hotgather.one_hot([0]); print(threadpoolctl.threadpool_info())"
    assert "'user_api': 'hotgather'" in run(code)


def test_query_planning_is_named():
    pytest.importorskip("dask.array")
    code = """
import dask, pytest, hotgather as hg
dask.config.set({"array.query-planning": True})
import dask.array as da
x = da.arange(2, chunks=1)
for call in ((hg.one_hot, x, 2), (hg.gather, x, [0]), (hg.gather, [0], x), (hg.from_one_hot, x)):
    print(pytest.raises(TypeError, *call).value)
"""
    assert run(code).count("array.query-planning") == 4
