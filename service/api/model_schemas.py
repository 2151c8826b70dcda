"""The shapes of the models routes' requests and answers."""

from marshmallow import Schema, fields

from service.api.schemas import LabelsSchema, Moment, WarningSchema
from service.api.spec import FILE, TABLE

PREDICTION_BODY = {
    "required": True,
    "content": {
        media_type: {
            "schema": {
                "type": "object",
                "properties": {name: shape},
                "required": [name],
                "additionalProperties": False,
            }
        }
        for media_type, name, shape in (
            ("application/json", "data", TABLE),
            ("multipart/form-data", "file", FILE),
        )
    },
}


class KeepSchema(Schema):
    job = fields.String(required=True, metadata={"description": "A spectral job on a table."})


class ModelColumnSchema(Schema):
    name = fields.String(required=True)
    type = fields.String(required=True)


class ListedModelSchema(Schema):
    id = fields.String(required=True)
    job = fields.String(required=True)
    created_at = Moment(required=True)
    n_clusters = fields.Integer(required=True)
    size_bytes = fields.Integer(required=True)


class ModelSchema(ListedModelSchema):
    columns = fields.List(fields.Nested(ModelColumnSchema), required=True)
    id_column = fields.String(allow_none=True)


class ModelPageSchema(Schema):
    models = fields.List(fields.Nested(ListedModelSchema), required=True)
    next_cursor = fields.String(allow_none=True)


def _flag(description: str) -> fields.Field:
    return fields.List(fields.Boolean(), required=True, metadata={"description": description})


class PredictionSchema(LabelsSchema):
    confidence = fields.List(fields.Float(), required=True)
    unseen = _flag("Whether the row has a level that the training rows lacked.")
    missing = _flag("Whether the row has a missing cell.")
    far = _flag("Whether the row is far from all the training rows.")
    warnings = fields.List(fields.Nested(WarningSchema), required=True)
