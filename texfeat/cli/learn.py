"""texfeat evaluate, and the options that it shares with train."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from .messages import printable, report_failures, say
from .options import (
    EXISTING,
    Command,
    ListCommand,
    Values,
    combine,
    extraction_from,
    family_options,
    image_options,
    jobs_option,
    refuse_overwriting,
    region_options,
    tile_option,
    wrong_usage,
)

RECIPE_OPTIONS = ("balance", "select", "outliers", "seed", "fine_tune", "epochs", "voters")
OTHER_OPTIONS = ("target", "groups", "columns", "decimal", "sheet", "masks", "objects", "n_jobs")


def learning_options(command: Command) -> Command:
    option = click.option
    return combine(
        click.argument("source", type=EXISTING),
        option(
            "--target", metavar="COLUMN", help="The classes: a name, a number from 1, or 'last'."
        ),
        option(
            "--groups",
            metavar="COLUMN|REGEX|none",
            help="What must share a fold.  [default: what the data shows to be related]",
        ),
        option(
            "--columns",
            metavar="NAMES",
            help="The features, such as age,glcm_*.  [default: texfeat's, or all measurements]",
        ),
        option("--decimal", type=click.Choice([".", ","]), help="A table's decimal mark."),
        option("--sheet", metavar="NAME", help="A workbook's sheet.  [default: the first]"),
        option("--balance/--no-balance", default=True, help="SMOTE.  [default: on]"),
        option(
            "--select/--no-select",
            default=None,
            help="LASSO selection.  [default: where inner folds show that it helps]",
        ),
        option(
            "--outliers", type=float, metavar="SHARE", help="Drop training rows by the mode rule."
        ),
        option(
            "--fine-tune", is_flag=True, help="Fine-tune networks before taking their features."
        ),
        option("--epochs", type=int, help="The most passes in fine-tuning.  [default: 15]"),
        option("--voters", type=int, help="How many of the best networks vote.  [default: 2]"),
        option("--seed", default=0, show_default=True),
        family_options("all 116"),
        region_options,
        tile_option,
        image_options,
        jobs_option,
    )(command)


@click.command(cls=ListCommand)
@click.option("-o", "--output", metavar="DIR", help="Write a report, predictions and metrics here.")
@click.option(
    "--classifiers",
    type=Values(),
    metavar="NAMES",
    help="Of svm, rf, knn, nb, dt, logistic (the default six); xgboost; fusion, fusion-subspace,"
    " fusion-rotation; network, vote, vote-max; stacking.",
)
@click.option(
    "--test",
    metavar="SOURCE|none",
    help="Score on this, and not by folds.  [default: a test folder beside a training one]",
)
@click.option("--folds", type=click.IntRange(2), help="[default: 10, or fewer for few groups]")
@click.option("--positive", metavar="CLASS", help="The class that sensitivity is about.")
@click.option("--by-family", is_flag=True, help="Also try each feature family by itself.")
@learning_options
def evaluate(
    source: str,
    output: str | None,
    classifiers: Sequence[str] | None,
    test: str | None,
    folds: int | None,
    positive: str | None,
    by_family: bool,
    **options: Any,
) -> None:
    """Score classifiers on a test set, or in folds that keep related rows together.

    SOURCE is a folder of class folders, a manifest, a saved feature table or any plain table.
    """
    from .. import learn
    from ..learn.evaluation.results import OUTPUT_FILES
    from ..learn.fitting.classifiers import DEFAULT_CLASSIFIERS

    classifiers = classifiers or DEFAULT_CLASSIFIERS
    arguments = learning_arguments(options, classifiers)
    if output:
        refuse_overwriting([Path(output, name) for name in OUTPUT_FILES], [source])
        check_folder(output, OUTPUT_FILES)
    evaluation = learn.evaluate(
        source,
        classifiers=classifiers,
        test=test,
        folds=folds,
        positive=positive,
        by_family=by_family,
        **arguments,
    )
    click.echo("\n".join(map(printable, repr(evaluation).split("\n"))))
    if output:
        evaluation.save(output)
        say(f"Wrote {Path(output, OUTPUT_FILES[0])}, with {' and '.join(OUTPUT_FILES[1:])}.")
    end_with(evaluation.dataset.failures)


def learning_arguments(options: dict[str, Any], classifiers: Sequence[str]) -> dict[str, Any]:
    from ..learn.fitting.recipe import Recipe
    from ..learn.fitting.systems import checked_classifiers

    recipe = {name: value for name in RECIPE_OPTIONS if (value := options.pop(name)) is not None}
    with wrong_usage():
        checked_classifiers(classifiers, Recipe(**recipe))
    others = {name: options.pop(name) for name in OTHER_OPTIONS}
    return recipe | others | extraction_from(**options) | {"progress": sys.stderr.isatty()}


def check_output(output: str, suffix: str, inputs: Sequence[str]) -> None:
    from ..files.atomic import check_writable

    if not output.lower().endswith(suffix):
        raise click.UsageError(f"{output} must end in {suffix}")
    refuse_overwriting([Path(output)], inputs)
    check_writable(Path(output))


def check_folder(output: str, names: Sequence[str]) -> None:
    """The folder is made only when there is something to put in it."""
    from ..files.atomic import check_writable

    files = [Path(output, name) for name in names]
    missing = [folder for folder in files[0].parents if not folder.exists()]
    for file in missing[-1:] or files:
        check_writable(file)


def end_with(failures: Sequence[dict[str, Any]]) -> None:
    report_failures(failures)
    if failures:
        sys.exit(1)
