"""What a person may do to an alarm, and the message that each step becomes."""

from datetime import timedelta
from typing import get_args

from driftward import limits
from driftward.alarms.book import AlarmBook
from driftward.errors import InputError
from driftward.records.alarms import Alarm, AlarmState
from driftward.records.reviews import Review, Verdict

LONGEST_NOTE = 2_000
LONGEST_SNOOZE = timedelta(days=90)

_VERDICTS = {"right": " The alarm was right.", "wrong": " The alarm was wrong."}


class AlreadyResolvedError(InputError):
    """The alarm is past this step."""


def check(review: Review) -> None:
    _check_text("The reviewer's name", review.reviewer, limits.TEXT_LENGTH)
    _check_text("The reason", review.note, LONGEST_NOTE)
    if not review.reviewer:
        raise InputError("A review needs the reviewer's name.")
    if review.action == "resolve" and not review.note:
        raise InputError("Resolving an alarm needs a reason.")
    if review.action == "resolve" and review.verdict not in get_args(Verdict):
        raise InputError(f"The verdict must be one of: {', '.join(get_args(Verdict))}.")


def check_snooze(length: timedelta) -> None:
    if not timedelta() < length <= LONGEST_SNOOZE:
        raise InputError(f"A snooze lasts from a second to {LONGEST_SNOOZE.days} days.")


def check_late(review: Review, has_verdict: bool) -> None:
    """An alarm that ended by itself may still be given its verdict, or short ones never count."""
    if has_verdict or review.action != "resolve":
        raise AlreadyResolvedError(f"Alarm {review.alarm_id} is already resolved.")
    if review.new_baseline:
        raise AlreadyResolvedError(
            f"Alarm {review.alarm_id} has ended by itself, so there is no new normal to accept. "
            "Resolve it with the baseline kept to give your verdict."
        )


def apply(book: AlarmBook, alarm: Alarm, review: Review, time: int) -> None:
    state: AlarmState = "resolved" if review.action == "resolve" else "acknowledged"
    told = {
        "action": review.action,
        "by": review.reviewer,
        "note": review.note,
        "at": review.reviewed_at,
        "verdict": review.verdict,
        "new_baseline": review.new_baseline,
        "snoozed_until": review.snoozed_until,
    }
    book.step(alarm, state, time, _summary(review), {"review": told}, review.snoozed_until)


def wake(book: AlarmBook, alarm: Alarm, time: int) -> None:
    """It escalates, since a second `raised` would be counted as a second alarm."""
    summary = f"Still open after its snooze. {alarm.summary}"
    book.step(alarm, "escalated", time, summary, alarm.evidence | {"snooze_ended": True})


def _summary(review: Review) -> str:
    if review.snoozed_until:
        done = f"Snoozed by {review.reviewer} until {review.snoozed_until:%Y-%m-%d %H:%M} UTC."
    elif review.action == "ack":
        done = f"Acknowledged by {review.reviewer}."
    else:
        baseline = "accepted the new normal" if review.new_baseline else "kept the baseline"
        verdict = _VERDICTS.get(review.verdict or "", "")
        done = f"Resolved by {review.reviewer}, who {baseline}.{verdict}"
    return f"{done} Note: {review.note}" if review.note else done


def _check_text(what: str, text: str, longest: int) -> None:
    if len(text) > longest:
        raise InputError(f"{what} may have {longest:,} characters, and has {len(text):,}.")
    if not is_storable(text):
        raise InputError(f"{what} holds a NUL or bytes that are not text.")


def is_storable(text: str) -> bool:
    return not any(char == "\0" or "\ud800" <= char <= "\udfff" for char in text)
