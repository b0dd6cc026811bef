"""POST /predict. Small requests that arrive together share one call of the model; a large one gets a thread."""

import asyncio
from collections import defaultdict
from itertools import chain

import numpy as np
from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from wenlei.api import Model
from wenlei.server import wire
from wenlei.server.live import LiveModel
from wenlei.server.messages import MAX_RANKED, PredictRequest
from wenlei.server.metrics import Metrics

#: The most work that one request may do on the event loop, where every other waits for it.
_SMALL_SECONDS = 0.002
_SMALL_RANKED = 1000

Waiting = list[tuple[PredictRequest, "asyncio.Future[Response]"]]


class Predictor:
    def __init__(self, live: LiveModel, metrics: Metrics) -> None:
        self._live, self._metrics = live, metrics
        self._waiting: defaultdict[tuple[Model, int, float | None], Waiting] = defaultdict(list)

    async def predict(self, request: Request) -> Response:
        """One prediction for each text, in order."""
        content = await wire.batch_body(request)
        asked = wire.decoded(content, PredictRequest)
        wire.check_count(len(asked.texts))
        model, seconds_a_byte = self._live.current
        top = min(asked.top, len(model.trained.labels))
        ranked = len(asked.texts) * top
        if ranked > MAX_RANKED:
            raise HTTPException(413, f"texts × top is {ranked:,}; the limit is {MAX_RANKED:,}. Send several requests.")
        if len(content) * seconds_a_byte > _SMALL_SECONDS or ranked > _SMALL_RANKED:
            return (await run_in_threadpool(self._answer, model, top, asked.min_confidence, [asked]))[0]
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer_waiting)  # after the requests that have already arrived, and with no delay
        response = loop.create_future()
        self._waiting[model, top, asked.min_confidence].append((asked, response))
        return await response  # type: ignore[no-any-return]

    def _answer_waiting(self) -> None:
        while self._waiting:
            options, waiting = self._waiting.popitem()
            waiting = [(asked, future) for asked, future in waiting if not future.cancelled()]
            try:
                responses = self._answer(*options, [asked for asked, _ in waiting])
            except Exception as error:
                for _, future in waiting:
                    future.set_exception(error)
            else:
                for (_, future), response in zip(waiting, responses, strict=True):
                    future.set_result(response)

    def _answer(self, model: Model, top: int, least: float | None, requests: list[PredictRequest]) -> list[Response]:
        answers = model.answer(list(chain.from_iterable(asked.texts for asked in requests)), top, least)
        self._metrics.texts.inc(len(answers))
        self._metrics.withheld.inc(int(np.count_nonzero(answers.reasons)))
        records, responses, start = answers.records(), [], 0
        for asked in requests:
            responses.append(wire.json_response({"predictions": records[start : start + len(asked.texts)]}))
            start += len(asked.texts)
        return responses
