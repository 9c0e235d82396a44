"""The command that writes a module."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from onnx_models import assert_passes_ruff, assert_same, build, hgo, onnx, parse, python

from hotgather.onnx.__main__ import main

ml_dtypes = pytest.importorskip("ml_dtypes")
EMBEDDING = "(int64[n,2] i) => (float[] y) { y = Gather(table, i) }"
TABLE = np.arange(300, dtype=np.float32).reshape(100, 3)


def command(*arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.argv", ["hotgather.onnx", *map(str, arguments)])
        main()


def test_weights_of_every_kind(tmp_path):
    weights = {
        "file": TABLE,
        "allow_pickle": np.array([f"word {n}\n\N{SNOWMAN}" for n in range(100)], object).reshape(50, 2),
        "half": TABLE.astype(ml_dtypes.bfloat16),
        "nan": np.uint32(0xFFC00001).view(np.float32)[...],
    }
    onnx.save(model := build([], {}, weights, **weights), tmp_path / "m.onnx")
    done = python("-m", "hotgather.onnx", tmp_path / "m.onnx", "-o", tmp_path / "m.py")
    assert (done.returncode, done.stderr) == (0, "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.npz", "m.onnx", "m.py"]
    assert (tmp_path / "m.py").stat().st_size < 2000
    (tmp_path / "whole.py").write_text(hgo.to_python(model))
    for name in ("m.py", "whole.py"):
        for result, weight in zip(runpy.run_path(tmp_path / name)["forward"](), weights.values(), strict=True):
            assert_same(np.asarray(result), weight)
    assert_passes_ruff(tmp_path)


def test_small_weights_need_no_archive(tmp_path, capsys):
    onnx.save(model := parse(EMBEDDING, table=TABLE[:2]), tmp_path / "m.onnx")
    command(tmp_path / "m.onnx", "-o", tmp_path / "m.py")
    command(tmp_path / "m.onnx")
    assert (tmp_path / "m.py").read_text() == capsys.readouterr().out == hgo.to_python(model)
    assert not (tmp_path / "m.npz").exists()


@pytest.mark.parametrize(
    ("model", "output", "message"),
    [
        ("absent.onnx", "m.py", "No such file"),
        ("cut.onnx", "m.py", "truncated"),
        ("relu.onnx", "m.py", "Relu"),
        ("m.onnx", "absent/m.py", "no folder"),
        ("m.onnx", "m.onnx", "it is the model"),
        ("m.onnx", "m.npz", "suffix of the weights"),
        ("m.onnx", "folder", "not a plain file"),
        ("m.onnx", "m.py", "disk is full"),
    ],
)
def test_a_failed_command_changes_nothing(tmp_path, capsys, monkeypatch, model, output, message):
    def fail(*arguments, **weights):
        raise OSError("the disk is full")

    onnx.save(embedding := parse(EMBEDDING, table=TABLE), tmp_path / "m.onnx")
    command(tmp_path / "m.onnx", "-o", tmp_path / "m.py")
    monkeypatch.setattr(np, "savez", fail)
    onnx.save(parse("(float x) => (float y) { y = Relu(x) }"), tmp_path / "relu.onnx")
    (tmp_path / "cut.onnx").write_bytes(embedding.SerializeToString()[:500])
    (tmp_path / "folder").mkdir()
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    with pytest.raises(SystemExit, match="1"):
        command(tmp_path / model, "-o", tmp_path / output)
    assert message in capsys.readouterr().err
    assert before == {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Run the command on an embedding of a table, in an empty folder."""
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")

    def write(table, output="m.py"):
        onnx.save(parse(EMBEDDING, table=table), tmp_path / "m.onnx")
        command(tmp_path / "m.onnx", "-o", output)
        assert_same(runpy.run_path(output)["forward"]([[0, 1]]), table[None, :2])

    return write


def files():
    return {path.name: path.readlink() if path.is_symlink() else path.read_bytes() for path in Path().iterdir()}


def from_0_1():
    for suffix in (".py", ".npz"):
        shutil.copyfile(Path(__file__).parents[1] / "data" / "0.1" / f"module{suffix}", f"m{suffix}")


FOREIGN = {
    "module": lambda write: Path("m.py").write_text("mine = 1"),
    "archive": lambda write: np.savez("m.npz", TABLE=TABLE),
    "no zip file": lambda write: Path("m.npz").write_text("mine"),
    "dangling link": lambda write: Path("m.npz").symlink_to("absent"),
    "link to a module": lambda write: (write(TABLE, "n.py"), Path("m.py").symlink_to("n.py")),
    "archive beside a module with none": lambda write: (write(TABLE[:2]), np.savez("m.npz", TABLE=TABLE)),
    "archive saved anew": lambda write: (write(TABLE), np.savez("m.npz", TABLE=-TABLE)),
    "archive beside a module of 0.1": lambda write: (from_0_1(), np.savez("m.npz", mine=TABLE)),
    "archive of another module": lambda write: write(TABLE, "m.pyw"),
}


@pytest.mark.parametrize("name", FOREIGN)
def test_no_other_file_is_overwritten(write, capsys, name):
    FOREIGN[name](write)
    before = files()
    with pytest.raises(SystemExit, match="1"):
        write(TABLE + 1)
    assert "cannot write m." in capsys.readouterr().err
    assert files() == before


def test_its_own_files_are_written_again(write):
    from_0_1()
    write(TABLE)
    write(TABLE + 1)
    Path("m.py").unlink()
    write(TABLE + 2)
    assert files().keys() == {"m.py", "m.npz"}


def test_only_its_own_stale_archive_is_removed(write):
    for earlier in (from_0_1, lambda: write(TABLE)):
        earlier()
        write(TABLE[:2])
        assert files().keys() == {"m.py"}
    np.savez("m.npz", TABLE=TABLE)
    mine = files()["m.npz"]
    write(TABLE[:3])
    assert files()["m.npz"] == mine


def test_the_command_names_the_missing_extra():
    done = python("-c", "import runpy, sys; sys.modules['onnx'] = None; runpy._run_module_as_main('hotgather.onnx')")
    assert done.returncode == 1
    assert "hotgather[onnx]" in done.stderr
    assert "Traceback" not in done.stderr
