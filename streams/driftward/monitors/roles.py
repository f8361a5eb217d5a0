"""Which of a source's features are judged, and which are only shown beside them."""

import re
from functools import lru_cache

from driftward import headers
from driftward.config.deployment import AnyMonitorSettings
from driftward.config.wearable import WearableSettings

# Without one of each, warm-up never ends.
JUDGED_FEATURES = "features other than context and covariates"
SHARED_FEATURES = "features in common with the reference"

_QUALIFIERS = (
    r"(total|daily|tracker|logged|count|burned|climbed|km|m|miles|kcal"
    r"|very|fairly|(moderate|light)(ly)?|sedentary|activ(e|ity|ities))*"
)
_AMOUNTS = r"(steps?|distance|calories|floors|activeenergy|(active|sedentary)(zone)?minutes)"
_ACTIVITY = re.compile(_QUALIFIERS + _AMOUNTS + _QUALIFIERS)


def is_judged(name: str, settings: AnyMonitorSettings) -> bool:
    """Context and covariates are not. The context `activity` takes in a tracker's totals too:
    they say what the wearer chose to do, which is no fault of body or sensor.
    """
    if name in settings.covariates:
        return False
    if not isinstance(settings, WearableSettings):
        return True
    context = settings.context
    return name not in context and not ("activity" in context and _is_activity_total(name))


@lru_cache(4096)
def _is_activity_total(name: str) -> bool:
    return _ACTIVITY.fullmatch(headers.key(name)) is not None
