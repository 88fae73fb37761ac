"""Prometheus metrics: of this process's requests, and of the store."""

import contextlib
import time
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphmem.client import GraphMem
from graphmem.errors import Unavailable


class Metrics(Collector):
    def __init__(self, mem: GraphMem) -> None:
        self._mem, self._registry = mem, CollectorRegistry()
        self._registry.register(self)
        self._seconds = Histogram(
            "graphmem_request_seconds", "The time of requests.", ["route", "status"], registry=self._registry
        )

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def timing(self, app: ASGIApp) -> ASGIApp:
        async def timed(scope: Scope, receive: Receive, send: Send) -> None:
            start = time.perf_counter()

            async def note(message: Message) -> None:
                if message["type"] == "http.response.start":
                    route = getattr(scope.get("route"), "path", "none")
                    self._seconds.labels(route, message["status"]).observe(time.perf_counter() - start)
                await send(message)

            await app(scope, receive, note)

        return timed

    def collect(self) -> Iterator[Metric]:
        stats = None
        with contextlib.suppress(Unavailable):
            stats = self._mem.admin.stats()
        yield GaugeMetricFamily("graphmem_database_up", "Whether Neo4j answers.", bool(stats))
        if stats is None:
            return
        for name in ("spaces", "memories", "threads", "waiting_jobs", "failed_jobs", "partial_jobs"):
            yield GaugeMetricFamily(f"graphmem_{name}", f"The store's {name.replace('_', ' ')}.", getattr(stats, name))
        for name in ("calls", "prompt_tokens", "completion_tokens"):
            family = CounterMetricFamily(
                f"graphmem_llm_{name}", f"The LLM's {name.replace('_', ' ')}.", labels=["kind"]
            )
            for used in stats.llm:
                family.add_metric([used.kind], getattr(used, name))
            yield family
