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
    """Run Python source, or the script at a path, in a new interpreter with these extra environment variables."""
    inherited = {name: value for name, value in os.environ.items() if not name.endswith(("_NUM_THREADS", "_CPU_COUNT"))}
    program = ["-c", code] if isinstance(code, str) else [code]
    command = [sys.executable, *program, *arguments]
    return subprocess.run(command, env=inherited | variables, capture_output=True, text=True, timeout=300)


def status_bytes(field):
    """Return a size from /proc/self/status, such as "VmRSS", in bytes."""
    return int(re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) * 1024


def traced_memory(call):
    """Return the bytes that are still allocated after the call, and the most that were allocated during it."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


def thread_count():
    return len(os.listdir("/proc/self/task"))


def wait_until(condition):
    """Wait until the condition is true, and return whether it is. The timeout is only there to end a hang."""
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()
