"""Derives Southern British pronunciations from American ones, both as space-separated ARPAbet.

Vowels are named by Wells's lexical sets. ARPAbet has no symbol for LOT, which lies between AA and AO, so both
are accepted.
"""

import re

from saywell.text.letter_alignment import align_phones_to_letters, is_lot_vowel
from saywell.text.phones import VOWELS

# Each alternative matches at the index of the letter "a".
_BATH = re.compile(
    r"""aft|augh(?!t)|aught(?<=draught)|aunt|al[fv](?![ao]|re)(?<=[ch]al.)|aff(?<=staff)|affe(?<=giraffe)
    | aph(?<=graph)(?!i[ct])|ath(?<=[bp]ath)(?!e[^d]|[oy])|ather(?<=[rl]ather)
    | ass(?<=[lr]ass)(?<!crass)(?<!\blass)(?<!rrass)(?<!harass)(?!i[cf]|o\b)|ass(?<=pass)(?!i[vo]|[ae][gn])
    | ask(?<=[bmtc]ask)|ask(?<=\bask)|ask(?<=flask)|asp(?<=[glr]asp)|ascal(?<=rascal)
    | ast(?<=[cflmpvnh]ast)(?!ic|ro|[ao]\b|if|od|ig|is)|ast(?<=[rs]ast)(?<!drast)(?!i[cn]|a)|ast(?<=contrast)
    | anc(?<=[dhlrv]anc)(?=e|ing)(?<!ranc)|anc(?<=[fpt]ranc)(?=e|i[ns])|anch(?<=[rl]anch)(?!is)
    | ant(?<=[lh]ant)(?<!atlant)(?!ern|om|a\b|ic)|ant(?<=grant)|ant(?<=advant)|an't|answ
    | and(?<=[me]mand)|and(?<=(?:sl|ex)and)|and(?<=reprimand)|ampl(?<=[sx]ampl)
    """,
    re.VERBOSE,
)
# Short vowels before r, which most Americans have merged with longer ones.
_FOREIGN = re.compile(r"orr|or(?:ange|e[is]gn|eign|est|ig|id|ist|al(?<=[mc]oral)|ity|it[iy]|ic|on|acle|ator)")
_SQUARE = re.compile(r"air|eir|ear|aer|ere|ar(?:e[dsrn]?\b|ing|y|i(?:e[sdr]|ous|an|um|a[bnt]|o\b)|ent|ea|ah)")
_FURRY = re.compile(r"(?:err|irr|urr)(?:ing|e[dr]|al|able)|(?<=f)urr[yi]")
_THOUGHT = re.compile(r"a[uwl]|ough|oa|ater")
_CLOTH = re.compile(r"because|sausage|austr|cauli|laure|cough|trough")
#: (spelling pattern, phone pattern, replacement) for affixes whose vowel differs in British English.
_AFFIX_RULES = (
    # "necessary", "category", "ceremony", "strawberry"
    (r"(?:ar|or|er|ur|err)(?:y|ies)$", r"(1 .*)\b(?:EH|AO)[20] R (IY[02](?: Z)?)$", r"\1AH0 R \2"),
    (r"mon(?:y|ies)$", r"(1 .*)OW2 N ", r"\1AH0 N "),
    (r"iles?$", r"(1 .*)\b(?:AH|IH)0 L( Z)?$", r"\1AY2 L\2"),
    (r"i[sz]ation", r"\b(?:AH|IH)0 Z EY1", "AY0 Z EY1"),
    (r"atives?$", r"(1 .*)EY2 T IH0 V", r"\1AH0 T IH0 V"),
    (r"^(?:anti|semi|multi)", r"^(AE. N T|S EH. M|M AH. L T) AY.", r"\1 IY0"),
)
_ANY_AFFIX = re.compile("|".join(spelling_pattern for spelling_pattern, _, _ in _AFFIX_RULES))
#: The vowels that `_convert_vowels` can change, in their contexts.
_CONVERTIBLE_VOWEL = re.compile(r"AE(?!0)|AO|(?:EH|IH|IY)1 R|ER[12]? [AEIOU]|U[WH]")
_NOT_BEFORE_VOWEL = r"\b(?! [AEIOU])"
_POSTVOCALIC_R = re.compile(rf" R{_NOT_BEFORE_VOWEL}")
_VOWEL_BEFORE_SCHWA = re.compile(r"(?:EH|IH|UH)\d AH0")


def derive_british_forms(word: str, american: str) -> list[str]:
    """Return the British forms of the pronunciation `american` of `word`, the standard form first."""
    base_form = _convert_vowels(word, american.split()) if _CONVERTIBLE_VOWEL.search(american) else american
    standard_form = base_form
    for spelling_pattern, phone_pattern, replacement in _AFFIX_RULES if _ANY_AFFIX.search(word) else ():
        if re.search(spelling_pattern, word):
            standard_form = re.sub(phone_pattern, replacement, standard_form)
    forms = [standard_form, base_form] if "ation" in word or "ative" in word else [standard_form]
    if _BATH.search(word):
        forms.append(_convert_vowels(word, american.split(), northern=True))
    return list(dict.fromkeys(remove_postvocalic_r(form) for form in forms))


