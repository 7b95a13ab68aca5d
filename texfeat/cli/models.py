"""texfeat train, predict and explain. They load the learning stage only when run."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from .. import check_outputs
from .learn import IMAGE_FEATURES, learning_options
from .lists import ListCommand
from .messages import count, end_with, say
from .options import EXISTING, as_arguments, combine, jobs_option, overwrite_option, region_options

new_data_options = combine(
    region_options,
    click.option(
        "--range",
        "value_range",
        type=(float, float),
        metavar="LO HI",
        help="Black and white, in images of another pixel type than the model's.",
    ),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="A table's decimal mark.  [default: as in training]",
    ),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet.  [default: as in training]"),
)


@click.command(cls=ListCommand)
@click.option("-o", "--output", required=True, metavar="FILE", help="The model, as NAME.texfeat.")
@click.option(
    "--classifier",
    metavar="NAME",
    help="Any that evaluate takes.  [default: ridge]",
)
@learning_options
def train(source: str, output: str, overwrite: bool, **options: Any) -> None:
    """Fit a classifier to all of SOURCE, and save it. Use evaluate to learn how good it is.

    A SOURCE of one class gives a model that scores only novelty.
    """
    from .. import learn

    _check_output(output, ".texfeat", [source], overwrite)
    model = learn.train(
        source, progress=sys.stderr.isatty(), **as_arguments(options, IMAGE_FEATURES)
    )
    model.save(output)
    for note in model.notes:
        say(f"Note: {note}.")
    rows = count(model.row_count, "row")
    say(f"Wrote {output}: {model.classifier} on {rows}, for {', '.join(model.classes)}.")
    end_with(model.failures)


@click.command()
@click.argument("model_path", metavar="MODEL", type=EXISTING)
@click.argument("paths", metavar="SOURCE...", nargs=-1, required=True, type=EXISTING)
@click.option("-o", "--output", required=True, metavar="FILE", help="A .csv file.")
@new_data_options
@jobs_option
@overwrite_option
def predict(
    model_path: str, paths: Sequence[str], output: str, overwrite: bool, **options: Any
) -> None:
    """Classify images, or the rows of a table, with a saved model.

    Each row also gets a novelty, which is over 1 if it is unlike the training rows. Where SOURCE
    has labels, the predictions are scored against them.
    """
    from .. import learn

    _check_output(output, ".csv", [model_path, *paths], overwrite)
    model, source = learn.load_model(model_path), paths[0] if len(paths) == 1 else list(paths)
    predictions = model.predict(source, progress=sys.stderr.isatty(), **options)
    predictions.save(output)
    tally, *others = predictions.summary()
    for line in (f"Wrote {output}: {tally}", *others):
        say(line)
    end_with(predictions.failures)


@click.command()
@click.argument("model_path", metavar="MODEL", type=EXISTING)
@click.argument("paths", metavar="SOURCE...", nargs=-1, required=True, type=EXISTING)
@click.option("-o", "--output", required=True, metavar="DIR", help="A folder for the pictures.")
@click.option("--limit", type=click.IntRange(1), help="The most rows to explain.  [default: 20]")
@click.option("--samples", type=click.IntRange(0), help="For LIME; 0 for none.  [default: 300]")
@new_data_options
@jobs_option
@overwrite_option
def explain(
    model_path: str, paths: Sequence[str], output: str, overwrite: bool, **options: Any
) -> None:
    """Draw why a model gives each row its class.

    Networks get Grad-CAM and LIME. Texture features and a table's columns get SHAP.
    """
    from .. import learn

    check_outputs([Path(output, "summary.png")], overwrite=overwrite, makes_folders=True)
    model, source = learn.load_model(model_path), paths[0] if len(paths) == 1 else list(paths)
    given = {name: value for name, value in options.items() if value is not None}
    explanations = learn.explain(model, source, progress=sys.stderr.isatty(), **given)
    pictures = explanations.save(output, overwrite=overwrite)
    say(f"Wrote {count(len(pictures), 'picture')} in {output}, each with its numbers in a .json.")
    if explanations.left_out:
        say(f"Note: {explanations.left_out:,} more were passed over: raise --limit for them.")
    end_with(explanations.failures)


def _check_output(output: str, suffix: str, inputs: Sequence[str], overwrite: bool) -> None:
    if not output.lower().endswith(suffix):
        raise click.UsageError(f"{output} must end in {suffix}")
    check_outputs([output], inputs, overwrite=overwrite)
