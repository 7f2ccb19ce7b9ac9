"""Lets a wrapper run any model's vision side by itself, ahead of the model."""

from inspect import signature
from typing import Any


def vision_inputs(core: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of a forward call's arguments that `core.get_image_features` takes."""
    names = signature(core.get_image_features).parameters
    return {name: arguments[name] for name in names if arguments.get(name) is not None}


def give_features(arguments: dict[str, Any], features: Any) -> None:
    """Makes that call use these features in place of its pixels."""
    arguments.update(pixel_values=None, mm_encoder_outputs={"image": features})
