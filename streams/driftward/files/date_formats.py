"""The strptime format that one spelled date suggests. Day and month may be left open."""

import re

FIRST, SECOND = "{first}", "{second}"
"""Stand for the two numbers of a date such as 03/04/2026, until the whole column has been seen."""

_STAMP = re.compile(
    r"(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
    r"(?P<date>.+?)"
    r"(?:(?P<joint>T|_|,? +|, at | at )"
    r"(?P<clock>\d{1,2}(?:[:.]\d\d){1,2}(?:[.,]\d{1,9})?|\d{6}|\d{1,2}(?= ?[ap]m))"
    r"(?P<half> ?[ap]m)?"
    r"(?P<zone> ?(?:Z|UTC|GMT)?(?:[-+]\d\d(?::?\d\d)?)?))?",
    re.IGNORECASE,
)
_DATES = {
    r"\d{4}(\W)\d\d?(\W)\d\d?": ("%Y", "%m", "%d"),
    r"\d{4}(年)\d\d?(月)\d\d?(日)": ("%Y", "%m", "%d"),
    r"(?:19|20)\d\d()[01]\d()[0-3]\d": ("%Y", "%m", "%d"),
    r"\d\d?(\W ?)\d\d?(\W ?)\d{4}": (FIRST, SECOND, "%Y"),
    r"\d\d?(\W)\d\d?(\W)\d\d": (FIRST, SECOND, "%y"),
    r"\d\d?(\W*)[a-z]{3,9}(\W*)\d{4}": ("%d", "%B", "%Y"),
    r"\d\d?(\W*)[a-z]{3,9}(\W*)\d\d": ("%d", "%B", "%y"),
    r"[a-z]{3,9}(\W+)\d\d?(\W+)\d{4}": ("%B", "%d", "%Y"),
    r"\d{4}(\W)[a-z]{3,9}(\W)\d\d?": ("%Y", "%B", "%d"),
}
_COMPACT = {12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def suggested_format(text: str) -> str | None:
    if re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d\d+", text):
        return _COMPACT.get(len(text))
    stamp = _STAMP.fullmatch(text)
    if stamp is None or (date := _date_format(stamp["date"])) is None:
        return None
    weekday = re.sub(r"[A-Za-z]+", lambda name: _named("%A", name[0]), stamp["weekday"] or "")
    if not stamp["clock"]:
        return weekday + date
    half = re.sub(r"\w+", "%p", stamp["half"] or "")
    zone = re.sub(r"[-+].+", "%z", stamp["zone"])
    return weekday + date + stamp["joint"] + _clock_format(stamp["clock"], bool(half)) + half + zone


def has_zone(time_format: str) -> bool:
    return time_format.upper().endswith(("Z", "UTC", "GMT"))


def _date_format(date: str) -> str | None:
    month = re.search("[A-Za-z]*(?<=[A-Za-z])", date)
    for pattern, parts in _DATES.items():
        if found := re.fullmatch(pattern, date, re.IGNORECASE):
            marks = [mark.replace("%", "%%") for mark in (*found.groups(), "")]
            spelled = "".join(part + mark for part, mark in zip(parts, marks, strict=False))
            return spelled.replace("%B", _named("%B", month[0])) if month else spelled
    return None


def _named(code: str, name: str) -> str:
    """%B and %A are full names; %b and %a have three letters."""
    return code if len(name) > 3 else code.lower()


def _clock_format(clock: str, twelve_hours: bool) -> str:
    if clock.isdigit() and len(clock) == 6:
        return "%H%M%S"
    fraction = "%n" if re.search(r"\d{7}", clock) else "%f"
    codes = iter(["%I" if twelve_hours else "%H", "%M", "%S", fraction])
    return re.sub(r"\d+", lambda _: next(codes), clock)
