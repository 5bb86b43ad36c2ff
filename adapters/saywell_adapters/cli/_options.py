"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from saywell.settings.detection import Strictness, normalise_language

preset_option = click.option("--preset", metavar="NAME", help="A named pipeline, such as default or classic.")
accent_option = click.option(
    "--accent", type=click.Choice(["us", "uk", "any"]), help="The accent to accept. [default: any]"
)
strictness_option = click.option(
    "--strictness",
    type=click.Choice(get_args(Strictness)),
    help="How readily sounds are flagged. [default: normal]",
)
first_language_option = click.option(
    "--first-language",
    metavar="CODE",
    type=normalise_language,
    help="The speaker's first language, such as es.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
limit_option = click.option(
    "--limit", type=click.IntRange(2), help="At most this many recordings for each figure."
)
split_option = click.option(
    "--split", type=click.Choice(["test", "train"]), default="test", show_default=True, help="Which speakers."
)


def add_corpus_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that supply the keyword arguments of `saywell.corpus.corpora.load_corpora`."""
    directory_type = click.Path(exists=True, file_okay=False, path_type=Path)
    for option in (
        click.option("--out-of", type=click.FloatRange(1), help="The top mark in a CSV. [default: 100]"),
        click.option("--natives", type=directory_type, help="Native speakers, in the layout of LibriSpeech."),
        click.option(
            "--corpus",
            "learners",
            type=click.Path(exists=True, path_type=Path),
            multiple=True,
            help="Learners: a directory in the layout of speechocean762, or a CSV. May be repeated.",
        ),
        click.option(
            "--data", type=directory_type, help="A directory that holds speechocean762, librispeech and grid."
        ),
    ):
        command = option(command)
    return command
