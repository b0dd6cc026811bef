"""The OpenAPI description of the bodies, which FastAPI cannot see because the routes decode them themselves."""

from typing import Any

import msgspec

from wenlei.server.messages import Problem

_REFERENCE = "#/components/schemas/{name}"
_REFUSALS = {
    400: "The body is not JSON in UTF-8.",
    401: "The token is missing or wrong.",
    403: "The Host header is foreign, or another web site is calling.",
    413: "The request is over a limit.",
    422: "A field, a parameter or a file cannot be used.",
}


class Specification:
    def __init__(self) -> None:
        self._schemas: dict[str, Any] = {}

    def _content(self, kind: Any) -> dict[str, Any]:
        if isinstance(kind, str):
            return {"content": {kind: {"schema": {"type": "string", "format": "binary"}}}}
        (schema,), components = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
        self._schemas |= components
        return {"content": {"application/json": {"schema": schema}}}

    def operation(self, takes: Any, gives: Any) -> dict[str, Any]:
        """The options for a route. A body is a type, which is sent as JSON, or a media type; or None for no body."""
        statuses = _REFUSALS if takes else (401, 403)
        responses = {status: {"description": _REFUSALS[status], **self._content(Problem)} for status in statuses}
        return {
            "methods": ["POST" if takes else "GET"],
            "responses": {200: self._content(gives), **responses},
            "openapi_extra": {"requestBody": {"required": True, **self._content(takes)}} if takes else None,
        }

    def complete(self, document: dict[str, Any], needs_token: bool) -> None:
        """Add what the operations refer to."""
        document["components"] = {"schemas": self._schemas}
        if needs_token:
            document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
            document["security"] = [{"token": []}]
            document["paths"]["/health"]["get"]["security"] = []
