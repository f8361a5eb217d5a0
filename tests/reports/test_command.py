import json
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from driftward.reports.rendering import markdown_text
from driftward.simulate.wearables import Fleet, Injection
from tests.support.alarms import feed
from tests.support.commands import run

HOSTILE = '</title></svg><script>x</script><img src=x> ![a](b) | *b* \x1b[2J\n# "c"'
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def tags(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_users_text_adds_no_element_and_no_escape_code(database, alarm_named, form):
    def elements(text):
        alarm_id = alarm_named(text, feature=text)
        run("ack", alarm_id, "--by", text, "--note", text, "--db", database.name)
        report = run("report", alarm_id, "--format", form, "--db", database.name).out
        assert "\x1b" not in report
        return tags(MARKDOWN.render(report) if form == "markdown" else report)

    assert elements(HOSTILE) == elements("plain") != []


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("a1 _*`[]()<>!|#&;~\\-+=.:/", min_size=1).filter(str.strip))
def test_markdown_shows_any_text_as_it_is(text):
    opening, inline, _ = MARKDOWN.parse(markdown_text(text))
    assert opening.type == "paragraph_open"
    assert [(c.type, c.content) for c in inline.children] == [("text", " ".join(text.split()))]


def test_the_html_file_has_plots_is_private_and_refers_to_nothing_outside(database, tmp_path):
    device = Fleet(1, 30, every=15, faults=(Injection("fever", 24.4),)).device(0)
    alarm = next(m for m in feed(database, "w-1", device.rows) if m.kind == "acute_change")
    path = tmp_path / "report.html"
    assert run("report", alarm.alarm_id, "-o", path, "--db", database.name).code == 0
    elements = tags(path.read_text())
    assert "svg" in {tag for tag, _ in elements}
    assert not {"script", "link", "img"} & {tag for tag, _ in elements}
    assert not any({"src", "href"} & attributes.keys() for _, attributes in elements)
    assert path.stat().st_mode & 0o077 == 0
    assert run("report", alarm.alarm_id, "--html", tmp_path / "r", "--db", database.name).code == 0
    assert (tmp_path / "r").read_text() == path.read_text()
    as_json = json.loads(run("report", alarm.alarm_id, "--json", "--db", database.name).out)
    assert as_json["onset"] == "2026-01-29"


def test_bad_usage_is_one_line_and_exit_2(database, alarm_named, tmp_path):
    alarm_id = alarm_named("w-1")
    slips = {
        "There is no alarm": ["report", "nope"],
        "Cannot write": ["report", alarm_id, "-o", tmp_path / "missing" / "r.md"],
        "is the database": ["report", alarm_id, "-o", database.name],
        "needs [narrative]": ["report", alarm_id, "--narrative"],
        "leave out -o": ["report", alarm_id, "--html", tmp_path / "r.html", "--json"],
        "such as 30m": ["snooze", alarm_id, "--for", "soon"],
        "needs a reason": ["resolve", alarm_id, "--reason", ""],
    }
    for complaint, arguments in slips.items():
        code, out, err = run(*arguments, "--db", database.name)
        assert (code, out, err.count("\n"), complaint in err) == (2, "", 1, True), err


def test_a_review_from_the_command_line_shows_in_the_report_and_the_tally(database, alarm_named):
    alarm_id, db = alarm_named("w-1"), ("--db", database.name)
    snoozed = json.loads(run("snooze", alarm_id, "--for", "2h", "--json", *db).out)
    assert snoozed["state"] == "acknowledged"
    assert "**State:** snoozed until" in run("report", alarm_id, *db).out
    run("resolve", alarm_id, "--note", "A loose strap", "--verdict", "right", "--by", "Ada", *db)
    assert "Resolved by Ada, who kept the baseline." in run("report", alarm_id, *db).out
    assert "100% right (95% interval 21% to 100%)" in run("reviews", *db).out
