"""The API's answers are msgspec types, which FastAPI cannot describe by itself."""

from typing import Any

import msgspec
from fastapi import FastAPI

_components: dict[str, Any] = {}


def answers(kind: object) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`."""
    where = "#/components/schemas/{name}"
    (schema,), components = msgspec.json.schema_components([kind], ref_template=where)
    _components.update(components)
    return {200: {"content": {"application/json": {"schema": schema}}}}


def document(app: FastAPI) -> dict[str, Any]:
    described = app.openapi()
    described["components"]["schemas"] |= _components
    described["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return described | {"security": [{}, {"token": []}]}
