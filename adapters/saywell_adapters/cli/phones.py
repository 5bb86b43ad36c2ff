"""`saywell phones`."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from saywell.text.script import Accent, Pronunciation, Word


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("text")
@click.option("--plain", is_flag=True, help="Print only the likeliest ARPAbet phones, on one line.")
@click.option("--accent", type=click.Choice(["us", "uk", "any"]), help="Which accent's readings to show.")
def phones(text: str, plain: bool, accent: Accent | None) -> None:
    """Show how TEXT will be read: every accepted pronunciation, the likeliest first."""
    from saywell import Engine

    script = Engine().parse_text(text, accent=accent)
    words = script.words
    if plain:
        required_words = (word for word in words if not word.optional)
        click.echo(" ".join(phone for word in required_words for phone in word.pronunciations[0].phones))
        return
    word_width = min(max(len(word.text) for word in words), 24)
    for word in words:
        if word.optional:
            click.echo(click.style(f"{word.text.ljust(word_width)}  optional", dim=True))
            continue
        for index, pronunciation in enumerate(word.pronunciations):
            line = _format_pronunciation(word, pronunciation, script.accent)
            label = click.style(word.text.ljust(word_width), bold=True) if index == 0 else " " * word_width
            click.echo(f"{label}  {click.style(line, dim=index > 0)}")


def _format_pronunciation(word: Word, pronunciation: Pronunciation, accent: Accent) -> str:
    from saywell.text.transcription import transcribe_word

    ipa = "".join(
        " " * (index in pronunciation.breaks) + symbol
        for index, symbol in enumerate(transcribe_word(word, pronunciation, accent))
    )
    notes = {
        f'"{pronunciation.spoken}"': pronunciation.spoken != word.text.lower() and not word.fixed,
        pronunciation.accent.upper(): pronunciation.accent != "any",
        "weak": pronunciation.weak,
        "fixed": word.fixed,
        "guessed": word.guessed,
    }
    remarks = ", ".join(note for note, applies in notes.items() if applies)
    return f"{' '.join(pronunciation.phones)}  /{ipa}/  {remarks}".rstrip()
