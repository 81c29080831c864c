"""python -m infra.local [--port N] [--parameter NAME=VALUE]..."""

import argparse
import json
import logging
import os
import re
import signal
import sys
from contextlib import ExitStack, suppress
from importlib.util import find_spec

from infra.local.stack import Stack
from infra.opensearch import Server
from infra.parameters import parameters_from
from sac_sdk.errors import SacError


def for_containers(stack: Stack) -> dict[str, dict[str, str]]:
    """Each function's variables, for a container whose credentials are no role's."""
    direct = {"SAC_INDEX_URL": stack.index_url, "SAC_INDEX_AUTH": ""}
    return {
        blueprint.artifacts[0]: {
            name: re.sub(r"127\.0\.0\.1|localhost", "host.docker.internal", value)
            for name, value in (blueprint.variables | direct).items()
            if name.startswith(("SAC_", "OPENAI_", "ANTHROPIC_", "AWS_ENDPOINT"))
        }
        for blueprint in stack.functions.blueprints.values()
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m infra.local", description="Run the stack locally.")
    parser.add_argument("--port", type=int, default=3000, help="0 takes any free one")
    parser.add_argument("--parameter", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args()
    parameters = {
        "Semantic": "true" if find_spec("onnxruntime") else "false",
        **parameters_from(os.environ, arguments.parameter),
    }
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        try:
            index = os.environ.get("SAC_INDEX_URL") or running.enter_context(Server()).url
            key = os.environ.get("SAC_API_KEY")
            stack = Stack(index, port=arguments.port, key=key, parameters=parameters)
            running.enter_context(stack)
        except (SacError, ValueError, RuntimeError) as error:
            sys.exit(str(error))
        print(f"export SAC_API_URL={stack.url} SAC_API_KEY={stack.key}")
        print(f"# Drop folder: s3://{stack.bucket}/drop/ at {stack.aws.url}")
        (stack.folder / "env.json").write_text(json.dumps(for_containers(stack), indent=2))
        print(f"# For sam local: --env-vars {stack.folder}/env.json")
        print(f"# Log: {stack.log}", flush=True)
        while True:
            signal.pause()


if __name__ == "__main__":
    main()
