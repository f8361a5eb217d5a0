import json

import pytest

from driftward.reports.numerals import unsupported_numbers
from tests.support.commands import run
from tests.support.receivers import TRICKLE, Receiver

EVIDENCE = "Change: 8.2 bpm. Catch rate: 70%. Harm: 72,118. AUC 0.89. 3 features, one is spo2."


def completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return json.dumps({"choices": [choice]}).encode()


@pytest.fixture
def report(database, alarm_named, tmp_path):
    alarm_id = alarm_named("Jane-Doe")
    run("ack", alarm_id, "--by", "Dr-Doe", "--note", "Rang Mrs Doe", "--db", database.name)

    def with_model(model, *flags, timeout=30):
        config = tmp_path / "driftward.toml"
        config.write_text(
            f'narrative = {{url = "{model.url}/v1/", model = "m", timeout = {timeout}}}'
        )
        return run("report", alarm_id, *flags, "--db", database.name, "--config", config)

    with_model.alarm_id = alarm_id
    return with_model


def test_the_model_is_asked_only_on_request_and_is_sent_no_identifier(report, monkeypatch):
    monkeypatch.setenv("DRIFTWARD_NARRATIVE_KEY", "key-1")
    with Receiver(body=completion("Heart rate rose by about 8. <b>Check</b> the fit.")) as model:
        assert "model-written" not in report(model).out
        assert model.requests == []
        written = report(model, "--narrative", "--format", "html").out
    assert "Narrative (model-written)" in written
    assert "about 8. &lt;b&gt;Check" in written
    ((path, headers, body),) = model.requests
    assert (path, headers["authorization"]) == ("/v1/chat/completions", "Bearer key-1")
    assert b"Change: 8.2" in body
    assert not any(text.encode() in body for text in ("Doe", "2026", report.alarm_id))


@pytest.mark.parametrize(
    ("status", "body", "why"),
    [
        (200, completion("Heart rate rose by 12 bpm."), "states '12'"),
        (200, completion("Heart rate", "length"), "cut short"),
        (200, completion(" "), "empty"),
        (200, completion(None), "not a chat completion"),
        (200, b"<html>", "not a chat completion"),
        (200, b" " * 2**21, "too long"),
        (429, b"", "status 429"),
        (TRICKLE, b"", "within 0.5 s"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_failure_gives_the_plain_report_and_says_why(report, status, body, why):
    with Receiver(status, body=body) as model:
        code, out, err = report(model, "--narrative", timeout=0.5 if status == TRICKLE else 30)
        assert (code, out) == (0, report(model).out)
    assert why in err


@pytest.mark.parametrize(
    "said",
    [
        "8.2",
        "8 bpm",
        "8bpm",
        "70 percent",
        "0.7",
        "89%",
        "72118",
        "72,118.",
        "three",
        "SpO₂",
        "0.9",
    ],
)
def test_a_number_in_the_evidence_may_be_rounded_or_spelled_out(said):
    assert unsupported_numbers(f"It was {said}", EVIDENCE) == []


@pytest.mark.parametrize(
    "said",
    [
        *("8.3", "8.24", "9", "70", "8%", "72,119", "2 weeks", "3k", "3e3", "8.2.5", "x9", "٩"),
        *("twelve", "seventy-three", "three hundred", "twice", "doubled", "half", "½", "4th"),
    ],
)
def test_any_other_number_is_caught(said):
    assert unsupported_numbers(f"It was {said} or so.", EVIDENCE)
