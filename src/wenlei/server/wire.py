"""Bytes to requests, within the limits; and results and refusals to responses."""

import json
from collections.abc import AsyncIterator
from typing import Any, TypeVar

import msgspec
from fastapi import Request, Response
from starlette.exceptions import HTTPException

from wenlei.errors import ChoiceError, WenleiError
from wenlei.server import messages

Message = TypeVar("Message", bound=messages.Request)


async def chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    """The body as it arrives. One that is too large is refused unread if it states its size."""
    stated, size = int(request.headers.get("content-length", 0)), 0
    while max(stated, size) <= limit:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise HTTPException(400, "The client left before the body was whole.")
        size += len(message["body"])
        if size <= limit:
            yield message["body"]
            if not message.get("more_body"):
                return
    raise HTTPException(413, f"The body is over the limit of {limit // messages.MB} MB. Send it in several parts.")


async def body(request: Request, limit: int = messages.MAX_BODY) -> bytes:
    return b"".join([chunk async for chunk in chunks(request, limit)])


async def batch_body(request: Request) -> bytes:
    """The body of a batch, which is refused as soon as too many strings have gone by."""
    parts: list[bytes] = []
    quotes, escape = 0, b""
    async for chunk in chunks(request, messages.MAX_BODY):
        if parts:  # the last chunk is left to the decoder, so a small request pays nothing
            plain = (escape + parts[-1]).replace(b"\\\\", b"").replace(b'\\"', b"")
            quotes, escape = quotes + plain.count(b'"'), b"\\" * plain.endswith(b"\\")
            check_count(quotes // 2 - len(messages.PredictRequest.__struct_fields__))
        parts.append(chunk)
    return b"".join(parts)


def check_count(texts: int) -> None:
    if texts > messages.MAX_TEXTS:
        raise HTTPException(413, f"A request may hold at most {messages.MAX_TEXTS:,} texts. Send several requests.")


def decoded(content: bytes, kind: type[Message]) -> Message:
    try:
        return msgspec.json.decode(content, type=kind)
    except (ValueError, RecursionError):
        pass  # msgspec is the quicker, but takes no lone surrogate and no byte order mark
    fields = f"Send a JSON object; its valid fields are: {', '.join(kind.__struct_fields__)}."
    try:
        value = json.loads(content)
    except UnicodeError as error:
        raise HTTPException(400, "The body is not UTF-8. Encode it as UTF-8, not GBK.") from error
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not valid JSON ({error}). {fields}") from error
    try:
        return msgspec.convert(value, kind)
    except ValueError as error:
        raise HTTPException(422, f"{error!s:.200}. {fields}") from error


def json_response(value: Any, status: int = 200, headers: Any = None) -> Response:
    try:
        content = msgspec.json.encode(value)
    except UnicodeEncodeError:  # a lone surrogate can only be written as an escape
        content = json.dumps(msgspec.to_builtins(value), separators=(",", ":")).encode()
    return Response(content, status, headers, "application/json")


def refusal(error: HTTPException | WenleiError) -> Response:
    if isinstance(error, HTTPException):
        return json_response({"detail": error.detail}, error.status_code, error.headers)
    choice = {"option": error.option, "choices": error.choices} if isinstance(error, ChoiceError) else {}
    return json_response({"detail": str(error), **choice}, 422)
