"""The service's routes."""

from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import prometheus_client
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from wenlei.analysis.summary import summary
from wenlei.errors import WenleiError
from wenlei.model.explanation import Explanation
from wenlei.server import messages, wire
from wenlei.server.access import Access
from wenlei.server.front import Front
from wenlei.server.live import LiveModel
from wenlei.server.metrics import Metrics
from wenlei.server.predicting import Predictor
from wenlei.server.sheets import FILE_TYPE, Sheets
from wenlei.server.specification import Specification

_DESCRIPTION = (
    f"A body may hold {messages.MAX_BODY // messages.MB} MB and {messages.MAX_TEXTS:,} texts, with texts × top at "
    f"most {messages.MAX_RANKED:,}. A spreadsheet may hold {messages.MAX_UPLOAD // messages.MB} MB."
)
# Not from `mimetypes`, which on Windows often calls a script plain text; a browser would refuse to run it.
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def create_app(live: LiveModel, access: Access, metrics: Metrics) -> Front:
    api = FastAPI(
        title="wenlei",
        version="1",  # of the interface
        description=_DESCRIPTION,
        docs_url=None,  # those pages load scripts from the internet
        redoc_url=None,
        redirect_slashes=False,
        default_response_class=Response,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"logs": False},  # they would quote requests
        exception_handlers=dict.fromkeys([HTTPException, RequestValidationError, WenleiError], _refuse),
    )
    predictor, sheets, specification = Predictor(live, metrics), Sheets(live), Specification()

    async def explain(request: Request) -> Response:
        """The answer for one text, and the passages that speak for it and against it.

        Offsets count code points, not UTF-16 units.
        """
        asked = wire.decoded(await wire.body(request), messages.ExplainRequest)
        return wire.json_response(await run_in_threadpool(live.current.model.explain, asked.text, asked.label))

    def model() -> Response:
        """The model in service, as `wenlei info --json` describes it."""
        return wire.json_response(summary(live.current.model.trained))

    async def health() -> Response:
        """Answers once the model is loaded and warm. It needs no token."""
        return wire.json_response({"status": "ok"})

    def scrape() -> Response:
        """Counts and timings, for Prometheus."""
        content = prometheus_client.generate_latest(metrics.registry)
        return Response(content, media_type=prometheus_client.CONTENT_TYPE_PLAIN_0_0_4)

    routes: list[tuple[str, Callable[..., Any], Any, Any]] = [
        ("/predict", predictor.predict, messages.PredictRequest, messages.Predictions),
        ("/explain", explain, messages.ExplainRequest, Explanation),
        ("/model", model, None, dict[str, Any]),
        ("/health", health, None, messages.Health),
        ("/metrics", scrape, None, "text/plain"),
        ("/review", sheets.review, FILE_TYPE, dict[str, Any]),
        ("/label", sheets.label, FILE_TYPE, FILE_TYPE),
        ("/corrections", sheets.corrections, messages.CorrectionsRequest, FILE_TYPE),
    ]
    for path, endpoint, takes, gives in routes:
        api.add_api_route(path, endpoint, name=path[1:], **specification.operation(takes, gives))
    page = _page()
    for path, endpoint in page.items():
        api.add_route(path, endpoint, include_in_schema=False)
    specification.complete(api.openapi(), access.token is not None)
    paths = {"/openapi.json", *page, *(path for path, *_ in routes)}
    return Front(api, predictor.predict, access, metrics, paths, public_paths={"/health", *page})


async def _refuse(request: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):
        error = HTTPException(422, " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors()))
    elif isinstance(error, HTTPException) and error.status_code in (404, 405):
        error.detail = f"There is no {request.method} {request.scope['path']:.80}. /openapi.json lists what there is."
    return wire.refusal(error)


def _page() -> dict[str, Callable[[Request], Awaitable[Response]]]:
    def serving(content: bytes, media_type: str) -> Callable[[Request], Awaitable[Response]]:
        async def serve(request: Request) -> Response:
            return Response(content, headers=_PAGE_HEADERS, media_type=media_type)

        return serve

    return {
        "/" if file.name == "index.html" else f"/page/{file.name}": serving(file.read_bytes(), media_type)
        for file in (files("wenlei.server") / "page").iterdir()
        if (media_type := _PAGE_TYPES.get(PurePath(file.name).suffix))
    }
