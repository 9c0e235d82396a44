"""The tests that pandas and scikit-learn ship for their two calls pass on ours."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hotgather as hg


@pytest.mark.parametrize(
    "module", ["pandas.tests.reshape.test_get_dummies", "sklearn.preprocessing.tests.test_encoders"]
)
@pytest.mark.parametrize("name", sorted({hg.backend(), "numpy"}))
def test_all_pass(module, name, tmp_path):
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
        module,
    ]
    environment = os.environ | {"PYTHONPATH": paths, "HOTGATHER_BACKEND": name}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert re.findall(r"(\d+) xfailed", done.stdout) == (["3"] if "sklearn" in module else [])
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > 100
