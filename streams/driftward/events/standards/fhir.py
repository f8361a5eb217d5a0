"""FHIR R4 Observations, alone or in Bundles."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from driftward.errors import InputError
from driftward.events.standards.measures import LOINC, measure
from driftward.events.standards.shapes import Event, Value, checked, event_of

_LOINC = "http://loinc.org"
_SYSTEMS = {_LOINC: "loinc", "http://snomed.info/sct": "snomed"}
_ANNOTATION = re.compile(r"\{[^{}]*\}")  # UCUM gives {beats}/min the meaning of /min


class Element(msgspec.Struct, rename="camel", kw_only=True):
    """Only the elements that are read are declared."""


class Coding(Element):
    system: str = ""
    code: str = ""


class Concept(Element):
    coding: list[Coding] = []
    text: str = ""


class Quantity(Element):
    value: float | None = None
    comparator: str | None = None
    unit: str = ""
    code: str = ""


class Period(Element):
    start: str | None = None
    end: str | None = None


class Timing(Element):
    event: list[str] = []


class Identifier(Element):
    value: str | None = None


class Reference(Element):
    reference: str | None = None
    identifier: Identifier = msgspec.field(default_factory=Identifier)

    def target(self) -> str | None:
        if self.reference:
            return self.reference.partition("/_history/")[0]
        return self.identifier.value


class Component(Element):
    code: Concept
    value_quantity: Quantity | None = None
    value_integer: int | None = None
    value_boolean: bool | None = None
    value_string: str | None = None
    value_codeable_concept: Concept | None = None
    value_sampled_data: Any = None
    value_range: Any = None
    value_ratio: Any = None
    value_time: Any = None
    value_date_time: Any = None
    value_period: Any = None
    data_absent_reason: Concept | None = None


class Observation(Component):
    status: str = ""
    subject: Reference = msgspec.field(default_factory=Reference)
    device: Reference = msgspec.field(default_factory=Reference)
    effective_date_time: str | None = None
    effective_instant: str | None = None
    effective_period: Period = msgspec.field(default_factory=Period)
    effective_timing: Timing = msgspec.field(default_factory=Timing)
    component: list[Component] = []


class Entry(Element):
    resource: dict[str, Any] | None = None


class Bundle(Element):
    entry: list[Entry] = []


def recognises(document: dict[str, Any]) -> bool:
    return "resourceType" in document


def translate(resource: dict[str, Any]) -> list[Event | InputError]:
    results: list[Event | InputError] = []
    waiting = [resource]
    while waiting:
        resource = waiting.pop()
        kind = resource.get("resourceType")
        try:
            if kind == "Bundle":
                waiting += reversed(_contents(resource))
            elif kind == "Observation":
                results.append(_event(resource))
            else:
                raise InputError(f"a FHIR {str(kind)[:40]!r} is not an Observation")
        except InputError as error:
            results.append(error)
    return results


def _contents(resource: dict[str, Any]) -> list[dict[str, Any]]:
    contents = [e.resource for e in checked(resource, Bundle, "FHIR").entry if e.resource]
    if not contents:
        raise InputError("a Bundle with no resources")
    return contents


def _event(resource: dict[str, Any]) -> Event:
    if resource.get("status") == "entered-in-error":
        raise InputError("an Observation entered in error")
    observation = checked(resource, Observation, "FHIR")
    values: dict[str, Value] = {}
    for part in (observation, *observation.component):
        # A panel may give a reason for having no value of its own beside its components.
        if part is observation and observation.component and part.data_absent_reason:
            continue
        for name, value in _readings(part):
            if values.setdefault(name, value) != value:
                raise InputError(f"an Observation with two values for {name[:60]}")
    if not values:
        raise InputError("an Observation with no value")
    source = observation.subject.target() or observation.device.target()
    return event_of(source, _time(observation), values)


def _time(observation: Observation) -> str:
    period = observation.effective_period
    time = (
        observation.effective_date_time
        or observation.effective_instant
        or period.start
        or period.end
        or next(iter(observation.effective_timing.event), None)
    )
    if time is None:
        raise InputError("an Observation with no effective time")
    if len(time) < len("2026-03-02"):
        raise InputError("an Observation whose time has no day")
    return time


def _readings(part: Component) -> Iterator[tuple[str, Value]]:
    """A component's one reading, if it has any."""
    quantity = part.value_quantity
    if quantity and quantity.value is not None:
        unit = _ANNOTATION.sub("", quantity.code or quantity.unit)
        name, value = measure(_feature(part.code), quantity.value, unit)
        # "Below 40" is not a reading of 40.
        yield name, None if quantity.comparator else value
    elif part.value_integer is not None:
        yield _feature(part.code), part.value_integer
    elif part.value_boolean is not None:
        yield _feature(part.code), int(part.value_boolean)
    elif concept := part.value_codeable_concept:
        yield _feature(part.code), next((c.code for c in concept.coding if c.code), concept.text)
    elif part.value_string:
        yield _feature(part.code), part.value_string
    elif part.data_absent_reason or quantity:
        yield _feature(part.code), None
    elif part.value_sampled_data:
        raise InputError("an Observation with a waveform (valueSampledData)")
    elif any(
        (
            part.value_range,
            part.value_ratio,
            part.value_time,
            part.value_date_time,
            part.value_period,
        )
    ):
        raise InputError("an Observation whose value is a range, a ratio or a time")


def _feature(code: Concept) -> str:
    """The name of a known LOINC code; else the code itself, since its wording varies."""
    codings = sorted((c for c in code.coding if c.code), key=lambda c: c.system != _LOINC)
    for coding in codings:
        if coding.system == _LOINC and coding.code in LOINC:
            return LOINC[coding.code]
    if codings:
        system = _SYSTEMS.get(codings[0].system)
        return f"{system}_{codings[0].code}" if system else codings[0].code
    if not code.text:
        raise InputError("an Observation with no code")
    return code.text
