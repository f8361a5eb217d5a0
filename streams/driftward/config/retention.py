"""How long results are kept."""

from datetime import timedelta

from driftward.config.common import Duration, Section, micros

# Labels come weeks after their cases, and `1m` is more likely a mistaken month than a minute.
_SHORTEST, _LONGEST = timedelta(weeks=8), timedelta(weeks=5_200)


class Retention(Section, frozen=True):
    keep: Duration | None = None  # for ever

    def __post_init__(self) -> None:
        if self.period and not _SHORTEST <= self.period <= _LONGEST:
            raise ValueError("`keep` must be from 8w to 5200w (`m` is minutes)")

    @property
    def period(self) -> timedelta | None:
        return timedelta(microseconds=micros(self.keep)) if self.keep else None
