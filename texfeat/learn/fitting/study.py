"""A dataset as some classifiers need it: with a manifest's columns, or with images to tune on."""

from collections.abc import Mapping, Sequence

from ...array_type import Array
from ...errors import OptionError, checking_options, several
from ...extraction.starting import check_run
from ...families.base import Family
from ...images.sources.source import ImageSource
from ..data.assembly import Choices
from ..data.inputs import Dialect
from ..data.labels import RowValues
from ..data.reading import DataSource, Reader, TestSource
from ..networks.heads import Schedule
from ..networks.tuner import Tuner
from ..pixels.labelled import LabelledPixels
from .preparing import Training
from .recipe import Recipe
from .systems import STACKING, Chosen, is_tuned

NO_TEST = "none"


class Study:
    """`extraction` has any arguments of `extract`. See `evaluate` for the others."""

    def __init__(
        self,
        source: DataSource,
        target: RowValues,
        groups: RowValues,
        classifiers: Chosen,
        recipe: Recipe,
        extraction: Mapping[str, object],
        n_jobs: int | None,
        progress: bool,
        *,
        test: TestSource = NO_TEST,
        columns: str | Sequence[str | int] | None = None,
        decimal: str | None = None,
        sheet: str | None = None,
        pixels: "ImageSource | None" = None,
        windows: int | Sequence[int] | None = None,
    ) -> None:
        self.recipe, self.classifiers = recipe, classifiers
        self.run = check_run(n_jobs, executor=None, on_error="nan", progress=progress)
        pools = isinstance(test, str) and test.lower() == NO_TEST
        self.families: Sequence[Family] = ()
        self.pixels: LabelledPixels | None = None
        if pixels is not None:
            unused = {
                "target": target,
                "columns": columns,
                "decimal": decimal,
                "sheet": sheet,
                "test": None if pools else test,
                "a network": any(is_tuned(name, recipe) for name in classifiers) or None,
            }
            self.pixels = LabelledPixels(
                source,
                pixels,
                windows=windows,
                groups=groups,
                extraction={**extraction, **unused},
                run=self.run,
                seed=recipe.seed,
            )
            data = self.data = self.pixels.data
            self.frozen = Training(
                data.features, data.labels, data.groups, data.blocks, is_of_pixels=True
            )
            return
        if windows is not None:
            raise OptionError(
                "windows are for classifying pixels: give their labels too (--pixels)"
            )
        with checking_options():
            listed = None if columns is None else several("columns", columns)
        choices = Choices(target, groups, listed, stacks=STACKING in classifiers, pools=pools)
        reader = Reader(choices, Dialect(decimal, sheet), extraction)
        self.families = reader.settings.families
        if any(is_tuned(name, recipe) for name in classifiers):
            schedule = Schedule(recipe.epochs, balance=recipe.balance, seed=recipe.seed)
            self._tuner = Tuner(self.families, schedule, self.run.threads)
            self.run = self.run._replace(on_crop=self._tuner.on_crop)
        data = self.data = reader.dataset(source, None if pools else test, self.run, recipe.seed)
        self.frozen = Training(
            data.features, data.labels, data.groups, data.blocks, is_private=data.settings is None
        )

    def tuned_on(self, rows: Array) -> tuple[Training, Sequence[Family]]:
        """All the rows, as networks see them that were fine-tuned on `rows` alone, and those."""
        data = self.data
        features, heads, families = self._tuner.tune(
            rows,
            features=data.features,
            blocks=data.blocks,
            labels=data.labels,
            groups=data.groups,
            pixel_hashes=data.pixel_hashes,
        )
        return self.frozen._replace(features=features, heads=heads), families
