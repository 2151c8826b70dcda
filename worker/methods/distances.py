"""The `distances` method."""

from worker.methods.output import Rehearsal


def rehearsals() -> list[Rehearsal]:
    return []
