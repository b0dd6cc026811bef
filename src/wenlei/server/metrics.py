"""What Prometheus is told."""

from functools import cache

import prometheus_client
from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = prometheus_client.CollectorRegistry()
        prometheus_client.ProcessCollector(registry=registry)
        requests = Counter("wenlei_requests", "Requests answered.", ["path", "status"], registry=registry)
        seconds = Histogram("wenlei_request_seconds", "Time to answer.", ["path"], buckets=_SECONDS, registry=registry)
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self.texts = Counter("wenlei_texts", "Texts answered by /predict.", registry=registry)
        self.withheld = Counter("wenlei_withheld", "Those of them whose answer was withheld.", registry=registry)
        self.loads = Counter("wenlei_model_loads", "Model files loaded.", registry=registry)
        self.stale = Gauge("wenlei_model_stale", "1 while the model file cannot be loaded.", registry=registry)

    def count(self, path: str, status: int, seconds: float) -> None:
        self._requests(path, status).inc()
        self._seconds(path).observe(seconds)
