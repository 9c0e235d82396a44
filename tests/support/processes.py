"""Running code in a process of its own, and measuring that process."""

import os
import re
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def run(code, *arguments, **variables):
    """`code` is Python source, or the path of a script."""
    inherited = {name: value for name, value in os.environ.items() if not name.endswith(("_NUM_THREADS", "_CPU_COUNT"))}
    command = [sys.executable, *(["-c", code] if isinstance(code, str) else [code]), *arguments]
    return subprocess.run(command, env=inherited | variables, capture_output=True, text=True, timeout=300)


def status_bytes(field):
    return int(re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) * 1024


def traced(call):
    """The bytes that a call keeps, and its peak."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


def thread_count():
    return len(os.listdir("/proc/self/task"))


def eventually(condition):
    """Whether it comes true. The patience is for a hang, and judges no speed."""
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()
