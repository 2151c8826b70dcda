"""The OpenAPI document, generated from the schemas and the catalogue of methods."""

from functools import cached_property
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import yaml
from flask import Flask, Response
from flask_smorest import Api

from clustering.methods import DEFAULT_METHOD, METHODS, Method
from clustering.options.declare import NameOr
from service.api.errors import PROBLEM_JSON
from service.api.schemas import KeepSchema, ProblemSchema

PREFER = {
    "name": "Prefer",
    "in": "header",
    "description": "`wait=N` holds the answer for up to N seconds, until the job ends.",
    "schema": {"type": "string"},
    "example": "wait=30",
}
IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A retry with the same key and body gives the same job, until that is erased.",
    "schema": {"type": "string"},
}
INLINE_DATA = {
    "description": 'Records, lists, {"columns", "data"}, or {"job": id} to reuse an input.',
    "anyOf": [
        {"type": "array", "items": {"anyOf": [{"type": "object"}, {"type": "array", "items": {}}]}},
        {"type": "object"},
    ],
}
FILE = {"type": "string", "format": "binary"}
KEEP_BODY = {"required": True, "content": {"application/json": {"schema": KeepSchema}}}
PREDICTION_BODY = {
    "required": True,
    "content": {
        media_type: {
            "schema": {
                "title": f"Prediction {name}",
                "type": "object",
                "properties": {name: shape},
                "required": [name],
                "additionalProperties": False,
            }
        }
        for media_type, name, shape in (
            ("application/json", "data", INLINE_DATA),
            ("multipart/form-data", "file", FILE),
        )
    },
}


class FiedlerApi(Api):
    ERROR_SCHEMA = ProblemSchema
    DEFAULT_ERROR_RESPONSE_NAME = "Problem"

    def __init__(self, app: Flask) -> None:
        app.config.update(
            API_TITLE="Fiedler",
            API_VERSION=version("fiedler"),
            OPENAPI_VERSION="3.1.0",
            OPENAPI_URL_PREFIX="/",
            OPENAPI_SWAGGER_UI_PATH="/docs",
            # Addresses are relative, so that they hold under a proxy's path prefix.
            OPENAPI_SWAGGER_UI_URL="docs/assets/",
            # Swagger UI would otherwise send the spec's address to a public validator.
            OPENAPI_SWAGGER_UI_CONFIG={
                "validatorUrl": None,
                "url": "openapi.json",
                "showExtensions": True,
            },
        )
        super().__init__(app, spec_kwargs={"servers": [{"url": "."}]})
        self.ma_plugin.converter.add_attribute_function(_name_or)
        self.ma_plugin.converter.add_attribute_function(_unsent_default)
        for method in METHODS.values():
            self.spec.components.schema(method.options.__name__, schema=method.options.schema())
        content = {PROBLEM_JSON: {"schema": ProblemSchema}}
        for name in (self.DEFAULT_ERROR_RESPONSE_NAME, HTTPStatus(422).name):
            response = {"description": "A problem that names the cause.", "content": content}
            self.spec.components.response(name, response, lazy=True)
        self.spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
        # The empty alternative is a service on loopback, which has no keys.
        self.spec.options["security"] = [{"key": []}, {}]
        app.add_url_rule("/openapi.yaml", "spec", self._yaml)

    def register_blueprint(self, blp: Any, **options: Any) -> None:
        """Each operation is named for its function, as a generated client's will be."""
        super().register_blueprint(blp, **options)
        paths = self.spec.to_dict()["paths"]
        for rule in self._app.url_map.iter_rules():
            path = paths.get(rule.rule.replace("<", "{").replace(">", "}"), {})
            for verb in path.keys() & map(str.lower, rule.methods):
                path[verb]["operationId"] = rule.endpoint.rpartition(".")[2]

    def _yaml(self) -> Response:
        return Response(self._text, mimetype="application/yaml")

    @cached_property
    def _text(self) -> str:
        text = yaml.safe_dump(_plain(self.spec.to_dict()), sort_keys=False)
        # Python 3.13 renamed status 422, and the document should not depend on the Python.
        return text.replace("UNPROCESSABLE_ENTITY", "UNPROCESSABLE_CONTENT")


def submission_body() -> dict[str, Any]:
    """flask-smorest cannot describe a body that is JSON or multipart, so this does."""
    kinds = list(dict.fromkeys(kind for method in METHODS.values() for kind in method.kinds))
    form = {
        "file": FILE,
        "method": {"type": "string", "enum": list(METHODS), "example": DEFAULT_METHOD},
        "kind": {"type": "string", "enum": kinds, "example": "table"},
        "options": {"type": "string", "description": "The options as JSON text.", "example": "{}"},
    }
    return {
        "required": True,
        "content": {
            "application/json": {
                "schema": {"oneOf": [_json_submission(method) for method in METHODS.values()]},
                "example": {
                    "data": [
                        {"age": age, "plan": "pro" if age > 30 else "free"}
                        for age in (23, 25, 41, 44)
                    ],
                    "options": {"n_clusters": 2},
                },
            },
            "multipart/form-data": {
                "schema": {
                    "title": "Upload",
                    "type": "object",
                    "properties": form,
                    "required": ["file"],
                }
            },
        },
    }


def _json_submission(method: Method) -> dict[str, Any]:
    return {
        "title": method.name,
        "description": method.summary,
        "type": "object",
        "properties": {
            "method": {"const": method.name},
            "kind": {"type": "string", "enum": list(method.kinds), "x-default": method.kinds[0]},
            "data": INLINE_DATA,
            "options": {"$ref": f"#/components/schemas/{method.options.__name__}"},
        },
        "required": ["data"] if method.name == DEFAULT_METHOD else ["method", "data"],
        "additionalProperties": False,
    }


def _name_or(self: Any, field: Any, **kwargs: Any) -> dict[str, Any]:
    if not isinstance(field, NameOr):
        return {}
    named = {"type": "string", "enum": list(field.names)}
    kwargs["ret"].pop("type", None)
    return {"anyOf": [named, self.field2property(field.other), {"type": "null"}]}


def _unsent_default(self: Any, field: Any, **kwargs: Any) -> dict[str, Any]:
    """Generated clients send every `default`, and an option that does not apply is refused."""
    return {"x-default": kwargs["ret"].pop("default")} if "default" in field.metadata else {}


def _plain(value: Any) -> Any:
    """A copy in plain dicts and lists, in which YAML finds nothing to tag or alias."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
