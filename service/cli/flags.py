"""A command-line flag for each option in the catalogue."""

import json
from contextlib import suppress
from typing import Any

import click
from marshmallow import fields

from worker.methods.catalogue import METHODS

SHORT_FLAGS = {"n_clusters": ["-k"]}


def option_flags() -> list[click.Option]:
    declared: dict[str, fields.Field] = {}
    for method in METHODS.values():
        declared = declared | method.options.schema()().fields | declared
    return [_flag(name, field) for name, field in declared.items()]


def _flag(name: str, field: fields.Field) -> click.Option:
    flag, help = "--" + name.replace("_", "-"), field.metadata["description"]
    if isinstance(field, fields.Boolean):
        return click.Option([f"{flag}/--no-{flag[2:]}"], default=None, help=help)
    parse = str if isinstance(field, fields.String) else _json_or_text
    return click.Option([*SHORT_FLAGS.get(name, []), flag], type=parse, metavar="VALUE", help=help)


def _json_or_text(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    return text
