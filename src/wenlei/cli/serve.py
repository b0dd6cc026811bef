"""wenlei serve"""

from typing import Annotated

from typer import Option

from wenlei.cli.reading import ModelPath
from wenlei.errors import require


def serve(
    model_path: ModelPath,
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="Where to listen. Any address but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option("--port", min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    token: Annotated[
        str | None,
        Option("--token", envvar="WENLEI_TOKEN", metavar="SECRET", help="What clients must send as a bearer token."),
    ] = None,
) -> None:
    """Answer over HTTP, and offer a web page."""
    for module in ("fastapi", "prometheus_client", "uvicorn"):
        require(module, "serve")
    from wenlei.server.run import run

    run(model_path, host, port, token)
