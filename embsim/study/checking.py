"""Checking parts of a study file. Mistakes are noted in the file, and the rest is still checked."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from embsim.settings import Settings, mistakes_in, suggestion
from embsim.study.yaml_file import Place, YamlFile

Model = TypeVar("Model", bound=BaseModel)
_SETTING_TYPES: dict[str, Any] = {each.name: each.type for each in fields(Settings)}


def section(file: YamlFile, name: str, kind: type) -> Any:
    found = file.content.get(name) if isinstance(file.content, dict) else None
    return found if isinstance(found, kind) else kind()


def validated(model: type[Model], raw: Any, place: Place, file: YamlFile, also: Any = ()) -> Model | None:
    """Unknown keys are reported and passed over, so that the rest can still be checked."""
    if not isinstance(raw, dict):
        file.complain(
            place, f"must have the keys {', '.join(n for n, f in model.model_fields.items() if f.is_required())}."
        )
        return None
    for key in raw.keys() - model.model_fields.keys() - set(also):
        file.complain((*place, key), f"is not known. {suggestion(key, [*model.model_fields, *also])}")
    try:
        return model.model_validate({key: value for key, value in raw.items() if key in model.model_fields})
    except ValidationError as error:
        for each in error.errors():
            message = (
                "is missing. Add it." if each["type"] == "missing" else f"{each['msg']}, not {each['input']!r:.60}."
            )
            file.complain((*place, *each["loc"]), message)
        return None


def valid_settings(raw: Mapping[str, Any], place: Place, file: YamlFile) -> dict[str, Any]:
    values = {}
    for name, value in raw.items():
        try:
            values[name] = TypeAdapter(_SETTING_TYPES.get(name, Any)).validate_python(value)
        except ValidationError:
            values[name] = value
    for name, mistake in list(mistakes_in(values)):
        file.complain((*place, name), mistake)
        del values[name]
    return values
