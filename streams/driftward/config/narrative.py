"""The language model that may draft a report's narrative."""

from typing import Annotated

from msgspec import Meta

from driftward.config.endpoints import Endpoint


class NarrativeSettings(Endpoint, frozen=True, kw_only=True):
    """`url` is the base of an OpenAI-compatible API. Its key is in DRIFTWARD_NARRATIVE_KEY."""

    model: Annotated[str, Meta(min_length=1)]
    timeout: Annotated[float, Meta(gt=0, le=600)] = 60  # seconds, for the whole answer
