"""Native-speaker pronunciation variants, as space-separated ARPAbet.

An accepted variant can never be flagged, so no rule here may produce a typical learner error.
"""

import re

from saywell.text.heteronym_table import HETERONYMS
from saywell.text.letter_alignment import align_phones_to_letters
from saywell.text.phones import CONFUSIONS, VOWELS

#: (phone pattern, replacement) for elisions in connected speech.
_ELISION_RULES = (
    # t or d between consonants: "exactly", "friends", "softly".
    (
        re.compile(r"\b(S|F|K|P) T (?=[BFKLMNP]\b)|\b(F|K|P) T (?=S\b)|\b(N) D (?=(?:[BFKLMNPSZ]|SH)\b)"),
        r"\1\2\3 ",
    ),
    (re.compile(r"\bN (?:T (?=S$))"), "N "),
    # A weak syllable after the stress: "camera", "family", "basically".
    (re.compile(r"(1 (?:[^AEIOU ]+ )*(?:[BDFGKMPSTV]|TH|CH|N) )(?:ER0|AH0 R) (?=[AEIOU].0)"), r"\1R "),
    (re.compile(r"(1 (?:[^AEIOU ]+ )?(?:[FMPSVZ]|SH|ZH) )(?:AH|IH)0 (?=[LN] (?:IY|IH|AH|ER)0)"), r"\1"),
    (re.compile(r"\b(K|F|N|R) AH0 (?=L IY0$)"), r"\1 "),
    (re.compile(r"(AH0 R IY0)(?<=[TDSN] AH0 R IY0)$"), "R IY0"),
)
# The final t of "didn't" is at most a glottal stop.
_NEGATION_ELISION_RULE = (re.compile(r"(?<=[DZV] AH0 N) T$"), "")
# American English drops the t of "twenty".
_POST_NASAL_T = re.compile(r"(1 N) T (?=(?:IY|ER|IH|AH)0(?! N\b))")
_THOUGHT_SPELLING = re.compile(r"a[uw]|al[lk]|ought")
#: Spellings of a schwa that may also be IH0.
_IH_SPELLING = re.compile(r"[iy]|e(?![ln])|a[gtc]e")
_CLOTH_SPELLING = re.compile("o(?:ff|ft|s[st]|th|n?g)")


def clean_cmudict_entries(word: str, entries: list[str]) -> list[str]:
    """Normalize the non-empty `entries` of `word`, and drop those that are learner errors.

    CMUdict was built for speech recognition, so it also lists non-standard pronunciations.
    """
    if word.endswith(("y", "ies")):
        entries = [re.sub(r"IY2( Z)?$", r"IY0\1", entry) if "1" in entry else entry for entry in entries]
    if _THOUGHT_SPELLING.search(word) and "AA" in entries[0]:
        entries = [_restore_thought_vowel(word, entries[0]), *entries]
    if word in HETERONYMS:  # The other reading can differ from the first by one confusable vowel.
        return entries
    return [entries[0], *(entry for entry in entries[1:] if not _is_learner_error(entries[0], entry))]


def generate_american_variants(word: str, phones: str) -> list[str]:
    """Apply the cot-caught, marry-merry and poor-pour mergers, and both transcriptions of the NEAR vowel."""
    forms = [re.sub(r"AO(\d)(?! R)", r"AA\1", phones)] if "AO" in phones else []
    if word.count("o") == 1 and _CLOTH_SPELLING.search(word):
        forms.append(re.sub(r"AA(\d)(?= (?:F|S|TH|NG|G)\b)", r"AO\1", phones))
    if " R" in phones:
        forms.append(re.sub(r"AE(\d) R", r"EH\1 R", phones))
        forms.append(
            re.sub(r"U[HW]([12]) R", r"AO\1 R" if "our" in word or "oor" in word else r"ER\1", phones)
        )
        forms.append(re.sub(r"([IU])[YW]([12]) R", r"\1H\2 R", phones))
        if re.search("e[ae]r|ier|ere", word):
            forms.append(re.sub(r"IH([12]) R", r"IY\1 R", phones))
        if re.search("or[raeio]", word):
            forms.append(re.sub(r"AA(\d) R(?= [AEIOU])", r"AO\1 R", phones))
        forms.append(re.sub(r"(A[YW]\d) R\b(?! [AEIOU])", r"\1 ER0", phones))
    return forms


