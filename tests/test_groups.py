"""Which rows must share a fold."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from .studies import RNG, TABLE, dataset, evaluate, make_folder
from .support import noise, photo, save


@pytest.mark.parametrize(
    ("pattern", "options", "count"),
    [
        ("in/{label}/P{patient}_{shot}.png", {}, 12),
        ("in/{label}/img-{patient} ({shot}).png", {}, 12),
        ("in/{label}/P{patient}/{shot}.png", {}, 12),
        ("in/train/{label}/2026_P{patient}_{shot}.png", {}, 12),
        ("in/{label}/aug{shot}_P{patient}_01.png", {}, 12),
        ("in/{label}/{shot}00X/P{patient}_{shot}.png", {}, 12),
        ("in/{label}/output{shot}/P{patient}.png", {}, 12),
        ("in/Fold{shot}/training_set/{label}/P{patient}.png", {}, 12),
        ("in/{label}/IMG_{serial}.png", {}, 24),
        ("in/{label}/P{patient}_{shot}.png", {"groups": "none"}, 24),
        ("in/{label}/{shot}x{patient}.png", {"groups": r"x(\d+)"}, 12),
    ],
)
def test_groups_from_file_names(pattern, options, count):
    make_folder(pattern)
    data = dataset("in", **options)
    assert data.classes == ["rough", "smooth"]
    assert len(set(data.groups)) == count


def test_class_folders_under_other_names_do_not_split_patients():
    make_folder()
    Path("in/rough").rename("in/very coarse grain")
    paths = sorted(Path("in").glob("*/*"))
    assert len(set(dataset(paths, ["smooth" in str(path) for path in paths]).groups)) == 12


def test_copies_and_tiles_share_a_fold_whatever_the_groups():
    make_folder()
    save("in/rough/copy.bmp", photo((24, 24), 0))
    run = evaluate("in", groups="none", tile=12, features="glrlm")
    frame = pd.DataFrame(run.predictions())
    assert run.to_dict()["groups"] == 24
    assert frame.groupby("source")["fold"].nunique().max() == 1
    assert frame[frame["source"].str.contains("copy|P0_0")]["fold"].nunique() == 1
    assert run.notes == ["1 image occurs under more than one label"]


def test_images_that_agree_on_one_feature_are_not_copies():
    make_folder()
    assert len(set(dataset("in", groups="none", features="focus_hisr").groups)) == 24


def test_a_patient_with_lesions_of_both_classes_is_one_group():
    for patient, lesion, shot in np.ndindex(6, 2, 2):
        save(
            f"in/{'ab'[lesion]}/P{patient}_L{2 * patient + lesion}_{shot}.png",
            noise((9, 9), 4 * patient + 2 * lesion + shot),
        )
    assert len(set(dataset("in").groups)) == 6


@pytest.mark.parametrize("name", ["case", "USUBJID", "PatientUID", "id", "Sample code number"])
def test_a_repeating_identifier_groups_and_is_no_feature(name):
    table = TABLE.assign(Patient_ID=np.arange(24) // 2 * 7).rename(columns={"Patient_ID": name})
    for source in (table, table.set_index(name)):
        data = dataset(source, "outcome")
        assert (len(set(data.groups)), len(data.names)) == (12, 3)


def test_copied_measurements_share_a_fold_but_equal_answers_do_not():
    copies, labels = np.repeat(np.arange(30), 4), np.repeat(np.arange(30) % 2, 4)
    assert len(set(dataset(RNG(0).normal(size=(30, 3))[copies], labels).groups)) == 30
    assert len(set(dataset(RNG(0).integers(2, size=(120, 3)), labels).groups)) == 120
    sites = TABLE.assign(source=["St. Mary", "Leeds"] * 12)
    assert len(set(dataset(sites, "outcome", "none").groups)) == 24
