"""Writing a module and its weights, over no file but an earlier result of the same."""

import re
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hotgather.onnx._module import SUMMARY, with_archive
from hotgather.onnx._storage import store
from hotgather.onnx._translate import translate


def write_module(model: Path, module: Path) -> None:
    archive = module.with_suffix(".npz")
    if module.suffix.lower() == ".npz":
        raise ValueError(f"cannot write {module}: .npz is the suffix of the weights, and a module's is .py")
    if not module.parent.is_dir():
        raise ValueError(f"cannot write {module}: there is no folder {module.parent}")
    source, weights = with_archive(translate(store(model, None)))

    own_module, own_archive = _is_own_module(module), _is_own_archive(archive, module)
    _check_free(module, own_module, model)
    if weights:
        _check_free(archive, own_archive, model)
    # Neither file takes its place until both are complete.
    with TemporaryDirectory(dir=module.parent) as folder:
        Path(folder, module.name).write_text(source, encoding="ascii")
        if weights:
            np.savez(Path(folder, archive.name), **weights)
            with zipfile.ZipFile(Path(folder, archive.name), "a") as file:
                file.comment = _mark(module)
            Path(folder, archive.name).replace(archive)
        Path(folder, module.name).replace(module)
    if own_module and own_archive and not weights:
        archive.unlink()


def _check_free(target: Path, own: bool, model: Path) -> None:
    if own or not (target.exists() or target.is_symlink()):
        return
    if not _is_plain(target):
        raise ValueError(f"cannot write {target}: it is not a plain file")
    if target.samefile(model):
        raise ValueError(f"cannot write {target}: it is the model")
    raise ValueError(f"cannot write {target}: it exists, and this command did not write it. Move it, or change -o")


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _is_own_module(module: Path) -> bool:
    if not _is_plain(module):
        return False
    start = f'"""{SUMMARY}'.encode()
    with module.open("rb") as file:
        return file.read(len(start)) == start


def _mark(module: Path) -> bytes:
    """An archive's comment. It has the suffix, so that writing m.pyw does not take the weights of m.py."""
    return f"Weights of a module{module.suffix}, written by hotgather.onnx.".encode(errors="replace")


def _is_own_archive(archive: Path, module: Path) -> bool:
    if not _is_plain(archive):
        return False
    try:
        with zipfile.ZipFile(archive) as file:
            comment, members = file.comment, file.namelist()
    except zipfile.BadZipFile:
        return False
    if comment or not _is_own_module(module):
        return comment == _mark(module)
    # Version 0.1 left no comment. Its archive has just the arrays that its module reads from `_stored`.
    read = re.findall(r'^    \w+ = _stored\["(\w+)"\]$', module.read_text("ascii", "replace"), re.MULTILINE)
    return bool(read) and sorted(members) == sorted(f"{name}.npy" for name in read)
