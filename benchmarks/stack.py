"""What the hosted form adds: a fan-out on the local stack, and the sandbox's cold start."""

import json
import platform
import statistics
import sys
import time
import uuid
from dataclasses import replace
from typing import Any

import msgspec

from benchmarks.measure import compare, opensearch, report, seconds
from infra import template
from infra.local import emulator
from infra.local.runtime import Blueprint
from infra.local.stack import Stack
from sac import Client
from sac_agent.limits import SLICES
from sac_sandbox.port import Setting, Start
from sac_sdk import wire
from sac_sdk.filters import View

BRANCHES = 200
COLD_STARTS = 15
LIBRARIES = """
import backports.zstd, botocore.session, msgspec, opensearchpy, pydantic_monty, Stemmer
from aws_lambda_powertools import Logger

def handler(event, context):
    return {}
"""


def empty(event: dict[str, Any], context: object) -> object:
    """Leads the state machine through one Map of as many iterations, doing nothing."""
    fan_out = {"next": "fan_out", "tasks": [{}] * SLICES, "concurrency": 3, "task": {}, "round": 1}
    return fan_out if event.get("round") == 0 else {"next": "done"}


def branches(stack: Stack, client: Client) -> None:
    function = stack.deployment.resources["EmptyFunction"].arn
    stack.switchboard.policies["runs"].append(
        {"Effect": "Allow", "Action": "*", "Resource": function}
    )
    machine = stack.states.create_state_machine(
        name="empty",
        definition=stack.definition({"Agent": function, "Merge": function}),
        roleArn=stack.deployment.resources["RunsRole"].arn,
    )["stateMachineArn"]

    def empty_map() -> None:
        arn = stack.states.start_execution(
            stateMachineArn=machine, name=uuid.uuid4().hex, input='{"task": {}, "round": 0}'
        )["executionArn"]
        while (status := stack.states.describe_execution(executionArn=arn)["status"]) == "RUNNING":
            time.sleep(0.1)
        assert status == "SUCCEEDED"

    def product() -> None:
        run = client.run(code=f"len(parallel(lambda n: None, range({BRANCHES})))")
        assert (run.status, run.steps[0].output.strip()) == ("completed", str(BRANCHES))

    name = f"{BRANCHES} empty branches on the local stack"
    compare(name, product, empty_map, at_most=3, baseline_name="an empty Map", rounds=5)


def cold_start(stack: Stack) -> None:
    emulator.build()
    ours = stack.functions.blueprints[stack.deployment.resources["SandboxFunction"].arn]
    ours = replace(ours, variables=ours.variables | {"AWS_ACCESS_KEY_ID": "benchmark"})
    (stack.folder / "libraries.py").write_text(LIBRARIES)
    bare = replace(
        ours, handler="libraries.handler", artifacts=(str(stack.folder), *ours.artifacts[1:])
    )
    step = {
        "setting": Setting(view=View("bench"), seconds=10, index_calls=1),
        "job": Start("x = 1"),
    }
    payload = msgspec.json.encode(
        wire.WireRequest(method="run", arguments=msgspec.msgpack.encode(step))
    )

    def first_reply(blueprint: Blueprint) -> float:
        environment = emulator.Emulated(blueprint)  # it starts Python only when invoked
        replies = []
        try:
            return seconds(lambda: replies.append(environment.invoke(payload)))
        finally:
            environment.kill()
            assert not replies[0].failed and "error" not in json.loads(replies[0].payload), replies

    taken = [(first_reply(ours), first_reply(bare)) for _ in range(COLD_STARTS)]
    product, baseline = (statistics.median(each) * 1e3 for each in zip(*taken, strict=True))
    name = "The sandbox's cold start, with its first step"
    report(name, product, baseline, at_most=1.3, baseline_name="importing its libraries")


def main() -> None:
    source = template.read()
    source["Resources"]["EmptyFunction"] = {
        "Type": "AWS::Serverless::Function",
        "Properties": {
            "Handler": "benchmarks.stack.empty",
            "Role": {"Fn::GetAtt": ["Roles", "Outputs.Merge"]},
            "Timeout": 30,
        },
    }
    parameters = {"IndexPrefix": f"b{uuid.uuid4().hex[:8]}-"}
    with (
        opensearch() as url,
        Stack(url, source=source, parameters=parameters) as stack,
        Client(environ=stack.environment, collection="bench") as client,
    ):
        client.api.call("POST", "/v1/collections", {"name": "bench"})
        try:
            branches(stack, client)
            if (sys.platform, platform.machine()) == ("linux", "x86_64"):
                cold_start(stack)
            else:
                print("Skipped the cold start: the built functions need Linux on x86_64.")
        finally:
            client.api.call("DELETE", "/v1/collections/bench")


if __name__ == "__main__":
    main()
