"""Readings of numbers, abbreviations and initialisms."""

import pytest

from saywell.text import abbreviations

# Each row is `text = most likely reading; other accepted readings`.
READINGS = """
8:00 = eight o'clock; eight
[8:00] p.m. = eight
8:15 = eight fifteen; quarter past eight; a quarter after eight
14:05 = fourteen oh five; two oh five; five past two
9am-5pm = nine a m to five p m
2nd = second
101st = one hundred first; one hundred and first
$3.50 = three dollars and fifty cents; three fifty; three dollars fifty
£2.99 = two pounds ninety nine; two ninety nine
$1 = one dollar; a dollar
€0.05 = five cents
[$5] million = five
$5 [million] = million dollars
$2.5bn = two point five billion dollars
$ 5 = five dollars
twenty-one = twenty one
40% = forty percent
1,200 = one thousand two hundred; twelve hundred; a thousand two hundred
105 = one hundred five; a hundred and five; one oh five
1998 = nineteen ninety eight; one thousand nine hundred and ninety eight
2005 = two thousand five; two thousand and five; twenty oh five
1990s = nineteen nineties
3.14 = three point one four
0.5 = zero point five; point five; nought point five
-5°C = minus five degrees celsius; minus five degrees
3/4 = three quarters; three fourths
1 [1/2] = and a half
2½ = two and a half
24/7 = twenty four seven
10-20% = ten to twenty percent
May [5] = fifth; the fifth; five
[5] May = the fifth of; fifth
3/4/2021 = march fourth twenty twenty one; the third of april twenty twenty one
2021-03-04 = march fourth twenty twenty one
[Jan.] 3 = january
5 [km] = kilometers
1kg = one kilogram; one kilo
555-0123 = five five five zero one two three; five five five oh one two three
Henry [VIII] = the eighth
World War [II] = two
Then [I] = i
[Dr.] Lee = doctor
Elm [Dr.] = drive
[St.] Mary St. = saint
St. Mary [St.] = street
[No.] 5 = number
e.g. = for example; e g
U.S. = u s
the [US] = u s
Our [IT] team = i t; it
XQJ = x q j
R&D = r and d
MP3 = m p three
5-year-old = five year old
jo@mail.com = jo at mail dot com
$15[/]hour = per; a; an
£2/[kg] = kilogram
Monday[–]Friday = to; through
[Sat] - Sun = saturday
[Jan.]–Mar. = january
9 a.m.[–]5 p.m. = to
pages 10 [-] 20 = to
9 [-] 4 equals 5 = minus; take away
9[-]4=5 = minus
12 [/] 4 = divided by
7 [>] 3 = is greater than
2[<]5 = is less than
3 [≠] 4 = is not equal to
x[²] = squared
20 000–30 000 = twenty thousand to thirty thousand
100 km[/]hour = per
5 [km/h] = kilometers per hour
10 000th = ten thousandth
10 000 = ten thousand
$25 000 = twenty five thousand dollars
call [555 123 456] = five five five one two three four five six
Scene [ii] = two
the book [i] read = i
sth = something
[sb's] turn = somebody's; someone's
[w/] milk = with
XKCD's = x k c d's
PhD's = p h d's
"""


@pytest.mark.parametrize("row", READINGS.strip().splitlines())
def test_expected_readings_are_accepted_and_ranked(parse_word, row):
    text, _, readings = row.partition(" = ")
    expected_readings = readings.split("; ")
    word = parse_word(text)
    actual_readings = [pronunciation.spoken for pronunciation in word.pronunciations]
    assert actual_readings[0] == expected_readings[0]
    assert set(expected_readings) <= set(actual_readings)
    assert not word.guessed


def test_breaks_index_spoken_word_starts(parse_word):
    pronunciations = parse_word("$3.50").pronunciations
    pronunciation = next(candidate for candidate in pronunciations if candidate.spoken == "three fifty")
    assert (pronunciation.phones[:3], pronunciation.breaks) == (("TH", "R", "IY1"), (3,))


def test_abbreviation_expansions_are_in_vocabulary(engine):
    tables = [
        table for name, table in vars(abbreviations).items() if name.isupper() and isinstance(table, dict)
    ]
    expansions = {reading.replace("*", "") for table in tables for row in table.values() for reading in row}
    assert [word.text for word in engine.parse_text(", ".join(expansions)).words if word.guessed] == []


@pytest.mark.parametrize(
    ("text", "phones"), [("[IT] IS", "IH T"), ("TELL [US]", "AH S"), ("IT IS [A] CAT", "AH")]
)
def test_words_in_uppercase_text_are_not_spelled_out(list_pronunciations, text, phones):
    assert list_pronunciations(text)[0] == phones
    assert list_pronunciations(text) == list_pronunciations(text.lower())
