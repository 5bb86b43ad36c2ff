from tests.support.text import list_pronunciations, parse_word

__all__ = ["list_pronunciations", "parse_word"]
