"""Phone-to-letter alignment, for accent distinctions that survive only in spelling."""

from collections.abc import Sequence

#: The letters that can begin each phone's spelling. An unlisted phone is spelled with its own letter.
_PHONE_LETTERS = {
    "AA": "aoe", "AE": "a", "AH": "aeiouy", "AO": "ao", "AW": "oa", "AY": "iy", "EH": "ea", "ER": "r",
    "EY": "ae", "IH": "ieyau", "IY": "eiy", "OW": "o", "OY": "o", "UH": "uo", "UW": "uoe",
    "CH": "ct", "DH": "t", "F": "fpg", "HH": "h", "JH": "jgd", "K": "ckqx", "NG": "n", "S": "scx",
    "SH": "stc", "TH": "t", "W": "wu", "Y": "yi", "Z": "zsx", "ZH": "sgz",
}  # fmt: skip


def align_phones_to_letters(word: str, phones: Sequence[str]) -> list[int]:
    """Return, for each phone, the index of the first letter that spells it, or `len(word)` if none does."""
    length = len(word)
    # In every bit mask, bit k stands for the letter at index `length - 1 - k`.
    letter_masks: dict[str, int] = {}
    for bit_index, letter in enumerate(reversed(word)):
        letter_masks[letter] = letter_masks.get(letter, 0) | 1 << bit_index
    # Bit-parallel longest common subsequence (Crochemore et al., 2001). The zeros in the lowest k bits of
    # `row` count the phones so far, from the last one, that match the last k letters in order.
    row, steps = -1, []
    for phone in reversed(phones):
        match_mask = 0
        for letter in _PHONE_LETTERS.get(phone[:2]) or phone.lower():
            match_mask |= letter_masks.get(letter, 0)
        next_row, row = row, (row + (row & match_mask)) | (row & ~match_mask)
        steps.append((match_mask, row, next_row))
    letter_indexes, remaining_count = [], length
    for match_mask, row, next_row in reversed(steps):
        letter_index = length
        while remaining_count:
            bit = 1 << remaining_count - 1
            if match_mask & bit:
                letter_index = length - remaining_count
                remaining_count -= 1
                break
            if (~row & bit - 1).bit_count() <= (~next_row & 2 * bit - 1).bit_count():
                break  # Skipping the phone loses no more matches than skipping the letter.
            remaining_count -= 1
        letter_indexes.append(letter_index)
    return letter_indexes


def is_lot_vowel(word: str, letter_index: int) -> bool:
    """Return whether an AA spelled at `letter_index` is the short British LOT vowel, not the long PALM vowel."""
    prefix, suffix = word[:letter_index], word[letter_index:]
    if suffix.startswith("o"):
        return not suffix.startswith("oi")
    follows_w = prefix.endswith(("w", "wh", "qu")) and suffix.startswith("a")
    return follows_w or (suffix.startswith(("au", "acht")) and not suffix.startswith(("augh", "aunt")))
