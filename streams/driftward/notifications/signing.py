"""Signatures as the Standard Webhooks specification has them, so that its libraries can verify."""

import base64
import hmac

from driftward.config.loading import environment
from driftward.config.notifications import Webhook
from driftward.errors import InputError

_SHORTEST_SECRET = 24  # bytes


def secret_of(name: str, webhook: Webhook) -> bytes:
    text = environment(webhook.secret_variable.removeprefix("DRIFTWARD_")) or ""
    try:
        secret = base64.b64decode(text.strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        secret = b""
    if len(secret) < _SHORTEST_SECRET:
        raise InputError(
            f"Webhook {name!r} needs a secret in {webhook.secret_variable}: {_SHORTEST_SECRET} "
            "bytes or more, in base64. `openssl rand -base64 32` makes one."
        )
    return secret


def signed_headers(secret: bytes, message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
    """The time is signed too, so that a receiver can refuse a recorded request."""
    signature = hmac.digest(secret, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
