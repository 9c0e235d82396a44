"""Every example in the manual and in `examples/` runs."""

import re
import runpy
from pathlib import Path

import pytest
from devices import opencl_queue

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text("utf-8"))
]
OPTIONAL = {
    "README.md": ["pandas", "torch"],
    "api.md": ["scipy", "xarray"],
    "integrations.md": ["torch", "jax", "pandas", "xarray", "dask", "threadpoolctl", "polars", "h5py"],
    "labels.md": ["scipy"],
    "migration.md": ["torch", "jax"],
    "onnx.md": ["onnx"],
    "models.md": ["torch", "jax"],
    "tables.md": ["pandas", "polars", "sklearn"],
    "churn.py": ["pandas", "sklearn", "skl2onnx", "onnxruntime"],
    "genomics.py": ["torch"],
    "tags.py": ["scipy"],
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, backend, tmp_path, monkeypatch):
    for library in OPTIONAL.get(page.name, []):
        pytest.importorskip(library)
    if page.name == "opencl.md":
        opencl_queue()
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {}
    for block in BLOCK.findall(page.read_text("utf-8")):
        exec(block, namespace)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda script: script.name)
def test_example(script, capsys):
    for library in OPTIONAL.get(script.name, []):
        pytest.importorskip(library)
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
