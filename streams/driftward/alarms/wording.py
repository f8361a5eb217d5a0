"""Phrases that the summaries of several monitors share."""

from datetime import date


def day_and_month(day: date) -> str:
    """As in "since 6 March". No `strftime` code drops the leading zero on every platform."""
    return f"{day.day} {day:%B}"
