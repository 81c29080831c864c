"""Puts the parts together, as the template says."""

import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self
from unittest import mock
from urllib.parse import urlsplit

import boto3
from moto.core.config import default_user_config

from infra import template
from infra.local.aws import Aws
from infra.local.calls import Hook, Server, Switchboard
from infra.local.domain import Domain
from infra.local.files import FileEvents
from infra.local.functions import Functions
from infra.local.gateway import Gateway
from infra.local.runtime import Blueprint, Forked, Runtime
from infra.parameters import with_reranker
from infra.template import REGION, ROOT, Deployment, Resource
from sac_agent.stores.s3 import S3Store
from sac_api import keys


class Stack:
    """Use it in a `with`. `parameters` are the template's."""

    def __init__(
        self,
        index_url: str,
        *,
        port: int = 0,
        key: str | None = None,
        parameters: dict[str, Any] | None = None,
        source: dict[str, Any] | None = None,  # in place of template.yaml
        runtime: Runtime = Forked,
        patient: bool = True,  # if not, each of the state machine's retries waits one second
    ) -> None:
        self.index_url, self.port, self.patient = index_url, port, patient
        self.key = key or keys.new_secret()
        self.parameters, self.reranker = with_reranker(parameters or {})
        self.source = source or template.read()
        self.name = f"local-{uuid.uuid4().hex[:6]}"
        self.deployment = Deployment(self.source, self.name, self.parameters)
        self.switchboard = Switchboard()
        self.functions = Functions(self.switchboard, runtime)

    def __enter__(self) -> Self:
        with ExitStack() as parts:
            self.folder = Path(tempfile.mkdtemp(prefix="sac-local-"))
            parts.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.log = self.folder / "functions.log"
            self.log.touch()
            self.gateway = Gateway(self.functions)
            self.domain = Domain(self.functions, self.index_url)
            self.files = parts.enter_context(closing(FileEvents(self.functions, self.deployment)))
            self.front = parts.enter_context(closing(Server(self.gateway, self.port)))
            self.aws = parts.enter_context(closing(Server(Aws(self.functions, self.files.observe))))
            self.search = parts.enter_context(closing(Server(self.domain)))
            parts.callback(self.functions.close)
            # moto's Step Functions sends its tasks to this port, so the newest stack gets them.
            parts.enter_context(mock.patch.dict(os.environ, MOTO_PORT=str(self.aws.port)))
            self._create()
            self._configure()
            self.parts = parts.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.parts.close()

    @property
    def url(self) -> str:
        return f"{self.front.url}/{self.gateway.stage}"

    @property
    def environment(self) -> dict[str, str]:
        """What points the command and `sac.Client` at this stack."""
        return {"SAC_API_URL": self.url, "SAC_API_KEY": self.key}

    def client(self, service: Any) -> Any:
        return self.session.client(service, endpoint_url=self.aws.url)

    def history(self, run: str) -> list[dict[str, Any]]:
        """The events of all the executions that have carried a run."""
        executions = self.states.list_executions(stateMachineArn=self.machine, maxResults=1000)
        own = [each for each in executions["executions"] if each["name"].startswith(run)]
        return [
            event
            for each in sorted(own, key=lambda each: each["startDate"])
            for event in self.states.get_execution_history(executionArn=each["executionArn"])[
                "events"
            ]
        ]

    def definition(self, substitutions: dict[str, str]) -> str:
        """The state machine's file, filled in."""
        runs = self.deployment.resources["Runs"].properties
        text = (ROOT / runs["DefinitionUri"]).read_text()
        for name, value in (runs["DefinitionSubstitutions"] | substitutions).items():
            text = text.replace(f"${{{name}}}", value)
        return (
            text
            if self.patient
            else re.sub(r'("IntervalSeconds"|"BackoffRate"): \d+', r"\1: 1", text)
        )

    @contextmanager
    def hooked(self, hook: Hook) -> Iterator[None]:
        """Have `hook(call, proceed)` answer every invocation, AWS call and OpenSearch request."""
        self.switchboard.hooks.append(hook)
        try:
            yield
        finally:
            self.switchboard.hooks.remove(hook)

    @contextmanager
    def configured(self, **parameters: Any) -> Iterator[None]:
        """Redeploy with other values of the template's parameters, for a while."""
        before = self.parameters
        try:
            self.parameters = before | parameters
            self._configure()
            yield
        finally:
            self.parameters = before
            self._configure()

    def _create(self) -> None:
        default_user_config["stepfunctions"] = {"execute_state_machine": True}
        self.session = boto3.Session("operator", "local", region_name=REGION)
        self.s3, self.states = self.client("s3"), self.client("stepfunctions")
        self.bucket = self.deployment.resources["Bucket"].name
        self.s3.create_bucket(Bucket=self.bucket)
        self.store = S3Store(self.bucket, self.session, self.aws.url)
        keys.first_key(self.store, self.key)
        if self.reranker:
            self.store.put(f"models/{self.reranker.digest}", self.reranker.data)
        self.secrets: dict[str, str] = {}
        runs = self.deployment.resources["Runs"]
        self.machine = self.states.create_state_machine(
            name=runs.name, definition=self.definition({}), roleArn=runs.properties["Role"]
        )["stateMachineArn"]

    def _configure(self) -> None:
        deployment = self.deployment = Deployment(self.source, self.name, self.parameters)
        for secret in deployment.of_type("AWS::SecretsManager::Secret").values():
            if secret.arn not in self.secrets:
                self.secrets[secret.arn] = self.client("secretsmanager").create_secret(
                    Name=secret.name, SecretString=secret.properties["SecretString"]
                )["ARN"]
        functions = deployment.of_type("AWS::Lambda::Function")
        roles = {
            key.removesuffix("Function").lower(): each
            for key, each in functions.items()
            if "CodeUri" in each.properties
        }
        policies = {
            role: deployment.statements(each.properties["Role"])
            for role, each in (roles | {"runs": deployment.resources["Runs"]}).items()
        }
        self.switchboard.policies = json.loads(self._localized(json.dumps(policies)))
        domain = deployment.resources["Domain"]
        self.domain.arn = domain.arn
        options = domain.properties.get("AdvancedOptions", {})
        self.domain.explicit_indexes = (
            options.get("rest.action.multi.allow_explicit_index") != "false"
        )
        self.functions.update({each.arn: self._blueprint(r, each) for r, each in roles.items()})
        self.gateway.configure(deployment)

    def _localized(self, text: str) -> str:
        """With the addresses that are only known once the parts exist."""
        endpoint = self.deployment.resolve({"Fn::Sub": "https://${Network.Outputs.DomainEndpoint}"})
        for planned, real in {endpoint: self.search.url, **self.secrets}.items():
            text = text.replace(planned, real)
        return text

    def _blueprint(self, role: str, function: Resource) -> Blueprint:
        given = function.properties["Environment"]["Variables"]
        variables = {name: self._localized(str(value)) for name, value in given.items()}
        if "SAC_PROBE_TARGET" in variables:
            variables["SAC_PROBE_TARGET"] = f"localhost:{self.front.port}"
        variables |= {
            "AWS_DEFAULT_REGION": REGION,
            "AWS_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": self.aws.url,
            "AWS_SECRET_ACCESS_KEY": "local",
            "AWS_LAMBDA_FUNCTION_NAME": function.name,
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(function.properties["MemorySize"]),
            "PATH": os.defpath,
            "TZ": "UTC",
        }
        return Blueprint(
            role=role,
            handler=function.properties["Handler"],
            artifacts=self.deployment.artifacts(function),
            variables=variables,
            timeout=float(function.properties["Timeout"]),
            in_vpc="VpcConfig" in function.properties,
            index_ports=(self.search.port, urlsplit(self.index_url).port or self.search.port),
            aws_port=self.aws.port,
            log=self.log,
        )
