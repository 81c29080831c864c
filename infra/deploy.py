"""`make deploy`, `make key` and `make remove`."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from infra import template
from infra.bootstrap import SAM, uv
from infra.parameters import parameters_from, refusals, variables_for, with_reranker
from sac_agent.models import ModelSettings, model_from
from sac_agent.models.check import check_model
from sac_agent.stores.s3 import S3Store
from sac_api import keys
from sac_sdk.errors import Invalid, SacError
from sac_sdk.index.opensearch.versions import NEEDED, SERVERLESS, is_serverless, is_too_old
from sac_web.local import LocalWeb

# A function's name has 64 characters at most, and the longest ends in -authorizer.
STACK_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,52}")
SAM_CONFIG = template.ROOT / "samconfig.toml"
SPARE_SLOTS = 4  # for the api, authorizer and their sandbox, while a Map is at work
MODEL_SECONDS = 120
HIDDEN = "****"  # what CloudFormation shows of a key


def deploy(name: str, given: dict[str, str]) -> None:
    given, reranker = with_reranker(given)
    if problems := list(preflight(name, given)):
        raise Invalid("Nothing was deployed.\n" + "\n".join(f"- {each}" for each in problems))
    try_models(_values(name) | given)
    print("A first deploy takes 20 to 40 minutes, nearly all of it for OpenSearch.", flush=True)
    sam("build")
    with tempfile.TemporaryDirectory() as folder:
        # In a file, the model's key stays out of the list of processes. It is never empty, or SAM
        # would go back to the answers of a guided deploy; what it leaves out keeps its value.
        overrides = Path(folder, "parameters.yaml")
        overrides.write_text(json.dumps({"IndexPrefix": _values(name)["IndexPrefix"]} | given))
        options = ["--no-confirm-changeset", "--no-fail-on-empty-changeset", "--region", _region()]
        # `sam delete` removes the uploads under the prefix, so no two stacks may share one.
        options += ["--s3-prefix", name, "--parameter-overrides", f"file://{overrides}"]
        sam("deploy", "--stack-name", name, *options)
    if reranker:
        S3Store(_described(name).outputs["Bucket"]).put(f"models/{reranker.digest}", reranker.data)
    hand_over(name, another_key=False)


def preflight(name: str, given: dict[str, str]) -> Iterator[str]:
    """What would make the deploy fail, or leave a stack that cannot work."""
    if not STACK_NAME.fullmatch(name):
        yield "A stack's name starts with a letter, and has up to 53 letters, digits and hyphens."
        return
    if is_serverless(given.get("DomainEndpoint", "")):
        yield SERVERLESS
        return
    if refused := list(refusals(template.read()["Parameters"], given)):
        yield from refused
        return
    account = boto3.client("sts", _region()).get_caller_identity()["Account"]
    print(f"Deploying {name} to account {account} in {_region()}.")
    status, values = _described(name).status, _values(name) | given
    if status in ("ROLLBACK_COMPLETE", "ROLLBACK_FAILED", "DELETE_FAILED"):
        yield f"The stack is {status} and cannot be updated. Run `make remove` first."
    for parameter in ("ModelBaseUrl", "ReaderBaseUrl", "WebUrl"):
        if urlsplit(url := values[parameter]).hostname in ("localhost", "127.0.0.1", "::1"):
            yield f"Lambda cannot reach {url}. Change {parameter}, or unset its variable."
    try:
        LocalWeb.from_environment(variables_for(values))
    except Invalid as error:
        yield str(error)
    if values["Reranker"] and values["Semantic"] != "true":
        yield "A Reranker needs Semantic=true. To do without both, pass Reranker= too."
    if values["ModelProvider"] == "bedrock" and not values["Model"]:
        yield "Bedrock needs the id of a model. Set SAC_MODEL."
    limits = boto3.client("lambda").get_account_settings()["AccountLimit"]
    slots = limits["UnreservedConcurrentExecutions"]
    if (needed := 2 * int(values["MapConcurrency"]) + SPARE_SLOTS) > slots:
        yield (
            f"MapConcurrency={values['MapConcurrency']} needs {needed} Lambda slots "
            f"and the account has {slots}. Lower it, or ask AWS for a higher quota."
        )
    if not values["DomainEndpoint"]:
        versions = boto3.client("opensearch").list_versions(MaxResults=100)["Versions"]
        if values["SearchVersion"] not in versions:
            offered = ", ".join(each for each in versions if each.startswith("OpenSearch"))
            yield f"{_region()} has no {values['SearchVersion']}. Set SearchVersion to: {offered}."
        elif is_too_old(values["SearchVersion"]):
            yield f"SearchVersion is {values['SearchVersion']}. {NEEDED}"


def try_models(values: dict[str, str]) -> None:
    """What `sac doctor` would find after the long wait. It only warns, as this is not Lambda."""
    environ = variables_for(values) | {"AWS_REGION": _region()}
    planner, reader = ModelSettings.from_environment(environ), ModelSettings.for_reader(environ)
    for settings in filter(None, (planner, reader)):
        if not (model := model_from(settings)):
            print("No model's key is set, so questions will be refused. Searches will work.")
        elif settings.api_key == HIDDEN and settings.provider != "bedrock":
            print(f"{model.name} was not tried: its key is in the stack. `sac doctor` tries it.")
        else:
            print(f"Trying {model.name} at {model.address}.", flush=True)
            status, detail = check_model(model, MODEL_SECONDS, tools=settings is planner)
            stop = "The deploy goes on. To mend this first, press Ctrl-C."
            print(detail if status == "ok" else f"Warning: {detail}\n{stop}")


def hand_over(name: str, *, another_key: bool) -> None:
    outputs = _described(name).outputs
    if not outputs:
        raise Invalid(f"No stack {name} is deployed in {_region()}. Run `make deploy`.")
    store = S3Store(outputs["Bucket"])
    print(f"\nexport SAC_API_URL={outputs['Url']}")
    if another_key or not any(store.keys("keys/")):
        print(f"export SAC_API_KEY={keys.first_key(store)}  # shown only once")
    else:
        print("# Its keys are as they were. `make key` makes another.")
    print('curl -H "Authorization: Bearer $SAC_API_KEY" "$SAC_API_URL/v1/collections"')


def remove(name: str) -> None:
    status, outputs, _ = _described(name)
    if not status:
        raise Invalid(f"There is no stack {name} in {_region()}.")
    warning = f"This deletes {name} with its documents, runs, programs and keys. Type its name: "
    if input(warning).strip() != name:
        raise Invalid("Nothing was removed.")

    def delete() -> None:
        if "Bucket" in outputs:
            empty(outputs["Bucket"])
        sam("delete", "--stack-name", name, "--region", _region(), "--no-prompts")

    try:
        delete()
    except SacError:
        # A run may have written after the bucket was emptied, or a network interface lingered.
        print("Trying once more.", flush=True)
        delete()


def empty(bucket: str) -> None:
    """CloudFormation deletes only an empty bucket."""
    s3 = boto3.client("s3")
    try:
        # Otherwise the ingest function would answer the deletions with new objects.
        s3.put_bucket_notification_configuration(Bucket=bucket, NotificationConfiguration={})
    except s3.exceptions.NoSuchBucket:
        return
    for page in s3.get_paginator("list_objects_v2").paginate(Bucket=bucket):
        if found := page.get("Contents"):
            s3.delete_objects(Bucket=bucket, Delete={"Objects": [{"Key": o["Key"]} for o in found]})


def sam(*arguments: str) -> None:
    command = [uv(), "tool", "run", "--from", SAM, "sam", *arguments]
    if subprocess.call(command, cwd=template.ROOT):
        raise SacError(f"`sam {arguments[0]}` failed. Its output is above.")


def _region() -> str:
    if not (region := boto3.Session().region_name):
        raise Invalid("No AWS region is set. Export AWS_REGION, or run `aws configure`.")
    return region


class Described(NamedTuple):
    status: str | None
    outputs: dict[str, str]
    parameters: dict[str, str]


def _described(name: str) -> Described:
    cloudformation = boto3.client("cloudformation", _region())
    try:
        (stack,) = cloudformation.describe_stacks(StackName=name)["Stacks"]
    except ClientError as error:
        if "does not exist" in str(error):
            return Described(None, {}, {})
        raise
    return Described(
        stack["StackStatus"],
        {each["OutputKey"]: each["OutputValue"] for each in stack.get("Outputs", [])},
        {each["ParameterKey"]: each["ParameterValue"] for each in stack.get("Parameters", [])},
    )


def _values(name: str) -> dict[str, str]:
    """Each parameter as it is deployed, or else its default."""
    defaults = {key: str(each["Default"]) for key, each in template.read()["Parameters"].items()}
    return defaults | _described(name).parameters


def _saved() -> dict[str, str]:
    """Where `sam deploy --guided` last put a stack."""
    config = tomllib.loads(SAM_CONFIG.read_text())["default"]
    return {**config["global"]["parameters"], **config["deploy"]["parameters"]}


def main(argv: list[str] | None = None) -> None:
    saved = _saved()
    parser = argparse.ArgumentParser("python -m infra.deploy")
    parser.add_argument("action", choices=["up", "key", "remove"])
    parser.add_argument("stack", nargs="?", default=saved["stack_name"])
    parser.add_argument("--parameter", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args(argv)
    # The AWS CLI prefers AWS_REGION, and boto3 ignores it.
    if region := os.environ.get("AWS_REGION") or saved.get("region"):
        os.environ["AWS_DEFAULT_REGION"] = region
    if profile := saved.get("profile"):
        os.environ.setdefault("AWS_PROFILE", profile)
    try:
        match arguments.action:
            case "up":
                name = arguments.stack
                deployed = _described(name).parameters if STACK_NAME.fullmatch(name) else {}
                deploy(name, parameters_from(os.environ, arguments.parameter, deployed))
            case "key":
                hand_over(arguments.stack, another_key=True)
            case "remove":
                remove(arguments.stack)
    except SacError as error:
        sys.exit(str(error))
    except (BotoCoreError, ClientError) as error:
        sys.exit(
            f"AWS refused, or could not be reached: {error}\nCheck `aws sts get-caller-identity`."
        )
    except (EOFError, KeyboardInterrupt):
        sys.exit("\nStopped.")


if __name__ == "__main__":
    main()
