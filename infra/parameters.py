"""The template's parameters, as `make deploy` and the local stack take them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sac_agent.models.settings import APIS, NO_KEY, READER, ModelSettings
from sac_sdk.semantic.packs import Pack, pack, split_name

# The embedded engine's settings, and the parameters that stand for them.
SETTINGS = {
    "SAC_INDEX_PREFIX": "IndexPrefix",
    "SAC_MAX_FETCHES": "MaxFetches",
    "SAC_MAX_SEARCHES": "MaxSearches",
    "SAC_MAX_SECONDS": "MaxSeconds",
    "SAC_MAX_STEPS": "MaxSteps",
    "SAC_MAX_TOKENS": "MaxTokens",
    "SAC_MODEL": "Model",
    "SAC_MODEL_API": "ModelApi",
    "SAC_MODEL_EFFORT": "ModelEffort",
    "SAC_MODEL_KEY": "ModelApiKey",
    "SAC_MODEL_PROVIDER": "ModelProvider",
    "SAC_MODEL_TIMEOUT": "ModelTimeout",
    "SAC_MODEL_URL": "ModelBaseUrl",
    "SAC_READER_API": "ReaderApi",
    "SAC_READER_EFFORT": "ReaderEffort",
    "SAC_READER_KEY": "ReaderApiKey",
    "SAC_READER_MODEL": "ReaderModel",
    "SAC_READER_PROVIDER": "ReaderProvider",
    "SAC_READER_URL": "ReaderBaseUrl",
    "SAC_RERANKER": "Reranker",
    "SAC_WEB": "Web",
    "SAC_WEB_ALLOW": "WebAllow",
    "SAC_WEB_DOMAINS": "WebDomains",
    "SAC_WEB_GATEWAY": "WebGateway",
    "SAC_WEB_KEY": "WebApiKey",
    "SAC_WEB_URL": "WebUrl",
}


def parameters_from(
    environ: Mapping[str, str], assignments: list[str], deployed: Mapping[str, str] | None = None
) -> dict[str, str]:
    """From the engine's settings, and then from arguments of the form Name=value."""
    settings = {name: environ[key] for key, name in SETTINGS.items() if environ.get(key)}
    given = settings | dict(each.partition("=")[::2] for each in assignments)
    # The provider decides whose variables hold the key, so that none gets another's. A deployed
    # "openai" may be only the default, so it does not count.
    chosen = {name: value for name, value in (deployed or {}).items() if value != "openai"} | given
    providers = {
        variable: chosen[name]
        for variable, name in SETTINGS.items()
        if name.endswith("Provider") and chosen.get(name) in APIS
    }
    given = _from_vendors_variables({**environ, **providers}) | given
    for role in ("Model", "Reader"):
        before, now = (deployed or {}).get(f"{role}Provider"), given.get(f"{role}Provider")
        if before is not None and now and before != now and "anthropic" in (before, now):
            given = {f"{role}BaseUrl": "", f"{role}Api": ""} | given  # the old server's
    if (before := (deployed or {}).get("Web")) and given.get("Web", before) != before:
        given = {"WebApiKey": NO_KEY, "WebUrl": ""} | given  # the old provider's
    return given


def _from_vendors_variables(environ: Mapping[str, str]) -> dict[str, str]:
    models = {"Model": ModelSettings.from_environment(environ)}
    reader = ModelSettings.for_reader(environ)
    if reader and reader.variables.provider == READER.provider:  # it has a server of its own
        models["Reader"] = reader
    found = {}
    for role, model in models.items():
        found[f"{role}ApiKey"] = model.api_key if model.api_key != NO_KEY else None
        found[f"{role}BaseUrl"] = model.base_url
        found[f"{role}Provider"] = "anthropic" if model.provider == "anthropic" else None
    return {name: value for name, value in found.items() if value}


def variables_for(parameters: Mapping[str, str]) -> dict[str, str]:
    """The settings that the functions will have."""
    return {
        variable: parameters[name]
        for variable, name in SETTINGS.items()
        if not (name.endswith("ApiKey") and parameters[name] == NO_KEY)
    }


def with_reranker(given: dict[str, Any]) -> tuple[dict[str, Any], Pack | None]:
    """The sandbox knows a model by its hash. The caller puts the pack in the bucket."""
    source = given.get("Reranker")
    if not source or split_name(source)[1]:
        return given, None
    model = pack(source)
    return given | {"Reranker": model.name, "Semantic": "true"}, model


def refusals(declared: dict[str, Any], given: dict[str, str]) -> Iterator[str]:
    """What CloudFormation would refuse, once everything had been built and uploaded."""
    for name, value in given.items():
        if not (rules := declared.get(name)):
            yield f"There is no parameter {name}. Choose from: {', '.join(declared)}."
        elif wanted := _wanted(rules, value):
            yield f"{name} must {wanted}."


def _wanted(rules: dict[str, Any], value: str) -> str | None:
    choices = [str(each) for each in rules.get("AllowedValues", [])]
    if choices and value not in choices:
        return f"be one of {', '.join(map(repr, choices))}"
    if not re.fullmatch(pattern := rules.get("AllowedPattern", "(?s).*"), value):
        return f"match {pattern}"
    least, most = rules.get("MinValue", 0), rules.get("MaxValue", float("inf"))
    if rules["Type"] == "Number" and not (value.isdecimal() and least <= int(value) <= most):
        return f"be a whole number from {least}" + (f" to {most}" if "MaxValue" in rules else "")
    return None
