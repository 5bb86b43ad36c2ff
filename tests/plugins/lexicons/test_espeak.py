from concurrent.futures import ThreadPoolExecutor

from saywell_plugins.lexicons.espeak import phonemize_word


def test_concurrent_phonemization_matches_sequential():
    phonemize_uncached = phonemize_word.__wrapped__
    cases = [(f"blorter{letter}", voice) for letter in "bdfgklmnps" for voice in ("en", "en-us")]
    with ThreadPoolExecutor(4) as pool:
        transcriptions = list(pool.map(lambda case: phonemize_uncached(*case), cases))
    assert transcriptions == [phonemize_uncached(*case) for case in cases]
