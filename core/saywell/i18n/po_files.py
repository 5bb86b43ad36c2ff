"""Updates and validates the PO files against the extracted template."""

from collections.abc import Iterator

from babel.messages import Catalog, Message
from babel.messages.pofile import write_po

from saywell.i18n.extraction import extract_template
from saywell.i18n.languages import LOCALES_DIRECTORY
from saywell.i18n.messages import list_placeholders
from saywell.i18n.translations import read_po_file


def update_po_file(language: str) -> None:
    """Create the PO file of `language`, or add new messages to it and remove obsolete ones."""
    if (LOCALES_DIRECTORY / f"{language}.po").exists():
        catalog = read_po_file(language)
    else:
        catalog = Catalog(locale=language, project="Saywell", header_comment="", fuzzy=False)
    catalog.update(extract_template(), no_fuzzy_matching=True, update_creation_date=False)
    write_po_file(language, catalog)


def write_po_file(language: str, catalog: Catalog) -> None:
    with (LOCALES_DIRECTORY / f"{language}.po").open("wb") as file:
        write_po(file, catalog, width=0, ignore_obsolete=True)


def find_problems(catalog: Catalog, template: Catalog) -> Iterator[str]:
    """Describe each message of `template` whose translation in `catalog` is missing, fuzzy or malformed."""
    for source in template:
        if source.id and (problem := _validate_message(catalog.get(source.id, source.context), source)):
            yield f"{catalog.locale}: {source.context}: {problem}: {source.id!r}"


def _validate_message(message: Message | None, source: Message) -> str | None:
    if message is None or message.id != source.id:
        return "missing"
    forms = [message.string] if isinstance(message.string, str) else list(message.string or [""])
    if not all(forms):
        return "missing"
    if message.fuzzy:
        return "marked fuzzy"
    expected_names = set(list_placeholders(source.id if isinstance(source.id, str) else source.id[1]))
    # A plural form for one number, such as the Arabic dual, can omit the count.
    optional_names = set() if isinstance(source.id, str) else set(list_placeholders(source.id[1])[:1])
    for index, form in enumerate(forms):
        try:
            names = {name for part in form.split("*") for name in list_placeholders(part)}
        except ValueError as error:
            return str(error)
        omitted_names = optional_names if index < len(forms) - 1 else set()
        if names | omitted_names != expected_names:
            return f"has the placeholders {sorted(names)}, expected {sorted(expected_names)}"
        if form.count("*") % 2:
            return "has an unpaired asterisk"
    return None
