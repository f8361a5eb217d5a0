"""The gate in front of every route, and the headers on every answer."""

import time
from dataclasses import dataclass
from urllib.parse import unquote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from driftward.web.access import SESSION_COOKIE, Access, is_cross_site
from driftward.web.responses import failure, json_failure, page

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # Answers hold patient data.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_NEED_NO_TOKEN = ("/static/", "/api/session", "/healthz")


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        path, headers = request.scope["path"], request.headers
        if not self.access.knows_host(headers.get("host", "")):
            return json_failure(403, "Unknown Host. Name it with `driftward serve --allow-host`.")
        if is_cross_site(request.method, path, headers):
            return json_failure(403, "Pages of other sites may not call this server.")
        if not (path.startswith(_NEED_NO_TOKEN) or self._is_signed_in(request)):
            refusal = json_failure(401, "Send the token as `Authorization: Bearer TOKEN`.")
            if not path.startswith("/api/"):
                refusal = page(request, "sign_in.html", status=401)
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        if "\0" in path + unquote(request.scope["query_string"]):
            return failure(request, 400, "No id or search holds a NUL.")
        return None

    def _is_signed_in(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if self.access.is_token(token if scheme.lower() == "bearer" else ""):
            return True
        return self.access.is_session(request.cookies.get(SESSION_COOKIE, ""), time.time())
