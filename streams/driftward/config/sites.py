"""Where the clinics are, for the console's globe."""

from typing import Annotated

from msgspec import Meta

from driftward.config.common import Section


class Place(Section, frozen=True):
    """In degrees, north and east."""

    latitude: Annotated[float, Meta(ge=-90, le=90)]
    longitude: Annotated[float, Meta(ge=-180, le=180)]
