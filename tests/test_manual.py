"""The README and the docs name only what exists, and all that a user can set or meet."""

import json
import re
from typing import get_args

import jsonschema
import msgspec
import pytest

from driftward.config.deployment import Config
from driftward.config.loading import load_config
from driftward.events.refusals import Reason
from driftward.records.alarms import AlarmKind
from driftward.records.drift import Status
from tests.support.commands import run
from tests.support.manual import PAGES, ROOT, blocks

MANUAL = "\n".join(page.read_text() for page in PAGES)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_configuration_loads_and_each_link_leads_somewhere(page, tmp_path):
    for toml in blocks(page, "toml"):
        (tmp_path / "a.toml").write_text(toml)
        assert load_config(tmp_path / "a.toml").monitors
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_each_file_and_benchmark_that_is_named_exists():
    paths = re.findall(r"\b(?:tests|infra|examples|schemas)/[\w/.*-]*\w", MANUAL)
    benchmarks = re.findall(r"python -m benchmarks[. ](\w+)", MANUAL)
    paths += [f"benchmarks/{name}.py" for name in benchmarks]

    assert [path for path in paths if not any(ROOT.glob(path))] == []


def test_each_command_has_the_flags_that_it_is_shown_with():
    text = MANUAL.replace("\\\n", " ")
    shown = re.findall(r"(?:^|`)driftward ((?:backtest )?[a-z]+)([^`\n|#]*)", text, re.M)
    helps = {command: run(*command.split(), "--help") for command in dict(shown)}

    for command, arguments in shown:
        assert helps[command].code == 0, command
        for flag in re.findall(r"--[a-z-]+", arguments):
            assert flag in helps[command].out, f"{command} {flag}"


def test_every_setting_and_code_is_explained():
    sections = msgspec.json.schema(Config)["$defs"].values()
    keys = {key for section in sections for key in section["properties"]}
    codes = {*Reason, *get_args(AlarmKind), *get_args(Status)}
    examples = [toml for page in PAGES for toml in blocks(page, "toml")]
    quoted = re.findall(r"`([^`\n]+)`", MANUAL)

    assert (keys | codes) - set(re.findall(r"\w+", " ".join(examples + quoted))) == set()


def test_the_sample_messages_fit_their_schemas():
    topics = ["wearable", "wearable", "scan", "labels", "labels", "alarms"]
    for topic, sample in zip(topics, blocks("docs/events.md", "json"), strict=True):
        schema = json.loads((ROOT / "schemas" / f"{topic}.schema.json").read_text())
        errors = jsonschema.Draft202012Validator(schema).iter_errors(json.loads(sample))
        assert [error.message for error in errors] == []
