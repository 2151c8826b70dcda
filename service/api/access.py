"""Who may call: the holder of an API key or, if there are no keys, this machine alone."""

import hashlib
import re

from flask import current_app, request

from worker.problems import ApiError
from worker.settings import Settings, is_loopback

# The pages, the spec and the health checks are open, because they tell nothing of any caller.
GUARDED = ("/v1/", "/metrics")


class Access:
    def __init__(self, settings: Settings) -> None:
        # Keys are looked up by digest, so the time that it takes tells nothing about them.
        self._owners = {_owner(key) for key in settings.keys}

    def check(self) -> None:
        if not self._owners:
            _refuse_other_sites()
        if request.path.startswith(GUARDED):
            self.caller()

    def caller(self) -> str:
        if not self._owners:
            return "local"
        scheme, _, key = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or (owner := _owner(key.strip())) not in self._owners:
            raise ApiError(401, "unauthorised", "Send an API key as 'Authorization: Bearer KEY'.")
        return owner


def access() -> Access:
    return current_app.extensions["access"]


def _owner(key: str) -> str:
    """The digest that identifies a key in Redis, in storage and in the log."""
    return hashlib.sha256(key.encode()).hexdigest()[:32]


def _refuse_other_sites() -> None:
    """A web page can make the user's browser call loopback, directly or by rebinding its name."""
    host = request.headers.get("Host", "localhost")
    if not is_loopback(re.sub(r":\d+$", "", host)):
        raise ApiError(
            403,
            "foreign_host",
            "Without API keys, the Host must be localhost or a loopback address.",
        )
    if request.headers.get("Origin") not in (None, f"http://{host}"):
        raise ApiError(
            403, "foreign_origin", "Without API keys, pages of another Origin may not call."
        )
