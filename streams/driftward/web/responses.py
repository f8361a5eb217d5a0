"""Answers as JSON or as pages."""

from http import HTTPStatus
from urllib.parse import urlencode

import jinja2
import msgspec
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from driftward.simulate import demo
from driftward.web import wording

templates = jinja2.Environment(
    loader=jinja2.PackageLoader("driftward.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)


def link(path: str, /, **query: object) -> str:
    """Ids go in the query, where a slash or a lone dot is only text."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


templates.filters |= wording.FILTERS
templates.globals |= {"demo_monitors": demo.MONITORS, "link": link}


def compile_templates() -> None:
    """At start-up, so that no page's first visitor waits for it."""
    for name in templates.list_templates():
        templates.get_template(name)


def json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def page(request: Request, template: str, *, status: int = 200, **context: object) -> Response:
    path, query = request.scope["path"], dict(request.query_params)

    def here(**changes: object) -> str:
        return link(path, **query | changes)

    context |= {"path": path, "query": query, "here": here, "access": request.app.state.access}
    return HTMLResponse(templates.get_template(template).render(context), status)


def json_failure(status: int, message: str) -> Response:
    return json({"detail": message}, status)


def failure(request: Request, status: int, message: str) -> Response:
    if request.scope["path"].startswith("/api/"):
        return json_failure(status, message)
    title = HTTPStatus(status).phrase.capitalize()
    return page(request, "failure.html", status=status, title=title, message=message)
