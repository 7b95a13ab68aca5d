"""No output loses anything."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
import rasterio.shutil
from pyarrow import parquet

import texfeat

from ..builders import GREY, geotiff
from ..support import TEXTURES, noise, save

COMMANDS = [
    "extract a.png -o t.csv",
    "extract a.png -o t.npy",
    "extract a.png -o t.parquet",
    "map a.png --features glcm_contrast -o t.tif",
    "map a.png --features glcm_contrast -o t.npy",
    "map a.png --features glcm_contrast -o t.png",
    "train study --features glrlm --classifier nb -o t.texfeat",
]


@pytest.fixture(autouse=True)
def _an_image(_in_a_temporary_folder):
    save("a.png", GREY)
    shutil.copytree(TEXTURES, "study")


@pytest.mark.parametrize("command", COMMANDS)
def test_only_its_own_or_an_empty_file_is_replaced_unasked(run, command):
    words, output = command.split(), Path(command.split()[-1])
    output.touch()
    assert [run(*words).exit_code for _ in range(2)] == [0, 0]
    # The sidecar of the last run is still there, and must not vouch for this file.
    save("theirs.tif", GREY)
    Path("theirs.tif").replace(output)
    theirs = output.read_bytes()
    result = run(*words)
    assert (result.exit_code, output.read_bytes()) == (2, theirs)
    assert "--overwrite" in result.stderr
    assert run(*words, "--overwrite").exit_code == 0
    assert output.read_bytes() != theirs


def test_its_own_predictions_and_reports_are_replaced_and_no_others(run):
    quick = "--features", "glrlm", "-j", 1
    run("train", "study", *quick, "--classifier", "nb", "-o", "m.texfeat")
    run("train", "study/spots", *quick, "-o", "one.texfeat")
    for words, output in [
        (("predict", "m.texfeat", "study", "-o", "p.csv"), "p.csv"),
        (("predict", "one.texfeat", "a.png", "-o", "q.csv"), "q.csv"),
        (("evaluate", "study", *quick, "--classifiers", "nb", "-o", "r"), "r/predictions.csv"),
    ]:
        assert [run(*words).exit_code for _ in range(2)] == [0, 0]
        Path(output).write_text("id,prediction\n1,yes\n")
        assert [run(*words).exit_code, run(*words, "--overwrite").exit_code] == [2, 0]


def test_a_file_with_the_name_of_the_sidecar_is_kept(run):
    Path("t.csv.json").write_text('{"mine": 1}')
    assert run("extract", "a.png", "-o", "t.csv").exit_code == 2


def test_an_input_is_not_replaced_even_when_asked(run):
    assert "also an input" in run("map", "a.png", "-o", "a.png", "--overwrite").stderr


def test_a_table_with_added_columns_loads_and_is_not_replaced(run):
    run("extract", "a.png", "--tile", 20, "-o", "t.csv")
    before = texfeat.load("t.csv")
    frame = pd.read_csv("t.csv", dtype=str)
    frame.copy().assign(label="x").to_csv("t.csv", index=False)
    after = texfeat.load("t.csv")
    np.testing.assert_array_equal(after.values, before.values)
    assert after.rows == [row | {"label": "x"} for row in before.rows]
    assert run("extract", "a.png", "-o", "t.csv").exit_code == 2
    before.save("t.csv")


@pytest.mark.parametrize("kept", [0.4, -9], ids=["rows", "digits"])
def test_a_cut_table_is_refused(kept):
    texfeat.extract([noise((20, 20))] * 100).save("t.csv")
    data = Path("t.csv").read_bytes()
    end = kept if kept < 0 else data.index(b"\n", int(kept * len(data))) + 1
    Path("t.csv").write_bytes(data[:end])
    with pytest.raises(ValueError, match=r"of the 100 rows|cut short"):
        texfeat.load("t.csv")
    Path("t.csv").write_bytes(data.rstrip())
    assert len(texfeat.load("t.csv")) == 100


@pytest.mark.parametrize("fault", ["missing", "no objects"])
def test_a_run_that_measured_nothing_keeps_the_old_table(run, fault):
    run("extract", "a.png", "-o", "t.csv")
    before = {path: path.read_bytes() for path in Path().glob("t.*")}
    Path("m.csv").write_text("path\ngone.png\n"), save("black.png", 0 * GREY)
    source = ["m.csv"] if fault == "missing" else ["a.png", "--objects", "black.png"]
    result = run("extract", *source, "-o", "t.csv")
    assert result.exit_code == 1
    assert "t.csv is left as it was" in result.stderr
    assert {path: path.read_bytes() for path in before} == before
    assert not list(Path().glob(".*"))


def test_a_new_map_leaves_no_old_sidecars(run):
    geotiff("scene.tif", GREY)
    run("map", "scene.tif", "-o", "m.tif", "--features", "glcm_contrast")
    with (
        rasterio.Env(TIFF_USE_OVR=True, GDAL_TIFF_INTERNAL_MASK=False),
        rasterio.open("m.tif", "r+") as old,
    ):
        old.write_mask(GREY > 99)
        old.build_overviews([2])
    Path("m.tif.aux.xml").write_text("<PAMDataset/>"), Path("m.tfw").write_text("1\n" * 6)
    assert run("map", "scene.tif", "-o", "m.tif", "--features", "glcm_entropy").exit_code == 0
    assert sorted(map(str, Path().glob("m.*"))) == ["m.tif", "m.tif.json"]


def test_the_world_file_of_a_namesake_stays(run):
    Path("a.wld").write_text("10\n0\n0\n-10\n5\n5\n")
    assert run("map", "a.png", "-o", "a.tif", "--features", "glcm_contrast").exit_code == 0
    assert Path("a.wld").exists()


NO_LOCKS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
int fcntl64(int file, int command, ...) {
  va_list rest;
  va_start(rest, command);
  if (command == F_GETLK || command == F_SETLK || command == F_SETLKW) return errno = FAULT, -1;
  return ((int (*)(int, int, ...))dlsym(RTLD_NEXT, "fcntl64"))(file, command, va_arg(rest, void*));
}
int fcntl(int file, int command, ...) __attribute__((alias("fcntl64")));
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it preloads a library")
@pytest.mark.parametrize("fault", ["ENOSYS", "ENOLCK"])
def test_a_file_system_without_locks(fault):
    build = ["cc", "-shared", "-fPIC", f"-DFAULT={fault}", "-xc", "-", "-o", "mock.so", "-ldl"]
    subprocess.run(build, input=NO_LOCKS, text=True, check=True)
    environment = os.environ | {"LD_PRELOAD": os.path.abspath("mock.so")}
    command = [sys.executable, "-m", "texfeat", "extract", "a.png", "-o", "t.csv"]
    subprocess.run(command, env=environment, check=True)
    assert len(texfeat.load("t.csv")) == 1


def test_a_map_of_nothing_keeps_the_old_one(run):
    run("map", "a.png", "-o", "m.tif")
    before = Path("m.tif").read_bytes()
    assert run("map", geotiff("void.tif", 0 * GREY, nodata=0), "-o", "m.tif").exit_code == 1
    assert Path("m.tif").read_bytes() == before


def test_what_only_resembles_an_output_is_kept(run):
    run("extract", "a.png", "-o", "t.parquet"), run("map", "a.png", "-o", "m.tif")
    parquet.write_table(
        parquet.read_table("t.parquet").add_column(1, "label", [["x"]]), "t.parquet"
    )
    rasterio.shutil.copy("m.tif", "copy.tif")
    Path("mine.csv").write_text("source,label,group,fold\na.png,x,1,1\n")
    for command, name in [("extract", "t.parquet"), ("map", "copy.tif"), ("extract", "mine.csv")]:
        assert run(command, "a.png", "-o", name).exit_code == 2, name
    assert texfeat.load("t.parquet").rows[0]["label"] == "x"
