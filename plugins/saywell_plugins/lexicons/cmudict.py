"""CMUdict, extended with British pronunciations, weak forms and other native-speaker variants."""

import functools
import re
from collections.abc import Sequence
from typing import override

from saywell.components import Lexicon
from saywell.text.inflections import append_suffix, generate_stem_candidates
from saywell.text.pronunciations import interleave_lists
from saywell.text.script import Accent, Pronunciation
from saywell_plugins.g2p.british import derive_british_forms, generate_british_variants, remove_postvocalic_r
from saywell_plugins.g2p.cmudict_file import find_entries
from saywell_plugins.g2p.variants import (
    clean_cmudict_entries,
    generate_american_variants,
    generate_casual_variants,
    generate_weak_vowel_variants,
)
from saywell_plugins.g2p.word_lists import load_word_list

# Letter sequences that English orthography does not allow. CMUdict's entry for such a foreign name is an
# unreliable anglicization, so the word is treated as out of vocabulary.
_FOREIGN_SPELLING = re.compile(
    r"""^(?:n[gkdjhz]|m[bk]|z[bdhsv]|sz|cz|k[hjv]|d[hjvz]|b[hj]|h[jrsw]|t[ks]|v[lr]|s[jv])[rlw]?[aeiouy][a-z]
    | ^(?:ng|x[iu]|q[aei])(?:$|[a-z]) | ^(?:[hk]y[aeiou]|[gmpr]y[eou][ou]) | [aeiouyr](?:cz|sz|zh)""",
    re.VERBOSE,
)
_NATURALISED_WORD = re.compile(
    r"czar|czech|eczema|tsar|tsunami|tsetse|khaki|khan|hyena|hyacinth|hyatt|vroom|svelte|ngo|dhow"
)


class CmudictLexicon(Lexicon):
    @override
    def pronounce(self, word: str) -> Sequence[Pronunciation]:
        return _pronounce_word(word)


@functools.lru_cache(maxsize=4096)
def _pronounce_word(word: str) -> tuple[Pronunciation, ...]:
    if _FOREIGN_SPELLING.search(word) and not _NATURALISED_WORD.match(word):
        return ()
    american_forms = load_word_list("american").get(word)
    if not american_forms and (entries := find_entries(word)):
        american_forms = clean_cmudict_entries(word, entries)
    if not american_forms:
        return ()
    british_forms = load_word_list("british").get(word) or _inflect_british_exception(word)
    if not british_forms:
        # British English has no cot-caught merger.
        merged_form = american_forms[0].replace("AO", "AA")
        unmerged_forms = [american_forms[0], *(form for form in american_forms[1:] if form != merged_form)]
        derived_forms = interleave_lists(derive_british_forms(word, form) for form in unmerged_forms)
        british_forms = list(dict.fromkeys(derived_forms))
    weak_forms = load_word_list("weak").get(word, [])
    non_rhotic_weak_forms = [remove_postvocalic_r(form) for form in weak_forms]
    linking_r_forms = [form.replace("ER0", "AH0 R") for form in weak_forms if form.endswith("ER0")]
    return (
        *_build_pronunciations(word, "us", american_forms, weak_forms),
        *_build_pronunciations(word, "uk", british_forms, non_rhotic_weak_forms + linking_r_forms),
    )


def _inflect_british_exception(word: str) -> list[str]:
    """Return the forms of `word` if it is a regular inflection of a word in the British exception list."""
    exceptions = load_word_list("british")
    for stem, suffix in generate_stem_candidates(word):
        if suffix in ("s", "'s", "ed", "ing", "ly") and stem in exceptions:
            return [
                " ".join(append_suffix(stem, form.split(), suffix, british=True)) for form in exceptions[stem]
            ]
    return []


def _build_pronunciations(
    word: str, accent: Accent, standard_forms: list[str], weak_forms: list[str]
) -> list[Pronunciation]:
    """Expand `standard_forms` with the variants of `accent`. Careful forms precede weak and casual ones."""
    generate_variants = generate_british_variants if accent == "uk" else generate_american_variants
    accent_variants = [variant for form in standard_forms for variant in generate_variants(word, form)]
    careful_forms = list(dict.fromkeys(standard_forms + accent_variants))
    careful_forms += [
        variant for form in careful_forms[:2] for variant in generate_weak_vowel_variants(word, form)
    ]
    casual_forms = weak_forms + [
        variant
        for form in standard_forms[:2]
        for variant in generate_casual_variants(word, form, british=accent == "uk")
    ]
    # CMUdict does not mark its casual forms, so a form in both lists is weak unless it is the primary one.
    is_weak = {
        form: form in casual_forms and form != standard_forms[0] for form in careful_forms + casual_forms
    }
    return [
        Pronunciation(tuple(form.split()), word, accent=accent, weak=is_weak[form])
        for form in sorted(is_weak, key=is_weak.__getitem__)
    ]
