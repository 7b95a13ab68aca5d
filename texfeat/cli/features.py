"""texfeat features"""

from typing import Any

import click

from ..extraction.settings import check_settings
from .options import ListCommand, extraction_from, family_options


@click.command(cls=ListCommand)
@family_options("all 116")
def features(**options: Any) -> None:
    """List the feature columns, each with its meaning."""
    families = check_settings(**extraction_from(**options)).families
    columns = [column for family in families for column in family.columns()]
    width = max(len(name) for name, _ in columns)
    click.echo("\n".join(f"{name:{width}}  {meaning}" for name, meaning in columns))
