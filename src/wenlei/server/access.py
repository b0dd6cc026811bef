"""Who may use the service."""

import hmac
import ipaddress
import re
from functools import lru_cache

from fastapi import Request
from starlette.exceptions import HTTPException

from wenlei.errors import OptionError

_HOST = re.compile(r"(?:\[(?P<address>[^\]]+)\]|(?P<name>[^:]+))(?::\d*)?")


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


@lru_cache(64)
def _names_this_machine(header: str, own_name: str) -> bool:
    match = _HOST.fullmatch(header.lower())
    host = match and (match["address"] or match["name"])
    return host is not None and (host in ("localhost", own_name) or _is_loopback(host))


class Access:
    """The rules for a service on `host`, which stands for the IP `address`."""

    def __init__(self, host: str, address: str, token: str | None) -> None:
        self._host, self._local, self.token = host.lower(), _is_loopback(address), token
        if token is None and not self._local:
            raise OptionError(
                f"Other machines can reach {host}, so the service needs a token. "
                "Set WENLEI_TOKEN to a long random string, or leave out --host to serve this machine only."
            )
        if token is not None and not re.fullmatch("[!-~]+", token):
            raise OptionError("The token must be ASCII letters, digits or punctuation, with no spaces, and not empty.")

    def check(self, request: Request, public: bool) -> None:
        headers = request.headers
        # A web site can point its own name at 127.0.0.1, and then read the answers in its visitors' browsers.
        if self._local and not _names_this_machine(host := headers.get("host", ""), self._host):
            raise HTTPException(403, f"The Host {host!r:.80} is not this machine. Use localhost or 127.0.0.1.")
        if public:
            return
        if headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.method == "POST":
            raise HTTPException(403, "The pages of another web site may not call this service. Call it from a server.")
        if self.token is not None:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), self.token.encode()):
                raise HTTPException(
                    401,
                    'The token is missing or wrong. Send the header "Authorization: Bearer TOKEN".',
                    {"WWW-Authenticate": "Bearer"},
                )
