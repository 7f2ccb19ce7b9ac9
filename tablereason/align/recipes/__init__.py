"""A recipe is a module here with `Options` and `build(options)`, and a line in RECIPES."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from tablereason.errors import SetupError

if TYPE_CHECKING:
    from tablereason.align.recipe import Recipe

# Modules by name, since importing one imports torch.
RECIPES = {
    "disco": f"{__name__}.disco",
    "recognition": f"{__name__}.recognition",
    "table-llava": f"{__name__}.table_llava",
    "diva": f"{__name__}.diva",
    "twin-t": f"{__name__}.twin_t",
}


def find_recipe(name: str, options: Mapping[str, Any]) -> "Recipe":
    from pydantic import ValidationError

    if name not in RECIPES:
        raise SetupError(f"There is no recipe {name!r}. Choose from {', '.join(RECIPES)}.")
    module = import_module(RECIPES[name])
    try:
        return module.build(module.Options(**options))
    except ValidationError as error:
        fault = error.errors()[0]
        raise SetupError(
            f"The option {'.'.join(map(str, fault['loc']))} is wrong ({fault['msg']}). "
            f"The options of {name} are {', '.join(module.Options.model_fields)}."
        ) from None
