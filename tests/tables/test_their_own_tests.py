"""The tests that pandas and scikit-learn ship for the calls that we stand in for pass on ours."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hotgather as hg

# For each library: its modules of tests, how many of those pass at least, and how many are known to differ.
SUITES = {
    "pandas": (["pandas.tests.reshape.test_get_dummies", "pandas.tests.reshape.test_from_dummies"], 200, []),
    "sklearn": (["sklearn.preprocessing.tests.test_encoders", "sklearn.preprocessing.tests.test_label"], 100, ["4"]),
}


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize("name", sorted({hg.backend(), "numpy"}))
def test_all_pass(suite, name, tmp_path):
    modules, least_passed, known_failures = SUITES[suite]
    for library in ("pandas", "sklearn"):
        pytest.importorskip(library)
    paths = os.pathsep.join(map(str, [Path(hg.__file__).parents[1], Path(__file__).parents[1] / "support"]))
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "upstream_tests_plugin",
        "-p",
        "no:cacheprovider",
        "--pyargs",
        *modules,
    ]
    environment = os.environ | {"PYTHONPATH": paths, "HOTGATHER_BACKEND": name}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert re.findall(r"(\d+) xfailed", done.stdout) == known_failures
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > least_passed
