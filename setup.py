"""Builds the compiled back end. Where that fails, hotgather installs without it and uses NumPy.

HOTGATHER_REQUIRE_EXT=1     a failed compile fails the install
HOTGATHER_NO_EXT=1          build a pure wheel
HOTGATHER_BOUNDS_CHECKS=1   a debugging build, which checks every access through a memoryview
HOTGATHER_SIMDE=1           a build for tests, in which SIMDe's headers emulate AVX-512 with AVX2
"""

import os
import sys
import sysconfig
import warnings
import zlib
from pathlib import Path

import numpy as np
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


def switched_on(name: str) -> bool:
    return os.environ.get(f"HOTGATHER_{name}") == "1"


CHECKED, SIMDE = switched_on("BOUNDS_CHECKS"), switched_on("SIMDE")
# Neither Cython nor setuptools rebuilds when the settings change, so each set of them gets a folder.
SETTINGS = ("checked" if CHECKED else "release") + ("-simde" if SIMDE else "")
BUILD = f"build/{SETTINGS}-{zlib.crc32(Path(__file__).read_bytes()):08x}"

# Only the intrinsics use 512 bits. The loops that the compiler vectorises are often too short for them.
AVX512_FLAGS = ["-mavx512bw", "-mavx512vl", "-mavx512vbmi", "-mprefer-vector-width=256"]
GCC_FLAGS = {"kernels_avx2": ["-mavx2"], "kernels_avx512": ["-DHG_AVX512", *AVX512_FLAGS]}
MSVC_FLAGS = {"kernels_avx2": ["/arch:AVX2"]}
if SIMDE:
    GCC_FLAGS |= {"kernels_avx512": ["-DHG_AVX512", "-DHG_SIMDE", "-mavx2", "-Wno-psabi"], "cpu": ["-DHG_SIMDE"]}


def cythonized() -> list[Extension]:
    from Cython.Build import cythonize

    names = ["kernels_baseline", "cpu", "lookup", "sparse", "memory", "cache", "pool", "scratch", "sleepers"]
    if sysconfig.get_platform().endswith(("x86_64", "amd64")):
        names = ["kernels_avx2", *names]
        if sys.platform != "win32":  # MinGW's gcc misaligns the stack for such wide vectors, and MSVC is untested
            names = ["kernels_avx512", *names]
    sources = [
        Extension(
            f"hotgather._ext.{name}",
            [f"hotgather/_ext/{name}.pyx"],
            include_dirs=[np.get_include(), "hotgather/_ext"],
            define_macros=[(macro, "NPY_2_0_API_VERSION") for macro in ("NPY_NO_DEPRECATED_API", "NPY_TARGET_VERSION")],
        )
        for name in names
    ]
    # Plain Python, where the cost of a call matters. It also runs uncompiled.
    sources.append(Extension("hotgather._functions", ["hotgather/_functions.py"]))
    sources.append(Extension("hotgather._rules.dynamo", ["hotgather/_rules/dynamo.py"]))
    directives = {"boundscheck": CHECKED, "wraparound": False, "initializedcheck": False, "cdivision": True}
    modules: list[Extension] = cythonize(
        sources,
        build_dir=f"{BUILD}/c",
        compiler_directives={"language_level": 3, "auto_pickle": False, "freethreading_compatible": True, **directives},
    )
    for module in modules:
        module.optional = not switched_on("REQUIRE_EXT")  # set here, since cythonize() drops it
    return modules


def extensions() -> list[Extension]:
    try:
        return [] if switched_on("NO_EXT") else cythonized()
    except Exception as error:
        if switched_on("REQUIRE_EXT"):
            raise
        warnings.warn(f"Cython failed, so hotgather will run on NumPy: {error!r}", stacklevel=1)
        return []


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or True

    def build_extension(self, ext: Extension) -> None:
        name = ext.name.rpartition(".")[2]
        if self.compiler.compiler_type == "msvc":
            ext.extra_compile_args = ["/O2", *MSVC_FLAGS.get(name, [])]
        else:
            # A user's CFLAGS replace Python's own, so the level is set here.
            level = ["-O1", "-g1"] if CHECKED else ["-O3", "-funroll-loops", "-g0"]
            ext.extra_compile_args = [*level, "-fno-strict-aliasing", *GCC_FLAGS.get(name, [])]
        try:
            super().build_extension(ext)
        except Exception:
            # Or the wheel would ship the module of an earlier build.
            Path(self.get_ext_fullpath(ext.name)).unlink(missing_ok=True)
            raise


setup(
    ext_modules=extensions(),
    cmdclass={"build_ext": BuildKernels},
    options={"build": {"build_base": BUILD}},
)
