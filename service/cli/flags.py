"""A command-line flag for each option in the catalogue, in sections."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click
from marshmallow import fields, validate

from clustering.methods import METHODS
from clustering.options.declare import NameOr
from clustering.options.table import CommonOptions

SHORT_FLAGS = {"n_clusters": ["-k"]}
READING, COMPARING = "Reading the file", "Comparing rows"
READING_OPTIONS = {*CommonOptions.schema()().fields, "column_types", "level_order"} - {"seed"}
# A name may hold commas, since it runs to the next equals sign.
PAIR = re.compile(r"([^=]+)=([^,=]+)(?:,|$)")


class Flag(click.Option):
    """An option that is listed under a heading in the help."""

    def __init__(self, *arguments: Any, section: str, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.section = section


class Sectioned(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        # The command's own flags come first, then those of the catalogue.
        for flag in sorted(self.get_params(ctx), key=lambda flag: flag.name in OPTION_NAMES):
            if isinstance(flag, click.Option) and (record := flag.get_help_record(ctx)):
                sections.setdefault(getattr(flag, "section", "Options"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=26)


def option_flags() -> list[click.Parameter]:
    flags = [_flag(name, by_method) for name, by_method in _OPTION_FIELDS.items()]
    flags.sort(key=lambda flag: flag.section != READING)
    return [*flags]


def given_options(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _option_fields() -> dict[str, dict[str, fields.Field]]:
    """For each option, its field in each method that takes it."""
    by_method: dict[str, dict[str, fields.Field]] = {}
    for method in METHODS.values():
        for name, field in method.options.schema()().fields.items():
            by_method.setdefault(name, {})[method.name] = field
    return by_method


_OPTION_FIELDS = _option_fields()
OPTION_NAMES = frozenset(_OPTION_FIELDS)


def _flag(name: str, by_method: dict[str, fields.Field]) -> Flag:
    field, flag = next(iter(by_method.values())), "--" + name.replace("_", "-")
    if name in ("n_clusters", "seed"):
        section = "Options"
    elif len(by_method) < len(METHODS):
        section = f"For --method {', '.join(by_method)}"
    else:
        section = READING if name in READING_OPTIONS else COMPARING
    choices = list(dict.fromkeys(word for other in by_method.values() for word in _choices(other)))
    help = field.metadata["description"] + (f"  [{' | '.join(choices)}]" if choices else "")
    if "default" in field.metadata:
        help += f"  [default: {str(field.metadata['default']).lower()}]"
    attributes: dict[str, Any] = {"section": section, "help": help}
    if isinstance(field, fields.Boolean):
        return Flag([f"{flag}/--no-{flag[2:]}"], default=None, **attributes)
    if isinstance(field, fields.Dict):
        value = {fields.List: "A,B,C", fields.Nested: "JSON"}.get(type(field.value_field), "VALUE")

        def merged(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> Any:
            return {k: v for text in texts for k, v in _entries(text, field).items()} or None

        return Flag([flag], multiple=True, callback=merged, metavar=f"COLUMN={value}", **attributes)
    text = isinstance(field, fields.String)
    metavar = "NAME" if text else "NAME|N" if choices else "N"
    names = [*SHORT_FLAGS.get(name, []), flag]
    return Flag(names, type=str if text else _json_or_text, metavar=metavar, **attributes)


def _choices(field: fields.Field | None) -> Sequence[str]:
    if isinstance(field, NameOr):
        return [*field.names, "N"]
    if isinstance(field, fields.Dict):
        return _choices(field.value_field)
    rules = field.validators if field else ()
    return next((list(rule.choices) for rule in rules if isinstance(rule, validate.OneOf)), [])


def _entries(text: str, field: fields.Dict) -> dict[str, Any]:
    """A map as JSON, as `a=1,b=2`, or as one name and its list or object."""
    if isinstance(whole := _json_or_text(text), dict):
        return whole
    name, equals, value = text.partition("=")
    if equals and isinstance(field.value_field, fields.List):
        return {name: value.split(",")}
    if equals and isinstance(field.value_field, fields.Nested):
        return {name: _json_or_text(value)}
    if not text or PAIR.sub("", text):
        raise click.BadParameter(f"{text!r} is not COLUMN=VALUE, or several with commas between.")
    return {name.strip(): _json_or_text(value.strip()) for name, value in PAIR.findall(text)}


def _json_or_text(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    return text
