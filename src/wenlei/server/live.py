"""The model in service, which follows its file."""

import os
import threading
import timeit
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from wenlei.api import Model, load
from wenlei.errors import WenleiError
from wenlei.progress import log
from wenlei.server.metrics import Metrics

#: Seconds between looks. Unlike notifications, looking works through symbolic links and on network disks.
_INTERVAL = 0.1
_SAMPLE = ["文本分类服务正在预热，请稍等一下 warming up 123"] * 16


class Warm(NamedTuple):
    """A model whose kernels are loaded."""

    model: Model
    seconds_a_byte: float

    @staticmethod
    def of(model: Model) -> "Warm":
        model.answer(_SAMPLE[:1]).records()
        model.answer(_SAMPLE, 2, 0.5).records()
        model.explain(_SAMPLE[0])
        seconds = min(timeit.repeat(lambda: model.answer(_SAMPLE), number=1, repeat=5))
        return Warm(model, seconds / len("".join(_SAMPLE).encode()))


class LiveModel:
    """A request reads `current` once, and so is answered by one model from start to end."""

    def __init__(self, path: str | os.PathLike[str], metrics: Metrics) -> None:
        self._path, self._metrics = Path(path), metrics
        self._seen = self._stamp()
        self.current = Warm.of(load(path))
        metrics.loads.inc()

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except (OSError, ValueError):
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def refresh(self) -> None:
        stamp = self._stamp()
        if stamp == self._seen:
            return
        self._seen = stamp
        try:
            self.current = Warm.of(load(self._path))
        except Exception as error:  # whatever the file holds, the old model stays and the watch goes on
            if self._stamp() == stamp:  # otherwise it is still being copied
                cause = error if isinstance(error, WenleiError) else f"{self._path} failed with {error!r}."
                log.warning(f"The old model is still serving, because its replacement cannot be used: {cause}")
                self._metrics.stale.set(1)
        else:
            self._metrics.loads.inc()
            self._metrics.stale.set(0)
            log.info(f"Loaded the new {self._path}, with {len(self.current.model.labels):,} labels.")

    @contextmanager
    def following(self) -> Iterator[None]:
        done = threading.Event()

        def follow() -> None:
            while not done.wait(_INTERVAL):
                self.refresh()

        watcher = threading.Thread(target=follow, name="wenlei-watcher")
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
