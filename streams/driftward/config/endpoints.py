"""An HTTP address that Driftward sends to."""

from urllib.parse import urlsplit

from driftward.config.common import Section

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Endpoint(Section, frozen=True, kw_only=True):
    """What is sent concerns patients, so plain HTTP stays on this machine unless it is allowed."""

    url: str
    allow_http: bool = False

    def __post_init__(self) -> None:
        # No message quotes the address, which may hold a token.
        parts = urlsplit(self.url)
        is_whole = parts.hostname and parts.port != 0 and self.url.isprintable()
        if parts.scheme not in ("http", "https") or not is_whole:
            raise ValueError("`url` must be an http:// or https:// address")
        if parts.scheme == "http" and parts.hostname not in _THIS_MACHINE and not self.allow_http:
            raise ValueError("`url` must use https://, or set `allow_http = true`")
