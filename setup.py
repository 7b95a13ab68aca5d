"""Builds texfeat._core, with the kernels compiled once for each instruction set."""

import os
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pybind11.setup_helpers import Pybind11Extension
from setuptools import setup
from setuptools.command.build_ext import build_ext

# csrc/driver/dispatch.cpp tests the processor for the same features.
AVX2 = ["avx2", "fma", "bmi", "bmi2", "popcnt"]
AVX512 = [f"avx512{part}" for part in ("f", "bw", "dq", "vl", "vbmi", "vbmi2", "vpopcntdq", "vnni")]
X86_TARGETS = {
    "avx2": [f"-m{feature}" for feature in AVX2] + ["-mtune=haswell"],
    "avx512": [f"-m{feature}" for feature in AVX2 + AVX512] + ["-mprefer-vector-width=512"],
}

FLAGS = [
    "-O3",
    "-fno-wrapv",  # Python's -fwrapv keeps loops from being vectorised.
    "-ffp-contract=off",  # A fused multiply-add could turn a tie, on some processors only.
    "-fno-math-errno",
    "-fno-trapping-math",
    "-pthread",
    "-Wall",
    "-Wextra",
]
# These come last, and so can override the rest: -Werror, or a sanitizer.
EXTRA_FLAGS = os.environ.get("TEXFEAT_EXTRA_FLAGS", "").split()


def files(pattern: str) -> list[str]:
    return sorted(str(path) for path in Path("csrc").glob(pattern))


def targets() -> dict[str, list[str]]:
    machine = os.environ.get("ARCHFLAGS") or sysconfig.get_platform()
    return {"baseline": []} | (X86_TARGETS if "x86_64" in machine else {})


class BuildPerTarget(build_ext):
    def build_extension(self, ext: Pybind11Extension) -> None:
        def compile_one(source: str, folder: str, flags: list[str]) -> str:
            return self.compiler.compile(
                [source],
                output_dir=str(Path(self.build_temp, folder)),
                include_dirs=ext.include_dirs,
                extra_postargs=ext.extra_compile_args + flags,
            )[0]

        jobs = [(source, "driver", []) for source in ext.sources] + [
            (source, target, [*flags, f"-DTEXFEAT_TARGET={target}"])
            for target, flags in targets().items()
            for source in files("kernels/**/*.cpp")
        ]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(lambda job: compile_one(*job), jobs))
        self.compiler.link_shared_object(
            objects,
            self.get_ext_fullpath(ext.name),
            extra_postargs=ext.extra_link_args,
            target_lang="c++",
        )


setup(
    ext_modules=[
        Pybind11Extension(
            "texfeat._core",
            files("*.cpp") + files("driver/*.cpp"),
            include_dirs=["csrc"],
            # Listing them here also puts them in the source distribution.
            depends=files("**/*.h") + files("kernels/**/*.cpp"),
            cxx_std=20,
            extra_compile_args=FLAGS + EXTRA_FLAGS,
            extra_link_args=["-pthread", *EXTRA_FLAGS],
        )
    ],
    cmdclass={"build_ext": BuildPerTarget},
)
