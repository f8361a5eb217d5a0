"""Finding the numbers in a text that its evidence does not hold."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
_VAGUE = (
    r"(?:hundred|thousand|million|billion|dozen|quarter|third|fifth|tenth)s?"
    r"|half|halved|twice|(?:doubl|tripl|trebl|quadrupl)(?:e[sd]?|ing)|\w+fold"
)
_WORD = f"(?:{'|'.join(_WORDS)}|{_VAGUE})"
_NUMERAL = re.compile(
    rf"(?:(?<![\w.])(?P<digits>\d[\d,]*(?:\.\d+)?|\.\d+)(?!\d*[,.]?\d|[km]\b|e[-+]?\d)"
    rf"|\b(?P<words>{_WORD}(?:[ -]{_WORD})*)\b"
    r"|[\w.,]*\d\w*)"  # any other digits, as in `spo2` or `30k`
    r"(?P<percent> ?(?:%|per ?cent))?"
)
_LOOSEST_ROUNDING = Decimal("0.05")


class _Numeral(NamedTuple):
    text: str
    value: Decimal | None  # None for one that can only be matched by its spelling


def unsupported_numbers(text: str, evidence: str) -> list[str]:
    """A number may be rounded, spelled out or given as a percentage. Its sign is not checked.

    >>> unsupported_numbers("Up 8 bpm for three days, in 87% of cases", "8.2 bpm, share 0.87")
    ['three']
    """
    known = _numerals(evidence)
    return [said.text for said in _numerals(text) if not any(_fits(said, each) for each in known)]


def _fits(said: _Numeral, known: _Numeral) -> bool:
    if said.value is None or known.value is None:
        return said.text == known.text
    last_place = Decimal(1).scaleb(int(said.value.as_tuple().exponent))
    return abs(said.value - known.value) <= min(last_place / 2, known.value * _LOOSEST_ROUNDING)


def _numerals(text: str) -> list[_Numeral]:
    found = []
    for match in _NUMERAL.finditer(unicodedata.normalize("NFKC", text).casefold()):
        value = None
        if match["digits"]:
            value = Decimal(match["digits"].replace(",", ""))
        elif match["words"] in _WORDS:
            value = Decimal(_WORDS[match["words"]])
        if value is not None and match["percent"]:
            value = value.scaleb(-2)
        found.append(_Numeral(match[0], value))
    return found
