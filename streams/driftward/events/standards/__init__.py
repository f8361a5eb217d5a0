"""FHIR R4 Observations and Open mHealth data points, as wearable events."""

from typing import Any

from driftward.errors import InputError
from driftward.events.standards import fhir, open_mhealth
from driftward.events.standards.shapes import Event


def recognises(document: dict[str, Any]) -> bool:
    return fhir.recognises(document) or open_mhealth.recognises(document)


def translate(document: dict[str, Any]) -> list[Event | InputError]:
    """For each observation in a recognised document: its event, or why it has none.

    A Bundle may hold several people. `device_id` is left out where the document names nobody.
    Reasons may name a code or a unit, but never hold a reading.
    """
    if fhir.recognises(document):
        return fhir.translate(document)
    try:
        return [open_mhealth.translate(document)]
    except InputError as error:
        return [error]
