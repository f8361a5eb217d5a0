"""The flags that put a price on the clinic monitor's decisions."""

from typing import TYPE_CHECKING, Annotated

import typer

from driftward.errors import InputError

if TYPE_CHECKING:
    from driftward.config.clinic import Costs

MissCost = Annotated[float | None, typer.Option("--miss-cost", help="Of a missed case.")]
ReferralCost = Annotated[
    float | None, typer.Option("--referral-cost", help="Of a needless referral.")
]
ReviewCost = Annotated[float | None, typer.Option("--review-cost", help="Of a review.")]


def with_flags(
    costs: "Costs", miss: float | None, referral: float | None, review: float | None
) -> "Costs":
    import msgspec

    for name, value in ("miss", miss), ("referral", referral), ("review", review):
        if value is not None:
            try:
                costs = msgspec.convert(msgspec.to_builtins(costs) | {name: value}, type(costs))
            except msgspec.ValidationError:
                raise InputError(f"--{name}-cost takes 0 to 1e15, and not {value:g}.") from None
    return costs


def describe(costs: "Costs") -> str:
    miss, referral, review = (f"{c:,.15g}" for c in (costs.miss, costs.referral, costs.review))
    return f"{miss} a miss, {referral} a needless referral, {review} a review"
