"""The phone inventory: CMUdict's 39 ARPAbet phones."""

IPA = {
    "AA": "ɑ", "AE": "æ", "AH": "ʌ", "AO": "ɔ", "AW": "aʊ", "AY": "aɪ", "EH": "ɛ", "ER": "ɝ",
    "EY": "eɪ", "IH": "ɪ", "IY": "iː", "OW": "oʊ", "OY": "ɔɪ", "UH": "ʊ", "UW": "uː",
    "B": "b", "CH": "tʃ", "D": "d", "DH": "ð", "F": "f", "G": "ɡ", "HH": "h", "JH": "dʒ",
    "K": "k", "L": "l", "M": "m", "N": "n", "NG": "ŋ", "P": "p", "R": "ɹ", "S": "s", "SH": "ʃ",
    "T": "t", "TH": "θ", "V": "v", "W": "w", "Y": "j", "Z": "z", "ZH": "ʒ",
}  # fmt: skip
_UNSTRESSED_IPA = {"AH0": "ə", "ER0": "ɚ", "IY0": "i"}

PHONES = tuple(IPA)
VOWELS = frozenset(PHONES[:15])
#: Each phone's column index in a posterior matrix.
INDEX = {phone: index for index, phone in enumerate(PHONES)}
#: The last column of a posterior matrix: silence and all other non-speech.
SILENCE = len(PHONES)
VOICELESS = frozenset({"P", "T", "K", "F", "TH", "S", "SH", "CH"})

#: Common learner substitutions for each phone, most frequent first.
CONFUSIONS = {
    "AA": ("AH", "AE", "OW"), "AE": ("EH", "AH", "AA"), "AH": ("AA", "AE", "UH"), "AO": ("OW", "AH"),
    "AW": ("AA", "OW", "AO"), "AY": ("EY", "AE", "AA"), "EH": ("AE", "IH", "EY"), "ER": ("AO", "AA", "AH"),
    "EY": ("EH", "IY", "AY"), "IH": ("IY", "EH"), "IY": ("IH", "EY"), "OW": ("AO", "AA", "UW"),
    "OY": ("AO", "AY"), "UH": ("UW", "AH"), "UW": ("UH", "OW"),
    "B": ("P", "V"), "CH": ("SH", "JH", "T"), "D": ("T", "DH"), "DH": ("D", "Z"), "F": ("P", "V", "HH", "TH"),
    "G": ("K",), "HH": ("F", "K"), "JH": ("CH", "Y", "ZH", "Z"), "K": ("G",), "L": ("R", "N", "W"),
    "M": ("N",), "N": ("L", "NG", "M"), "NG": ("N",), "P": ("B", "F"), "R": ("L", "W"), "S": ("TH", "SH", "Z"),
    "SH": ("S", "CH"), "T": ("D", "TH", "CH"), "TH": ("S", "T", "F"), "V": ("W", "B", "F"), "W": ("V", "R"),
    "Y": ("JH",), "Z": ("S", "DH", "JH"), "ZH": ("SH", "JH", "Z"),
}  # fmt: skip


def strip_stress(phone: str) -> str:
    """Remove the stress digit: `IH1` -> `IH`."""
    return phone.rstrip("012")


def get_stress(phone: str) -> int | None:
    """Return the stress digit (`IH1` -> 1), or None for a consonant or an unmarked vowel."""
    return int(phone[-1]) if phone[-1].isdigit() else None


def to_ipa(phone: str) -> str:
    """Convert one ARPAbet phone, with or without a stress digit, to IPA."""
    return _UNSTRESSED_IPA.get(phone) or IPA[strip_stress(phone)]