def remove_postvocalic_r(phones: str) -> str:
    """Make `phones` non-rhotic: R remains only before a vowel, and becomes schwa after a high or front one."""
    if "R" not in phones:
        return phones
    if _POSTVOCALIC_R.search(phones):
        phones = re.sub(rf"\bI[HY](\d) R{_NOT_BEFORE_VOWEL}", r"IH\1 AH0", phones)
        phones = re.sub(rf"\bU[HW](\d) R{_NOT_BEFORE_VOWEL}", r"UH\1 AH0", phones)
        phones = re.sub(rf"\b((?:EH|AY|AW|EY|OY)\d) R{_NOT_BEFORE_VOWEL}", r"\1 AH0", phones)
        phones = re.sub(rf"\bOW(\d) R{_NOT_BEFORE_VOWEL}", r"AO\1", phones)
        phones = _POSTVOCALIC_R.sub("", phones)
    return re.sub(r"(ER\d)(?= [AEIOU])", r"\1 R", phones).replace("ER0", "AH0")


def generate_british_variants(word: str, phones: str) -> list[str]:
    """Return other careful-speech variants of the British form `phones`. May contain duplicates."""
    forms = []
    if "AA" in phones:
        phone_list = phones.split()
        rounded = (
            f"AO{phone[2]}" if phone[:2] == "AA" and is_lot_vowel(word, letter_index) else phone
            for phone, letter_index in zip(phone_list, align_phones_to_letters(word, phone_list), strict=True)
        )
        forms.append(" ".join(rounded))
    if word.endswith(("r", "re")) and phones[-1].isdigit():
        forms.append(f"{phones} R")  # Linking r.
    if _VOWEL_BEFORE_SCHWA.search(phones):
        forms.append(re.sub(r"UH(\d) AH0(?! L)", r"AO\1", phones) if "r" in word else phones)
        forms.append(re.sub(r"\b((?:EH|IH|UH)\d) AH0(?= R)", r"\1", phones))
        forms.append(re.sub(r"\b(EH\d) AH0", r"\1", phones))  # SQUARE as a long monophthong.
    if " Y U" in phones:
        forms.append(phones.replace("T Y U", "CH U").replace("D Y U", "JH U"))  # Yod coalescence.
    return forms


def _convert_vowels(word: str, phones: list[str], *, northern: bool = False) -> str:
    """Undo the American vowel mergers and yod dropping, by spelling. `northern` keeps AE in BATH words."""
    converted = []
    padded = ["", *phones, "", ""]
    letter_indexes = align_phones_to_letters(word, phones)
    for index, (phone, letter_index) in enumerate(zip(phones, letter_indexes, strict=True)):
        vowel, stress = phone[:2], phone[2:]
        previous, _, following, second_following = padded[index : index + 4]
        before_intervocalic_r = following == "R" and second_following[:2] in VOWELS
        letter = word[letter_index : letter_index + 1]
        if vowel == "AE" and stress != "0" and not northern and _BATH.match(word, letter_index):
            vowel = "AA"
        elif vowel == "AO" and following != "R":
            is_lot = letter == "o" or is_lot_vowel(word, letter_index)
            if (is_lot and not _THOUGHT.match(word, letter_index)) or _CLOTH.search(word):
                vowel = "AA"
        elif vowel == "AO" and before_intervocalic_r:
            if _FOREIGN.match(word, letter_index) or re.search("(w|qu)arr[aeiy][^n]?", word):
                vowel = "AA"
        elif vowel == "EH" and before_intervocalic_r and stress == "1":
            if _SQUARE.match(word, letter_index) and not word.startswith("ere", letter_index):
                stress += " AH0"
            elif letter == "a" and not word.startswith("arily", letter_index):
                vowel = "AE"
        elif vowel in ("IH", "IY") and before_intervocalic_r and stress == "1" and letter == "e":
            vowel, stress = "IH", "1 AH0"
        elif vowel == "ER" and stress != "0" and following[:2] in VOWELS:
            if (
                word[letter_index - 1] in "ou"
                and previous != "Y"
                and not _FURRY.match(word, letter_index - 1)
            ):
                vowel, stress = "AH", f"{stress} R"
        elif vowel in ("UW", "UH") and previous in ("T", "D", "N", "TH"):
            if letter in ("u", "e") and word[letter_index - 1] != "o" and (vowel == "UW" or following == "R"):
                vowel = f"Y {vowel}"
        elif vowel == "UW" and previous in ("S", "Z") and re.search(r"\w\w+su(?:m[ei]|e|it|ing)", word):
            vowel = "UW" if re.search("(?<!pur)suit", word) else "Y UW"
        converted.append(vowel + stress)
    return " ".join(converted)
