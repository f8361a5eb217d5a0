"""A reference table, prepared once to be compared many times."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from driftward.comparison import roles
from driftward.comparison.coding import holds_text
from driftward.comparison.frames import Column, Data, as_frame, name_at
from driftward.comparison.units import Units, units_of
from driftward.errors import InputError

Names = str | Iterable[str | int]


@dataclass(eq=False, repr=False)
class PreparedReference:
    """What `prepare` returns."""

    features: tuple[str, ...]
    categorical: frozenset[str]
    subject: str | None
    left_out: dict[str, str]
    chosen: bool
    named: bool
    all_columns: tuple[str, ...]
    notes: tuple[str, ...]
    units: Units
    texts: dict[float, str]

    def __repr__(self) -> str:
        return f"<PreparedReference: {len(self.features)} features, {self.units.size:,} units>"

    def match(self, current: Data) -> dict[str, Column]:
        """The current table's columns, under the reference's names."""
        frame = as_frame(current)
        if frame.named and self.named:
            spelled = roles.respelled(frame.columns, self.all_columns)
            if set(self.features).isdisjoint(spelled.values()):
                raise InputError(
                    f"The tables share no feature: the reference has {', '.join(self.features)}, "
                    f"and the current table has {', '.join(spelled) or 'no columns'}."
                )
            return {spelled[name]: column for name, column in frame.columns.items()}
        for names in (self.all_columns, self.features):
            if len(names) == len(frame.columns):
                return dict(zip(names, frame.columns.values(), strict=True))
        if not any(len(column) for column in frame.columns.values()):
            return {name: np.empty(0) for name in self.all_columns}
        raise InputError(
            f"The reference has {len(self.all_columns)} columns and the current table has "
            f"{len(frame.columns)}. Columns without names are matched by position."
        )

    def new_in(self, columns: Mapping[str, Column]) -> tuple[list[str], dict[str, str]]:
        """The columns that the reference lacks: features, and the rest with their reasons."""
        known = set(columns if self.chosen else self.all_columns)
        new = {name: column for name, column in columns.items() if name not in known}
        others = roles.not_features(new, None) if new else {}
        return [name for name in new if name not in others], others

    def units_in(self, columns: Mapping[str, Column], texts: dict[float, str]) -> Units:
        subject = _require(self.subject, columns)[0] if self.subject else None
        return units_of(columns, self.features, self.categorical, subject, texts)


def prepare(
    reference: Data,
    *,
    features: Names = (),
    ignore: Names = (),
    categorical: Names = (),
    subject: str | None = None,
) -> PreparedReference:
    """Choose and code a reference's features once, to pass to `compare` many times.

    Without `features`, every column is one, except for identifiers, times, labels and those in
    `ignore`. Text is categorical, and so are the number codes in `categorical`. Rows that share a
    value of the column `subject` become one unit.
    """
    if isinstance(reference, PreparedReference):
        if features or ignore or categorical or subject:
            raise InputError("This reference is prepared: choose its columns in `prepare`.")
        return reference
    columns, named, declared = as_frame(reference)
    chosen, ignored = _require(features, columns), _require(ignore, columns)
    subject = _require(subject, columns)[0] if subject else None
    guessed = roles.not_features(columns, subject) if named else {}
    left_out = {name: why for name, why in guessed.items() if name not in chosen}
    left_out |= dict.fromkeys(ignored, "ignored") | ({subject: "the subject"} if subject else {})
    names = tuple(name for name in chosen or columns if name not in left_out)
    if not names:
        why = "".join(f" {name!r} is {reason}." for name, reason in left_out.items())
        raise InputError(f"The reference has no features.{why} Name the ones to compare.")
    coded = declared.union(
        _require(categorical, columns), (name for name in names if holds_text(columns[name]))
    )
    notes = tuple(
        f"Rows share a value of {name}, yet were taken as independent. "
        "If they are not, name that column as the subject."
        for name in ([] if subject else roles.repeating_identifiers(columns, guessed))
    )
    texts: dict[float, str] = {}
    units = units_of(columns, names, coded, subject, texts)
    return PreparedReference(
        names, coded, subject, left_out, bool(chosen), named, tuple(columns), notes, units, texts
    )


def _require(names: Names, columns: Collection[str]) -> list[str]:
    wanted = [names] if isinstance(names, str) else [_name(one, columns) for one in names]
    found = list(roles.respelled(wanted, columns).values())
    for name in found:
        if name not in columns:
            raise InputError(f"There is no column {name!r}; there are {', '.join(columns)}.")
    return found


def _name(given: str | int, columns: Collection[str]) -> str:
    """A number is a position, among columns that have no names."""
    if not isinstance(given, str) and name_at(given) in columns:
        return name_at(given)
    return str(given)
