"""`saywell plugins`."""

import json

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from saywell.engine import Engine
from saywell.engine.registry import COMPONENT_HOOKS
from saywell_adapters.cli import _options


@click.command()
@_options.preset_option
@_options.json_option
def plugins(preset: str | None, as_json: bool) -> None:
    """List every component, its hook, its package and whether it is active."""
    engine = Engine(preset=preset)
    active_components = engine.get_active_components()
    entries = sorted(
        engine.registry.entries.values(), key=lambda entry: (COMPONENT_HOOKS.index(entry.hook), entry.name)
    )
    rows = [
        {
            "name": entry.name,
            "hook": f"saywell_{entry.hook}",
            "package": entry.package,
            "active": entry.name in active_components,
        }
        for entry in entries
    ]
    if as_json:
        click.echo(json.dumps(rows))
        return
    table = Table("component", "hook", "package", "active", box=None, pad_edge=False)
    for row in rows:
        cells = (Text(str(row[column])) for column in ("name", "hook", "package"))
        table.add_row(*cells, "yes" if row["active"] else "no", style=None if row["active"] else "dim")
    Console().print(table)
    click.echo(f"\nPresets: {', '.join(sorted(engine.registry.presets))}")
