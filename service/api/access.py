"""Who may call: the holder of an API key or, if there are no keys, this machine alone."""

import hashlib
import re

from flask import g, request

from worker.problems import ApiError
from worker.settings import is_loopback

# The pages, the spec and the health checks are open, because they tell nothing of any caller.
GUARDED = ("/v1/", "/metrics")
# The owner of everything on a service without keys.
LOCAL = "local"


def check_access(owners: set[str]) -> None:
    if not owners:
        _refuse_other_sites()
    if request.path.startswith(GUARDED):
        owner = bearer(request.headers.get("Authorization", ""), owners) if owners else LOCAL
        if owner is None:
            raise ApiError(401, "unauthorised", "Send an API key as 'Authorization: Bearer KEY'.")
        g.owner = owner


def bearer(authorization: str, owners: set[str]) -> str | None:
    """Keys are looked up by digest, so the time that it takes tells nothing about them."""
    scheme, _, key = authorization.partition(" ")
    owner = owner_of(key.strip())
    return owner if scheme.lower() == "bearer" and owner in owners else None


def owner_of(key: str) -> str:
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
