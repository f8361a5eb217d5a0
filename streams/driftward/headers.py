"""What a column's name tells, however it is spelled."""

import re
import unicodedata
from functools import lru_cache

_WORD_BREAK = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]|ID)")
_IDENTIFIER = re.compile(
    r"(.+_)?(id|uuid|guid|serial|mrn)|index|row|unnamed(_\d+)?"
    r"|(row|record|serial|patient|subject|participant|device)_(no|number)"
    r"|patient|subject|participant|person|user|wearer|device|clinic"
)
_TIME = re.compile(
    r"((start|end|event|label|local|utc)_)?time(_(utc|local))?|ts|(created|updated|recorded)_at"
    r"|(.+_)?(date|datetime|timestamp)(_.+)?"
)
_LABEL = re.compile(r"(.+_)?label|ground_truth|y_true")

IDENTIFIER, TIME, LABEL = "an identifier", "a time", "a label"


def words(name: str) -> str:
    """`Heart Rate`, `heartRate` and `HEART-RATE` are all `heart_rate`."""
    spaced = _WORD_BREAK.sub(" ", unicodedata.normalize("NFC", name))
    return "_".join(re.findall(r"[^\W_]+", spaced.lower())) or name


def key(name: str) -> str:
    """Equal for two spellings of one name."""
    return words(name).replace("_", "")


@lru_cache(maxsize=4096)
def why_no_feature(name: str) -> str | None:
    """Identifiers, times and labels always differ, or are not inputs."""
    patterns = {IDENTIFIER: _IDENTIFIER, TIME: _TIME, LABEL: _LABEL}
    return next((why for why, pattern in patterns.items() if pattern.fullmatch(words(name))), None)


def is_time(name: str) -> bool:
    return _TIME.fullmatch(words(name)) is not None
