"""Checks the NEON build, and dispatch on older x86 processors, under qemu.

Run with ``pytest tests/native/emulate.py`` on x86-64, with qemu-user and g++-aarch64-linux-gnu.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from texfeat import IBSI, Bins, FeatureTable

from .. import oracle, oracle_rich
from ..families.test_ibsi import NOT_SHAPE, assert_agree, ragged
from ..families.test_ibsi import expected as ibsi_values
from ..support import assert_matches, blob, checkerboard, colour_photo, photo

SOURCES = Path(__file__).parents[2] / "csrc"


@pytest.fixture(scope="module")
def arm_programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    flags = "-std=c++20 -O2 -ffp-contract=off -Wall -Wextra -Werror -DTEXFEAT_TARGET=baseline"
    compiler = ["aarch64-linux-gnu-g++", *flags.split(), f"-I{SOURCES}"]
    sources = [path for path in SOURCES.rglob("*.cpp") if path.name != "module.cpp"]

    def build(source):
        subprocess.run([*compiler, "-c", source, "-o", folder / f"{source.stem}.o"], check=True)

    programs = list(Path(__file__).parent.glob("*.cpp"))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, [*sources, *programs]))
    for program in programs:
        objects = [folder / f"{source.stem}.o" for source in (*sources, program)]
        subprocess.run([*compiler, "-static", *objects, "-o", folder / program.stem], check=True)
    return folder


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize(
    ("make", "shape", "levels"),
    [(photo, (130, 271), 8), (photo, (37, 45), 200), (checkerboard, (20, 67), 32)],
)
def test_neon(arm_programs, make, shape, levels, masked, dtype):
    image, mask = make(shape).astype(dtype), blob(shape) | (not masked)
    program = arm_programs / "print_features"
    command = ["qemu-aarch64", program, *map(str, [*shape, image.itemsize, levels])]
    _, *printed = subprocess.check_output(command, input=image.tobytes() + mask.tobytes()).split()
    values, cell = np.array(printed[:116], float), np.array(printed[116:], float)
    expected = oracle.features(image, mask) | oracle.glcm(oracle.Region(image, mask), levels)
    table = FeatureTable(values[np.newaxis], list(expected), [{}])
    assert_matches(table, expected, span=None if dtype == "uint8" else 255)
    np.testing.assert_allclose(cell, values[:22], 1e-6, 1e-6)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("max_side", [0, 90])
def test_neon_on_planes_and_scales(arm_programs, max_side, masked, dtype):
    shape = 130, 271
    image, mask = colour_photo(shape).astype(dtype), blob(shape) | blob(shape, 1) | (not masked)
    program = arm_programs / "print_rich"
    command = ["qemu-aarch64", program, *map(str, [*shape, image.itemsize, max_side])]
    printed = subprocess.check_output(command, input=image.tobytes() + mask.tobytes()).split()
    planes = oracle_rich.Planes(image, mask, max_side=max_side)
    expected = oracle_rich.xcorr(planes, 2) | oracle_rich.quantiles(planes("u", 2), [10, 50])
    expected |= oracle_rich.clbp(planes("v", 2)) | oracle_rich.scattering(planes())
    assert_matches(FeatureTable(np.array([printed], float), list(expected), [{}]), expected)


@pytest.mark.parametrize("levels", [6, 40, 300])
def test_neon_on_a_volume(arm_programs, levels):
    voxels, inside, _ = ragged((5, 9, 37), 1, fill=0.7)
    family = IBSI(Bins(count=levels), "3D_comb", NOT_SHAPE)
    names = [f"{call.kernel}:{name}" for call in family.calls() for name in call.statistics]
    command = ["qemu-aarch64", arm_programs / "print_volume", *map(str, [*voxels.shape, levels])]
    printed = subprocess.check_output(command + names, input=voxels.tobytes() + inside.tobytes())
    found = zip((name for name, _ in family.columns()), map(float, printed.split()), strict=True)
    assert_agree(dict(found), ibsi_values(voxels, inside, inside, family.bins, "3D_comb"))


@pytest.mark.parametrize(("processor", "target"), [("Nehalem", "baseline"), ("Haswell", "avx2")])
def test_older_x86(processor, target, tmp_path):
    image = photo((60, 70))
    np.save(tmp_path / "image.npy", image)
    code = "import texfeat as t; print(t.simd_target(), *t.extract('image.npy').values[0])"
    command = ["qemu-x86_64", "-cpu", processor, sys.executable, "-c", code]
    # OpenBLAS may be told to assume a newer processor.
    chosen, *values = subprocess.check_output(command, cwd=tmp_path, env={}, text=True).split()
    expected = oracle.features(image)
    assert chosen == target
    assert_matches(FeatureTable(np.array([values], float), list(expected), [{}]), expected)
