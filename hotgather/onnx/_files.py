"""Writing a module and its weights. Only files that this command wrote earlier are overwritten."""

import re
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hotgather.onnx._module import SUMMARY, source_and_archive
from hotgather.onnx._storage import store_model
from hotgather.onnx._translate import translate


def write_module(model: Path, module: Path) -> None:
    archive = module.with_suffix(".npz")
    if module.suffix.lower() == ".npz":
        raise ValueError(f"cannot write {module}: .npz is the suffix of the weights, and a module's is .py")
    if not module.parent.is_dir():
        raise ValueError(f"cannot write {module}: there is no folder {module.parent}")
    source, weights = source_and_archive(translate(store_model(model, None)))

    own_module, own_archive = _is_own_module(module), _is_own_archive(archive, module)
    _check_can_overwrite(module, own_module, model)
    if weights:
        _check_can_overwrite(archive, own_archive, model)
    # Both files are written in full before either is moved in, so that a failed write leaves the old pair intact.
    with TemporaryDirectory(dir=module.parent) as folder:
        Path(folder, module.name).write_text(source, encoding="ascii")
        if weights:
            np.savez(Path(folder, archive.name), allow_pickle=False, **weights)
            with zipfile.ZipFile(Path(folder, archive.name), "a") as file:
                file.comment = _archive_comment(module)
            Path(folder, archive.name).replace(archive)
        Path(folder, module.name).replace(module)
    if own_module and own_archive and not weights:
        archive.unlink()


def _check_can_overwrite(target: Path, is_own: bool, model: Path) -> None:
    if is_own or not (target.exists() or target.is_symlink()):
        return
    if not _is_regular_file(target):
        raise ValueError(f"cannot write {target}: it is not a plain file")
    if target.samefile(model):
        raise ValueError(f"cannot write {target}: it is the model")
    raise ValueError(f"cannot write {target}: it exists, and this command did not write it. Move it, or change -o")


def _is_regular_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _is_own_module(module: Path) -> bool:
    if not _is_regular_file(module):
        return False
    start = f'"""{SUMMARY}'.encode()
    with module.open("rb") as file:
        return file.read(len(start)) == start


def _archive_comment(module: Path) -> bytes:
    """The comment includes the module's suffix, so that writing m.pyw does not overwrite the weights of m.py."""
    return f"Weights of a module{module.suffix}, written by hotgather.onnx.".encode(errors="replace")


def _is_own_archive(archive: Path, module: Path) -> bool:
    if not _is_regular_file(archive):
        return False
    try:
        with zipfile.ZipFile(archive) as file:
            comment, members = file.comment, file.namelist()
    except zipfile.BadZipFile:
        return False
    if comment or not _is_own_module(module):
        return comment == _archive_comment(module)
    # Version 0.1 wrote no comment, so its archive is recognised by holding exactly the arrays that its module reads.
    variables = re.findall(r'^    \w+ = _stored\["(\w+)"\]$', module.read_text("ascii", "replace"), re.MULTILINE)
    return bool(variables) and sorted(members) == sorted(f"{name}.npy" for name in variables)
