"""The server: pages and API behind one guard."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.staticfiles import StaticFiles

from driftward import limits
from driftward.alarms.reviewing import AlreadyResolvedError
from driftward.config.deployment import Config
from driftward.errors import DriftwardError, InputError, NotFoundError
from driftward.store.database import Database
from driftward.store.reviews import wake_snoozed
from driftward.web import actions, api, pages
from driftward.web.access import Access
from driftward.web.backtests import Backtest
from driftward.web.guard import Guard
from driftward.web.ingest import ingest_router
from driftward.web.responses import compile_templates, failure

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_WAKINGS = 5
_STATUSES = {  # the first that fits
    NotFoundError: 404,
    AlreadyResolvedError: 409,
    InputError: 422,
    DriftwardError: 503,
}


def create_app(
    database: Database, config: Config, access: Access, backtests: list[Backtest]
) -> FastAPI:
    """`config` serves only the ingest routes. All that is shown comes from the database."""
    compile_templates()
    app = FastAPI(
        title="Driftward",
        version=version("driftward"),
        openapi_url=None,  # and with it the documentation pages, which load from a CDN
        lifespan=_ending_snoozes,
        exception_handlers=dict.fromkeys(
            (DriftwardError, RequestValidationError, HTTPException), _explain
        ),
    )
    app.state.database, app.state.access, app.state.backtests = database, access, backtests
    for router in pages.router, api.router, actions.router, ingest_router(config):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("driftward.web", "static")]))
    # Above the ingest routes' own limit, so that they can explain theirs.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=2 * limits.MESSAGE_BYTES)
    app.add_middleware(Guard, access=access)
    return app


@asynccontextmanager
async def _ending_snoozes(app: FastAPI) -> AsyncIterator[None]:
    """An embedded database has no worker to do it."""

    async def keep_waking() -> None:
        while True:
            try:
                await asyncio.to_thread(wake_snoozed, app.state.database)
            except DriftwardError as error:
                log.warning("%s", error)
            await asyncio.sleep(_SECONDS_BETWEEN_WAKINGS)

    task = asyncio.create_task(keep_waking())
    yield
    task.cancel()


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = failure(request, error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        names = [part for part in first["loc"][1:] if isinstance(part, str)]
        where = ascii(names[-1]) if names else "the body, which must be a JSON object"
        return failure(request, 422, f"Cannot use {where}: {first['msg']}.")
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return failure(request, status, str(error))
