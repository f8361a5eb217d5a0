"""Who may call the server: by which name, from which page, and with which token."""

import hashlib
import hmac
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from driftward.errors import InputError

SHORTEST_TOKEN = 16
SESSION_COOKIE = "driftward_session"
SESSION_SECONDS = 12 * 3600

_MAKE_A_TOKEN = "Set DRIFTWARD_TOKEN, for example to the output of `openssl rand -hex 24`."


@dataclass(frozen=True)
class Access:
    """`names` are the host names by which it may be reached, besides localhost."""

    token: str | None = field(default=None, repr=False)
    names: frozenset[str] = frozenset()

    @classmethod
    def for_server(cls, host: str, token: str | None, names: list[str]) -> "Access":
        if token and (len(token) < SHORTEST_TOKEN or not token.isascii()):
            raise InputError(f"The token needs {SHORTEST_TOKEN} ASCII characters. {_MAKE_A_TOKEN}")
        if not token and (names or not _is_loopback(host)):
            exposed = names[0] if names else host
            raise InputError(f"Serving as {exposed!r} needs a token. {_MAKE_A_TOKEN}")
        return cls(token or None, frozenset(name.lower() for name in [host, *names]))

    def knows_host(self, header: str) -> bool:
        """Another site can point its own name at us, but cannot call a bare address its own."""
        try:
            host = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        return _is_loopback(host) or host in self.names or bool(self.token and _address(host))

    def is_token(self, offered: str) -> bool:
        return self.token is None or (
            offered.isascii() and hmac.compare_digest(offered, self.token)
        )

    def new_session(self, now: float) -> str:
        """A cookie that expires, and that does not give the token away."""
        return self._signed(str(int(now) + SESSION_SECONDS))

    def is_session(self, cookie: str, now: float) -> bool:
        expiry = cookie.partition(".")[0]
        is_ours = hmac.compare_digest(cookie.encode(), self._signed(expiry).encode())
        return is_ours and now < int(expiry)

    def _signed(self, text: str) -> str:
        signature = hmac.new((self.token or "").encode(), text.encode(), hashlib.sha256)
        return f"{text}.{signature.hexdigest()}"


def is_cross_site(method: str, path: str, headers: Mapping[str, str]) -> bool:
    """Whether another site's page made this request. A plain link to a page does not count."""
    is_link = headers.get("sec-fetch-dest") == "document" and method == "GET"
    if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        return not is_link or path.startswith("/api/")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"
