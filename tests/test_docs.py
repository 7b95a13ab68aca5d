"""The examples in the README and the docs run."""

import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from .extraction.test_studies_of_volumes import write_cohort
from .scans import IMAGE, MASK
from .support import blob, photo

ROOT = Path(__file__).parents[1]
EXAMPLES = [
    pytest.param(language, code, id=f"{page.stem}-{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, (language, code) in enumerate(
        re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.S)
    )
    if "pip install" not in code  # CI runs those itself.
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_example(run, language, code):
    if "deep" in code:
        pytest.importorskip("timm")
    shutil.copytree(ROOT / "examples", "examples")
    for name in ("photos", "frames"):
        shutil.copytree("examples/textures/spots", name)
    os.mkdir("plate"), os.mkdir("cells")
    Image.fromarray(photo((40, 40)).astype(np.uint16) * 16).save("plate/A01.tif")
    Image.fromarray(blob((40, 40))).save("cells/A01_labels.png")
    if "cohort.csv" in code or "p01" in code:
        write_cohort(), IMAGE.nifti("scans/p01.nii.gz"), MASK.nifti("masks/p01.nii.gz")
    if language == "python":
        exec(code, {})
        return
    for program, *words in filter(None, (shlex.split(line, True) for line in code.splitlines())):
        assert (program, run(*words).exit_code) == ("texfeat", 0)
