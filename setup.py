"""Compile the Cython modules. docs/building.md lists the environment variables read here."""

import os
import sys
import sysconfig
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

PACKAGE = Path("src/crosspart")
HEADER = PACKAGE / "_native" / "common" / "primitives.h"
BOUNDSCHECK = os.environ.get("CROSSPART_BOUNDSCHECK") == "1"
OPENMP = os.environ.get("CROSSPART_OPENMP", "auto")
TARGET = os.environ.get("ARCHFLAGS") or sysconfig.get_platform()
IS_X86 = ("x86_64" in TARGET or "amd64" in TARGET) and "arm64" not in TARGET

GCC_FLAGS = [  # Clang takes them too
    "-O3",
    "-g0",  # debugging information would be most of a wheel
    "-fno-strict-aliasing",  # the kernels read doubles as bits, and through float pointers
    "-fno-math-errno",  # nothing reads errno, and setting it keeps sqrt from being inlined
    "-fno-wrapv",  # undoes Python's own -fwrapv, which hinders the optimising of loops
    "-w",  # warnings would be about generated code
]
GCC_AVX2_FLAGS = ["-mavx2", "-mfma"]
MSVC_FLAGS = ["/O2"]
MSVC_AVX2_FLAGS = ["/arch:AVX2"]
OPENMP_PROBE = "#include <omp.h>\nint probe(void) { return _OPENMP + omp_get_max_threads(); }\n"


class BuildExtensions(build_ext):
    """Chooses the flags, which can be done only once the compiler is known."""

    def build_extensions(self):
        msvc = self.compiler.compiler_type == "msvc"
        flags = MSVC_FLAGS if msvc else GCC_FLAGS
        avx2_flags = MSVC_AVX2_FLAGS if msvc else GCC_AVX2_FLAGS
        compile_openmp, link_openmp = self.openmp_flags(msvc)
        for extension in self.extensions:
            extension.extra_compile_args = flags + compile_openmp
            if extension.name.endswith("avx2"):
                extension.extra_compile_args += avx2_flags
            extension.extra_link_args = link_openmp
        # Timestamps cannot tell that the flags have changed since the last build.
        self.force = True
        self.parallel = self.parallel or os.cpu_count()
        super().build_extensions()

    def openmp_flags(self, msvc):
        """Return the flags for compiling and for linking; both are empty without OpenMP."""
        if OPENMP == "0":
            return [], []
        if msvc:
            return ["/openmp"], []
        candidates = [(["-fopenmp"], ["-fopenmp"])]
        if sys.platform == "darwin":  # Apple's Clang takes the flag only in this form
            candidates.append((["-Xpreprocessor", "-fopenmp"], ["-lomp"]))
        for flags in candidates:
            if self.links_openmp(*flags):
                return flags
        if OPENMP == "1":
            sys.exit("CROSSPART_OPENMP=1, but this compiler cannot build an OpenMP program")
        print("This compiler has no OpenMP: each kernel will run on one thread.", file=sys.stderr)
        return [], []

    def links_openmp(self, compile_flags, link_flags):
        """Whether a small OpenMP library can be built with these flags."""
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text(OPENMP_PROBE)
            try:
                objects = self.compiler.compile([str(source)], folder, extra_postargs=compile_flags)
                self.compiler.link_shared_object(
                    objects, "probe.so", folder, extra_postargs=link_flags
                )
            except (CompileError, LinkError):
                return False
        return True


def extension(name):
    return Extension(
        f"crosspart.{name}",
        [str(PACKAGE / f"{name}.pyx")],
        include_dirs=[str(HEADER.parent)],
        depends=[str(HEADER)],
        define_macros=[("CROSSPART_BOUNDSCHECK", str(int(BOUNDSCHECK)))],
    )


modules = ["_core", "_scan"]
if IS_X86:
    modules.append("_core_avx2")

setup(
    ext_modules=cythonize(
        [extension(name) for name in modules],
        # Apart, because Cython does not notice that a directive has changed.
        build_dir="build/checked" if BOUNDSCHECK else "build/fast",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": BOUNDSCHECK,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": False,
        },
    ),
    cmdclass={"build_ext": BuildExtensions},
)
