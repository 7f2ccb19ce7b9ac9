"""A model's name, or a user's chat model, to an Endpoint."""

import json
import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel

from tablereason.defaults import DEFAULT_TIMEOUT
from tablereason.errors import AuthenticationError, MissingExtraError, SetupError, UnknownModelError
from tablereason.models import providers
from tablereason.models.endpoint import Endpoint
from tablereason.models.local.trained import WRAPPER_FILE, read_recipe

DEFAULT_MODEL = "local:HuggingFaceTB/SmolVLM-500M-Instruct"
VLLM_URL = "http://127.0.0.1:8000/v1"

_SMALL_PARAMETERS = 3e9
_KEY_VARIABLES = {
    "openai": ["OPENAI_API_KEY"],
    "anthropic": ["ANTHROPIC_API_KEY"],
    "google_genai": ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
}
_PROVIDERS = ("local", "vllm", "ollama", *_KEY_VARIABLES)
# By class name, since the providers' packages may not be installed.
_ENDPOINT_OF_CLASS = {
    "ChatAnthropic": providers.AnthropicEndpoint,
    "ChatGoogleGenerativeAI": providers.GeminiEndpoint,
    "ChatOllama": providers.OllamaEndpoint,
    "ChatLocal": providers.LocalEndpoint,
}


def connect(
    model: str | BaseChatModel | None = None,
    *,
    base_url: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    small: bool | None = None,
    needs_key: bool = True,
) -> Endpoint:
    """Nothing is loaded or sent until the first call; whoever makes none needs no key."""
    model = model or os.getenv("TABLEREASON_MODEL") or DEFAULT_MODEL
    if isinstance(model, str):
        provider, name = _split(model)
        chat = _chat_model(provider, name, base_url, timeout, needs_key)
        identity = json.dumps([model, address_of(chat), provider == "local" and _version(name)])
    elif isinstance(model, BaseChatModel) and not base_url:
        chat, identity = model, None
        name = str(getattr(chat, "model_name", None) or getattr(chat, "model", chat._llm_type))
    else:
        raise SetupError("`model` is a name, or a LangChain chat model without `base_url`.")
    is_small = _looks_small(name) if small is None else small
    return _endpoint_class(chat, name)(chat, name, timeout, is_small, identity)


def address_of(chat: BaseChatModel) -> str:
    client = getattr(chat, "root_client", chat)
    return str(getattr(client, "base_url", None) or getattr(chat, "anthropic_api_url", ""))


def _split(model: str) -> tuple[str, str]:
    provider, _, name = model.partition(":")
    if provider not in _PROVIDERS or not name:
        raise UnknownModelError(
            f"Unknown model {model!r}. Write PROVIDER:NAME, such as openai:gpt-5.4-mini; "
            f"the providers are {', '.join(_PROVIDERS)}."
        )
    return provider, name


def _chat_model(
    provider: str, name: str, base_url: str | None, timeout: float, needs_key: bool
) -> BaseChatModel:
    if base_url and not re.match(r"https?://[^/\s]+", base_url):
        raise SetupError(f"The base URL must start with http:// or https://, as in {VLLM_URL}.")
    if provider == "local":
        return _local_model(name, base_url)
    variables = _KEY_VARIABLES.get(provider, [])
    key = next(filter(None, map(os.getenv, variables)), "").strip()
    if needs_key and variables and not key and not (provider == "openai" and base_url):
        raise AuthenticationError(f"{provider}:{name} needs an API key. Set {variables[0]}.")
    settings: dict[str, Any] = {"base_url": base_url} if base_url else {}
    if provider == "vllm":  # it has its own variable, so that OpenAI's key never goes there
        key, settings = os.getenv("VLLM_API_KEY", ""), {"base_url": base_url or VLLM_URL}
    if provider == "ollama":
        settings["client_kwargs"] = {"timeout": timeout}
    else:
        settings |= {"api_key": key or "not-needed", "timeout": timeout, "max_retries": 0}
    # Streams add nothing to a reply that is parsed whole, and some servers leave out their usage.
    settings["disable_streaming"] = True
    if provider in ("openai", "vllm"):
        from tablereason.models.openai import DiscreetChatOpenAI

        return DiscreetChatOpenAI(model=name, use_responses_api=False, **settings)
    if not find_spec(f"langchain_{provider}"):
        package = f"langchain-{provider.replace('_', '-')}"
        # Before version 4, Google's package ignores our time-out and retries by itself.
        package = f"{package}>=4" if provider == "google_genai" else package
        raise MissingExtraError.of_packages(f"The provider {provider}", package)
    from langchain.chat_models import init_chat_model

    return init_chat_model(name, model_provider=provider, **settings)


def _local_model(name: str, base_url: str | None) -> BaseChatModel:
    if base_url:
        raise SetupError("The embedded model has no base URL. Name the server's model: vllm:NAME.")
    from tablereason.models.local import ChatLocal

    return ChatLocal(model=name)


def _endpoint_class(chat: BaseChatModel, name: str) -> type[Endpoint]:
    ancestors = [ancestor.__name__ for ancestor in type(chat).__mro__]
    if "BaseChatOpenAI" in ancestors:
        from tablereason.models.openai import CompatibleEndpoint, OpenAIEndpoint

        return OpenAIEndpoint if OpenAIEndpoint.serves(name) else CompatibleEndpoint
    return next(filter(None, map(_ENDPOINT_OF_CLASS.get, ancestors)), Endpoint)


def _version(name: str) -> list[tuple[str, int]]:
    """Tells a model folder from the same folder after more training."""
    return sorted((str(f.resolve()), f.stat().st_mtime_ns) for f in Path(name).glob("*.*"))


def _looks_small(name: str) -> bool:
    folder = Path(name)
    if (adapter := folder / "adapter_config.json").is_file():
        return _looks_small(json.loads(adapter.read_text())["base_model_name_or_path"])
    if (folder / WRAPPER_FILE).is_file() and not (folder / "config.json").is_file():
        return _looks_small(read_recipe(folder).get("base_model", ""))
    if weights := list(folder.glob("*.safetensors")):
        return sum(file.stat().st_size for file in weights) / 2 < _SMALL_PARAMETERS
    size = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([mb])(?![a-z])", name.lower())
    if size and (parameters := float(size[1]) * (1e6 if size[2] == "m" else 1e9)) >= 1e8:
        return parameters < _SMALL_PARAMETERS
    return "smolvlm" in name.lower()
