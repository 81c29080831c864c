"""Every name that the first release offered is still there. `names-1.txt` lists them."""

import inspect
import re
from pathlib import Path

import click

import sac.command
import sac.eval
import sac.ingesting
import sac_sdk
from tests.limits.table import ROOT


def arguments(name, function):
    for n, one in enumerate(inspect.signature(function).parameters.values()):
        place = n if one.kind.name.startswith("POS") else ""
        required = "req" if one.default is one.empty else ""
        yield f"{name}({one.name} {one.kind.name} {place} {required})"


def python(client):
    yield from arguments("Client", sac.Client)
    owners = {"Client": client, "programs": client.programs, "api": client.api, "sdk": sac_sdk}
    for prefix, owner in (owners | {"eval": sac.eval, "ingesting": sac.ingesting}).items():
        for name in getattr(owner, "__all__", None) or dir(owner):
            if not name.startswith("_"):
                yield f"{prefix}.{name}"
                if inspect.isroutine(value := getattr(owner, name)):
                    yield from arguments(f"{prefix}.{name}", value)


def commands(command, path):
    yield path
    yield from (f"{path} {flag}" for p in command.params for flag in p.opts + p.secondary_opts)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def http(schema):
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            yield f"{method} {path} {operation['operationId']}"
            yield from (f"{method} {path} ?{one['name']}" for one in operation["parameters"])
    for name, shape in schema["components"]["schemas"].items():
        yield f"schema {name}"
        yield from (f"schema {name}.{field}" for field in shape.get("properties", {}))


def stack():
    template = (ROOT / "template.yaml").read_text("utf-8")
    for section in ("Parameters", "Outputs"):
        body = re.search(rf"(?ms)^{section}:\n(.*?)(^\w|\Z)", template)[1]
        yield from (f"{section} {name}" for name in re.findall(r"(?m)^  (\w+):", body))


def test_no_released_function_argument_flag_route_or_parameter_is_gone(tmp_path):
    released = Path(__file__).with_name("names-1.txt").read_text("utf-8").splitlines()
    with sac.Client(home=tmp_path, environ={}) as client:
        schema = client.api.call("GET", "/openapi.json")
        offered = {*python(client), *commands(sac.command.sac, "sac"), *http(schema), *stack()}
    assert [name for name in released if name not in offered] == []
