"""Oclgrind is an OpenCL device that checks every access. It reports on the standard error, and carries on."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from devices import opencl_queue, skip_or_fail

pytestmark = pytest.mark.resources
PAST_THE_END = """
import numpy as np, pyopencl as cl, pyopencl.array, hotgather as hg
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
data = cl.array.to_device(queue, np.zeros(4, "f4"))
hg.gather(cl.array.Array(queue, 5, "f4", data=data.data), [4]).get()
"""


def findings(folder, *arguments):
    opencl_queue()
    if not shutil.which("oclgrind"):
        skip_or_fail("needs Oclgrind")
    log, environment = folder / "log", os.environ | {"PYOPENCL_CTX": "Oclgrind", "PYOPENCL_NO_CACHE": "1"}
    checks = ["--data-races", "--uniform-writes", "--check-api", "--log", log]
    subprocess.run(["oclgrind", *checks, sys.executable, *arguments], env=environment, check=True)
    return log.read_text()


def test_no_bad_access_and_no_race(tmp_path):
    assert findings(tmp_path, "-m", "pytest", "-q", Path(__file__).with_name("test_kernels_at_their_edges.py")) == ""


def test_a_bad_access_is_seen(tmp_path):
    assert "Invalid read" in findings(tmp_path, "-c", PAST_THE_END)
