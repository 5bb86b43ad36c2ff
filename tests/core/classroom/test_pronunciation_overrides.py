from saywell.classroom.pronunciation_overrides import apply_decisions, list_word_choices
from saywell.text.phones import strip_stress


def get_pronunciations(engine, text, word_index, accent="any"):
    """Return the accepted pronunciations of one word, as ARPAbet strings without stress."""
    word = engine.parse_text(text, accent=accent).words[word_index]
    return {" ".join(map(strip_stress, pronunciation.phones)) for pronunciation in word.pronunciations}


def test_selected_reading_keeps_accent_variants_and_follows_accent_change(engine):
    text, record_index, year_index = "The record is in 1994", 1, 4
    american_year, british_year = "N AY N T IY N N AY N T IY F AO R", "N AY N T IY N N AY N T IY F AO"
    assert american_year in get_pronunciations(engine, text, year_index, "us")
    british_variants = get_pronunciations(engine, text, year_index, "uk")
    assert british_year in british_variants

    readings = list_word_choices(engine, text, accent="any")[record_index].readings
    noun_index = next(index for index, reading in enumerate(readings) if reading[0].phones[1] == "EH1")
    decisions = {record_index: noun_index, year_index: 0}
    edited_text = apply_decisions(engine, text, decisions, accent="any", previous_accent="any")
    year_variants = get_pronunciations(engine, edited_text, year_index)
    assert {american_year, british_year} <= year_variants
    assert not [variant for variant in year_variants if "TH AW" in variant]
    record_variants = get_pronunciations(engine, edited_text, record_index)
    assert len(record_variants) > 1 and all(variant.startswith("R EH") for variant in record_variants)

    british_text = apply_decisions(engine, edited_text, {}, accent="uk", previous_accent="any")
    assert get_pronunciations(engine, british_text, year_index) <= british_variants
    removals = dict.fromkeys(decisions)
    assert apply_decisions(engine, edited_text, removals, accent="any", previous_accent="any") == text