def generate_weak_vowel_variants(word: str, phones: str) -> list[str]:
    """Apply the weak vowel merger: one form with every eligible unstressed vowel as IH0, and one with AH0."""
    if "1" not in phones or not ("IH0 " in phones or ("AH0 " in phones and _IH_SPELLING.search(word))):
        return []
    phone_list = phones.split()
    with_ih, with_ah = phone_list.copy(), phone_list.copy()
    for index, letter_index in enumerate(align_phones_to_letters(word, phone_list)[:-1]):
        if phone_list[index] not in ("IH0", "AH0"):
            continue
        following = phone_list[index + 1]
        follows_vowel = index > 0 and phone_list[index - 1][:2] in VOWELS
        if following[:2] in VOWELS or following in ("NG", "R") or follows_vowel:
            continue
        if phone_list[index] == "IH0" and word[letter_index:] not in ("ish", "ic", "ics"):
            with_ah[index] = "AH0"
        elif phone_list[index] == "AH0" and _IH_SPELLING.match(word, letter_index):
            with_ih[index] = "IH0"
    return [" ".join(with_ih), " ".join(with_ah)]


def generate_casual_variants(word: str, phones: str, *, british: bool) -> list[str]:
    """Return the connected-speech forms that differ from `phones`."""
    rules = (*_ELISION_RULES, _NEGATION_ELISION_RULE) if word.endswith("n't") else _ELISION_RULES
    forms = [pattern.sub(replacement, phones) for pattern, replacement in rules]
    if not british:
        forms.append(_POST_NASAL_T.sub(r"\1 ", phones))
    elif "1" in phones and "IY0" in phones:
        forms.append(re.sub(r"IY0( [ZD])?$", r"IH0\1", phones))  # The older and northern lax HAPPY vowel.
    return [form for form in forms if form != phones]


def _restore_thought_vowel(word: str, entry: str) -> str:
    """Replace AA by AO in THOUGHT words: CMUdict lists the merged vowel of "caught" first, or alone."""
    if re.search(r"(?:w|qu)all[eo]|awa|aus[at]", word):
        return entry
    phones = entry.split()
    for index, letter_index in enumerate(align_phones_to_letters(word, phones)):
        precedes_r = phones[index + 1 : index + 2] == ["R"]
        if phones[index][:2] == "AA" and _THOUGHT_SPELLING.match(word, letter_index) and not precedes_r:
            phones[index] = f"AO{phones[index][2]}"
    return " ".join(phones)


def _is_learner_error(standard: str, variant: str) -> bool:
    """Return whether `variant` is `standard` with a deleted ending, -in for -ing, or a confused stressed vowel."""
    if (
        standard in (f"{variant} T", f"{variant} D", f"{variant} T S", f"{variant}G")
        or variant == f"{standard} G"
    ):
        return True
    standard_phones, variant_phones = standard.split(), variant.split()
    if len(standard_phones) != len(variant_phones):
        return False
    pairs = zip(standard_phones, variant_phones, strict=True)
    differing_indexes = [index for index, (a, b) in enumerate(pairs) if a[:2] != b[:2]]
    if len(differing_indexes) != 1:
        return False
    [index] = differing_indexes
    if standard_phones[index][2:] != "1" or standard_phones[index + 1 : index + 2] == ["R"]:
        return False
    expected, actual = standard_phones[index][:2], variant_phones[index][:2]
    # Native speakers do vary between AA and AE in loanwords such as "pasta".
    return actual in CONFUSIONS[expected] and {expected, actual} != {"AA", "AE"}
