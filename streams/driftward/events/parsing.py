"""JSON in, typed value out, with a refusal that names the cause."""

import re
from typing import Any, TypeVar

import msgspec

from driftward import limits
from driftward.events.refusals import Reason, RefusedError

T = TypeVar("T")

NUL_ESCAPE = b"\\u0000"
_NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")
_NOT_A_NUMBER = re.compile(rb"[:,\[]\s*-?(?:NaN|Infinity)\b")
_anything = msgspec.json.Decoder()
_TOO_DEEP = f"a message may nest {limits.NESTING_DEPTH} deep"


def parse(payload: bytes | None, decoder: msgspec.json.Decoder[T]) -> T:
    if payload is None:
        raise RefusedError(Reason.TOMBSTONE, "the message has no value")
    if len(payload) > limits.MESSAGE_BYTES:
        raise RefusedError(Reason.OVER_LIMIT, f"a message may have {limits.MESSAGE_BYTES} bytes")
    if NUL_ESCAPE in payload and _NUL.search(payload):
        raise RefusedError(Reason.BAD_TEXT, "a text holds a NUL character")
    try:
        return decoder.decode(payload)
    except msgspec.ValidationError as error:
        raise refusal_of(error) from None
    except RecursionError:
        raise RefusedError(Reason.OVER_LIMIT, _TOO_DEEP) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if _NOT_A_NUMBER.search(payload):
            raise RefusedError(Reason.NOT_FINITE, "JSON has no NaN or Infinity") from None
        detail = "the message is not UTF-8" if isinstance(error, UnicodeError) else str(error)
        raise RefusedError(Reason.BAD_JSON, detail) from None


def parse_document(payload: bytes | None) -> Any:
    """JSON of any shape."""
    document = parse(payload, _anything)
    if payload and payload.count(b"[") + payload.count(b"{") > limits.NESTING_DEPTH:
        check_depth(document)
    return document


def refusal_of(error: msgspec.ValidationError) -> RefusedError:
    detail, reason = str(error), Reason.WRONG_TYPE
    if re.match(r"Number out of range|Expected `float` [<>]= -?\S+e\+", detail):
        reason = Reason.NOT_FINITE
    elif "of length <=" in detail:
        reason = Reason.OVER_LIMIT
    elif detail.startswith(("Expected `int` <=", "Expected `int` >=")):
        reason, detail = Reason.OVER_LIMIT, f"send an integer of over 64 bits as text: {detail}"
    elif "`str` of length >=" in detail:
        reason = Reason.BAD_TEXT
    # The one message of msgspec that quotes the value, which may be a reading.
    return RefusedError(reason, re.sub(r"^(Invalid enum value) \S+", r"\1", detail))


def check_depth(document: object) -> None:
    level = [document]
    for _ in range(limits.NESTING_DEPTH + 1):
        nested = [each for each in level if isinstance(each, dict | list)]
        if not nested:
            return
        level = [
            child
            for each in nested
            for child in (each.values() if isinstance(each, dict) else each)
        ]
    raise RefusedError(Reason.OVER_LIMIT, _TOO_DEEP)
