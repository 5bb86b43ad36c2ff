"""The translators' commands: `python -m saywell.i18n update|check`. See docs/translating.md."""

import click

from saywell.i18n.extraction import extract_template
from saywell.i18n.languages import list_languages
from saywell.i18n.po_files import find_problems, update_po_file
from saywell.i18n.translations import read_po_file


@click.group()
def main() -> None:
    """Maintain the translations."""


@main.command("update")
@click.argument("languages", nargs=-1)
def update_translations(languages: tuple[str, ...]) -> None:
    """Synchronize the PO files of LANGUAGES (default: all) with the English source, creating missing files."""
    for language in languages or list_languages()[1:]:
        update_po_file(language)


@main.command("check")
def check_translations() -> None:
    """List the missing and malformed translations. The exit status is 1 if there are any."""
    template = extract_template()
    problems = [
        problem
        for language in list_languages()[1:]
        for problem in find_problems(read_po_file(language), template)
    ]
    for problem in problems:
        click.echo(problem)
    raise SystemExit(bool(problems))


if __name__ == "__main__":
    main()
