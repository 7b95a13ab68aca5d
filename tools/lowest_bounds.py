"""Prints pip constraints that hold each requirement of texfeat at its lowest allowed version."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for listed in (project["dependencies"], *project["optional-dependencies"].values()):
    for requirement in listed:
        if bound := re.match(r"([\w-]+)(\[.*\])?>=([\d.]+)", requirement):
            print(f"{bound[1]}=={bound[3]}")
