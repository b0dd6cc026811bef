"""What every request passes through: the access rules, the metrics, and a last resort that logs no text."""

import time
import traceback
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope, Send

from wenlei.errors import WenleiError
from wenlei.progress import log
from wenlei.server import wire
from wenlei.server.access import Access
from wenlei.server.metrics import Metrics


@dataclass(frozen=True)
class Front:
    api: FastAPI
    #: Called directly, because FastAPI's layers take longer than a prediction does.
    predict: Callable[[Request], Awaitable[Response]]
    access: Access
    metrics: Metrics
    paths: Collection[str]
    public_paths: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.api(scope, receive, send)
            return
        start, request, status = time.perf_counter(), Request(scope, receive), 0
        path = scope["path"] if scope["path"] in self.paths else "other"

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            self.access.check(request, path in self.public_paths)
            handler = await self.predict(request) if (scope["method"], path) == ("POST", "/predict") else self.api
            await handler(scope, receive, send_and_note)
        except (HTTPException, WenleiError) as error:
            await wire.refusal(error)(scope, receive, send_and_note)
        except Exception as error:  # its message may quote a text, so only its type and place are logged
            log.error(
                f"{path} failed with {type(error).__name__}:\n{''.join(traceback.format_tb(error.__traceback__))}"
            )
            if not status:
                failure = HTTPException(500, "This is a fault in wenlei. The service's log tells where.")
                await wire.refusal(failure)(scope, receive, send_and_note)
        self.metrics.count(path, status, time.perf_counter() - start)
