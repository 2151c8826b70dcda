"""The kinds of input that each method takes. The first is its default."""

from clustering.errors import OptionError
from clustering.reporting import listing

SPECTRAL_KINDS = ("table", "distances", "similarities", "kernel", "edges")
KINDS = {
    "spectral": SPECTRAL_KINDS,
    "correlation": ("edges", "similarities", "table", "distances"),
    "consensus": ("labelings", "table"),
    "embedding": SPECTRAL_KINDS,
    "distances": ("table", "distances", "kernel", "edges"),
}


def checked_kind(method: str, kind: str | None) -> str:
    kinds = KINDS[method]
    if kind is not None and kind not in kinds:
        raise OptionError(
            "unknown_kind",
            f"The method {method!r} does not take the kind {kind!r}, only {listing(kinds)}.",
        )
    return kind or kinds[0]
