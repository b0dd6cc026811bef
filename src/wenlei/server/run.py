"""Starting the service, and stopping it."""

import gc
import os
import signal
import socket
import sys

import uvicorn

from wenlei import progress
from wenlei.errors import OptionError
from wenlei.server.access import Access
from wenlei.server.app import create_app
from wenlei.server.live import LiveModel
from wenlei.server.metrics import Metrics

#: Seconds that requests in flight get to finish, so that a stalled client cannot keep the service alive.
_GRACE = 60
#: Longer than a load balancer keeps an idle connection, so that it never writes to one that is being closed.
_KEEP_ALIVE = 75


def run(model_path: str | os.PathLike[str], host: str, port: int, token: str | None) -> None:
    """Serve until SIGTERM or Ctrl-C. The port opens only when the model is warm."""
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 if there is any
    except (OSError, UnicodeError) as error:
        raise OptionError(f"Cannot find the address {host!r} ({error}). Check --host.") from error
    access, metrics = Access(host, str(address[0]), token), Metrics()
    gc.freeze()  # a full collection would otherwise walk every imported module while requests wait
    with progress.shown_on(None):
        live = LiveModel(model_path, metrics)
        config = uvicorn.Config(
            create_app(live, access, metrics),
            ws="none",
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE,
            timeout_graceful_shutdown=_GRACE,
        )
        config.load()
        try:
            listener = socket.create_server(address, family=family, backlog=config.backlog)
        except OSError as error:
            raise OptionError(
                f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --port or --host."
            ) from error
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # asyncio leaves it off on a given socket
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again when it has finished
        with listener, live.following():
            name = f"[{host}]" if ":" in host else host
            progress.log.info(f"Serving {model_path} at http://{name}:{listener.getsockname()[1]}/ (Ctrl-C stops it).")
            uvicorn.Server(config).run([listener])
