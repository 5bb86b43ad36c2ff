"""Formats advice about phones, with example words in which the letters are marked."""

from saywell.curriculum.common_words import load_common_words
from saywell.curriculum.lessons import load_curriculum
from saywell.feedback.spelling import MarkedWord, mark_letters, mark_phone
from saywell.i18n.messages import Message, format_message
from saywell.results import Assessment, WordResult


def format_advice(key: str, /, *, variant: int = 0, **values: object) -> Message:
    """Format the entry `advice.{key}`."""
    return format_message(f"advice.{key}", variant=variant, **values)


def mark_example(phone: str) -> MarkedWord:
    return MarkedWord(*load_curriculum().sounds[phone].marked_example.split("*"))


def describe_phone(
    name: str,
    assessment: Assessment,
    word_index: int,
    phone_index: int,
    *,
    variant: int = 0,
    **values: object,
) -> Message:
    """Format the entry `name` of `advice.spelled` or, if the phone's letters are unknown, of `advice.unspelled`."""
    phone = assessment.words[word_index].phones[phone_index]
    marked_word = mark_phone(assessment, word_index, phone_index)
    return format_advice(
        f"{'spelled' if marked_word.letters else 'unspelled'}.{name}",
        variant=variant,
        word=marked_word.message,
        letters=marked_word.letters,
        ipa=phone.ipa,
        example=mark_example(phone.phone).message,
        **values,
    )


def describe_phone_error(assessment: Assessment, word_index: int, phone_index: int) -> Message:
    word = assessment.words[word_index]
    phone, confusable_word = word.phones[phone_index], find_confusable_word(word)
    if phone.error == "omitted":
        name = "omitted_word" if confusable_word else "omitted"
        return describe_phone(name, assessment, word_index, phone_index, other=confusable_word)
    if not phone.heard:
        return describe_phone("distorted", assessment, word_index, phone_index)
    other = (
        mark_letters((confusable_word,), _list_heard_phones(word), phone_index) if confusable_word else None
    )
    if not (other and other.letters):
        other = mark_example(phone.heard)
    return describe_phone(
        "substituted",
        assessment,
        word_index,
        phone_index,
        other=other.message,
        other_letters=other.letters,
        other_ipa=phone.heard_ipa or load_curriculum().sounds[phone.heard].ipa,
    )


def find_confusable_word(word: WordResult) -> str | None:
    """Return the other common word that the recognized phones spell, if exactly one phone is flagged.

    With more flags, a match is usually a coincidence.
    """
    flagged_phones = [phone for phone in word.phones if phone.error]
    if len(flagged_phones) != 1 or not (flagged_phones[0].heard or flagged_phones[0].error == "omitted"):
        return None
    match = load_common_words().get(" ".join(_list_heard_phones(word)))
    return match if match != word.text.lower() else None


def _list_heard_phones(word: WordResult) -> tuple[str, ...]:
    return tuple(phone.heard or phone.phone for phone in word.phones if phone.error != "omitted")
