"""The texfeat command. It uses only the public API, and loads the learning stage only to run it."""

import click

from .. import __version__, simd_target
from .extract import extract
from .features import features
from .learn import evaluate
from .map import map_command
from .messages import ReportingGroup
from .models import explain, predict, train


@click.group(cls=ReportingGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message=f"texfeat %(version)s ({simd_target()} kernels)")
def main() -> None:
    """Texture features for batches of images.

    Start with:  texfeat extract photos/ -o features.csv
    """


for command in (extract, map_command, features, evaluate, train, predict, explain):
    main.add_command(command)
