"""Formats an assessment for a terminal. Colour never carries information that the text lacks."""

import click

from saywell.results import Assessment, PhoneResult, SpeechMeasures, WordResult

_INSERTION_LABELS = {
    "repetition": "a repetition",
    "filler": "a hesitation",
    "word": "added speech",
    "vowel": "an added vowel",
    "consonant": "an added consonant",
}
_PROSODY_ISSUE_LABELS = {
    "pause_in_phrase": "a pause inside a phrase",
    "missing_pause": "no pause between sentences",
    "flat_pitch": "flat pitch",
    "wrong_tune": "the pitch went the wrong way",
    "whispered": "whispering",
}
_PHONE_ERROR_LABELS = {"omitted": "was missing", "distorted": "was unclear"}


def format_report(assessment: Assessment) -> str:
    if not assessment.scores:
        return f"{click.style('Not scored', fg='red', bold=True)} ({assessment.reason}): {assessment.message}"
    scores, words = assessment.scores, assessment.words
    subscores = "  ".join(f"{name} {value}" for name, value in scores if name != "overall")
    lines = [" ".join(_colour_by_result(word.text, word) for word in words), ""]
    lines += [f"{click.style(f'Overall {scores.overall}/100', bold=True)}   {subscores}", ""]
    word_width = max(len(word.text) for word in words) + 2
    ipa_width = max(len("expected"), *(len(_format_expected_ipa(word)) for word in words)) + 2
    lines.append(click.style(f"{'':{word_width}}score  {'expected':{ipa_width}}heard", dim=True))
    for word in words:
        expected_ipa, heard_ipa = _format_expected_ipa(word), _format_heard_ipa(word)
        row = f"{word.score:5}  {expected_ipa:{ipa_width}}{heard_ipa:{ipa_width}}"
        row = "" if word.optional else row + "; ".join(_list_notes(word))
        lines.append(_colour_by_result(f"{word.text:{word_width}}", word) + row.rstrip())
    events = [(insertion.start, _INSERTION_LABELS[insertion.kind]) for insertion in assessment.insertions]
    events += [(issue.start, _PROSODY_ISSUE_LABELS[issue.kind]) for issue in assessment.prosody_issues]
    footer = [f"At {start:.1f} s: {label}." for start, label in sorted(events)]
    if assessment.speech:
        footer += _format_speech_measures(assessment.speech)
    if lips := assessment.lips:
        advice = lips.get("advice")
        footer += map(str, advice if isinstance(advice, list) and advice else [lips["message"]])
    return "\n".join([*lines, "", *footer] if footer else lines)


def _format_speech_measures(speech: SpeechMeasures) -> list[str]:
    vocabulary = speech.vocabulary
    diversity = "" if vocabulary.diversity is None else f"   diversity {vocabulary.diversity:.2f}"
    return [
        f"Words a minute {speech.words_per_minute:.0f}   pauses inside phrases {speech.pauses_in_phrases}   "
        f"fillers {speech.fillers}   repetitions {speech.repetitions}",
        f"Different words {vocabulary.distinct_word_count} of {vocabulary.word_count}{diversity}",
    ]


def _colour_by_result(text: str, word: WordResult) -> str:
    if word.optional or word.uncertain:
        return click.style(text, dim=True)
    colour = "red" if word.error else "green" if word.score >= 80 else "yellow"
    return click.style(text, fg=colour, bold=bool(word.error))


def _format_expected_ipa(word: WordResult) -> str:
    return f"/{''.join(phone.ipa for phone in word.phones)}/"


def _format_heard_ipa(word: WordResult) -> str:
    ipa = "".join(map(_get_heard_symbol, word.phones))
    return f"/{ipa}/" if ipa else "-"


def _get_heard_symbol(phone: PhoneResult) -> str:
    symbols = {None: phone.ipa, "omitted": "", "distorted": "?", "substituted": phone.heard_ipa or "?"}
    return symbols[phone.error]


def _list_notes(word: WordResult) -> list[str]:
    if word.error == "omitted":
        return ["not read"]
    notes = [
        f"/{phone.ipa}/ {_PHONE_ERROR_LABELS.get(phone.error) or f'sounded like /{phone.heard_ipa}/'}"
        for phone in word.phones
        if phone.error
    ]
    if word.stress_error:
        notes.append("stress on the wrong syllable")
    if word.uncertain:
        notes.append("unsure of this word" + "".join(f', or "{other}"' for other in word.alternatives))
    elif word.guessed:
        notes.append("guessed, not judged")
    return notes
