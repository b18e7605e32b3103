"""The base of every group of settings, and the wording of what is wrong with one."""

import os
import re
import reprlib
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic.fields import FieldInfo

from drone_sim.errors import InputError, unknown


class Section(BaseModel):
    """Settings that refuse unknown keys, NaN and infinity."""

    model_config = ConfigDict(allow_inf_nan=False, frozen=True, defer_build=True, serialize_by_alias=True)

    @classmethod
    def described(cls) -> dict[str, FieldInfo]:
        """The fields, under the names that users write."""
        return {field.alias or name: field for name, field in cls.model_fields.items()}

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if isinstance(values, dict):
            known = cls.described()
            for key in values:
                if key not in known:
                    raise ValueError(unknown("key", str(key), known))
        return values


SectionT = TypeVar("SectionT", bound=BaseModel)


def _comma_list(value: Any) -> Any:
    """`a,b`, `[a, b]` and `["a,b", c]` as one flat list. A file's name may hold a comma."""
    if value is None:
        return []
    items = value if isinstance(value, list | tuple) else [value]
    groups = ([str(item)] if os.path.isfile(str(item)) else str(item).split(",") for item in items)  # noqa: PTH113
    return [part.strip() for group in groups for part in group if part.strip()]


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _scientific(value: Any) -> Any:
    return float(value) if isinstance(value, str) and re.fullmatch(r"[\d.]+[eE][+-]?\d+", value) else value


def absolute(path: str | Path) -> Path:
    """The path with `~` expanded, good from any working directory."""
    try:
        return Path(path).expanduser().absolute()
    except RuntimeError:  # `~name` where no such user exists is an ordinary file name
        return Path(path).absolute()


CommaList = BeforeValidator(_comma_list)
OneOrMany = BeforeValidator(_as_list)
Whole = Annotated[int, BeforeValidator(_scientific)]
Name = Annotated[str, AfterValidator(lambda name: name.strip().lower())]
UserPath = Annotated[Path, AfterValidator(absolute)]


def validate(model: type[SectionT], values: Any, source: object, within: str = "") -> SectionT:
    """`values` as a `model`, or an error that names `source`, the key and the cause."""
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        error = failure.errors(include_url=False)[0]
    keys = [f"entry {key + 1}" if isinstance(key, int) else key for key in error["loc"]]
    cause, given = error["msg"].removeprefix("Value error, "), error["input"]
    cause = cause[0].lower() + cause[1:]
    if error["type"] == "model_type":
        cause = "expected lines of the form 'key: value'"
    if error["type"] not in ("value_error", "missing"):
        cause += ", got nothing" if given is None else f", got {reprlib.repr(given)}"
    if isinstance(given, str) and re.fullmatch(r"[+-]?\d+,\d+", given):
        cause += " (write a decimal point, not a comma)"
    where = ".".join(filter(None, [within, *keys])).replace(".entry", ", entry")
    raise InputError(": ".join(filter(None, [str(source or ""), where, cause])))
