"""The endpoint of every AWS client: invocations go to the real handlers, the rest to moto."""

import json
import re
import threading
from collections.abc import Callable
from io import BytesIO
from typing import Any

from moto.server import DomainDispatcherApplication, create_backend_app  # type: ignore[attr-defined]
from werkzeug import Request, Response

from infra.local.calls import OPERATOR, Call
from infra.local.functions import Functions
from infra.template import ACCOUNT, REGION

STATE_MACHINE_KEY = "ak"  # what moto's Step Functions signs its tasks with
_CREDENTIAL = re.compile(r"(?:^|Credential=)(\w+)/\d+/[\w-]+/([\w-]+)/aws4_request")


def signer(request: Request, functions: Functions) -> tuple[str, str, Callable[[], None]]:
    """Who signed a request, for which service, and how to kill them."""
    signature = request.args.get("X-Amz-Credential") or request.headers.get("Authorization", "")
    found = _CREDENTIAL.search(signature)
    key, service = found.groups() if found else ("", "")
    if living := functions.living.get(key):
        return living[0].role, service, living[1].kill
    return "runs" if key == STATE_MACHINE_KEY else OPERATOR, service, lambda: None


class Aws:
    def __init__(self, functions: Functions, on_s3: Callable[[Request, Response], None]) -> None:
        self.functions, self.on_s3 = functions, on_s3
        self.moto = DomainDispatcherApplication(create_backend_app)
        self.moto_s3 = create_backend_app("s3")  # finding it anew would add a fifth to each call
        # moto checks a write's condition and makes the write in two steps.
        self.s3_lock = threading.Lock()

    def __call__(self, request: Request) -> Response:
        caller, service, kill = signer(request, self.functions)
        body = request.get_data()
        call = Call(caller, *_permission(service, request, body), body, kill)
        shut_in = any(b.role == caller and b.in_vpc for b in self.functions.blueprints.values())
        if shut_in and service != "s3":
            return call.refusal(403, "NoRoute", f"{caller} is in the VPC, which reaches only S3")
        if call.action == "lambda:InvokeFunction":
            return self.functions.invoke(call)
        return self.functions.switchboard.place(
            call, lambda: self._s3(request) if service == "s3" else _passed(request, self.moto)
        )

    def _s3(self, request: Request) -> Response:
        with self.s3_lock:
            response = _passed(request, self.moto_s3)
            self.on_s3(request, response)
        return response


def _passed(request: Request, app: Any) -> Response:
    """The body has been read, and a hook may pass a request on twice."""
    body = request.get_data()
    environ = {**request.environ, "wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
    return Response.from_app(app, environ, buffered=True)


def _permission(service: str, request: Request, body: bytes) -> tuple[str, str]:
    """The IAM action and resource of a request."""
    if service == "lambda" and request.path.endswith("/invocations"):
        name = request.path.split("/")[3].rpartition(":")[2]
        return "lambda:InvokeFunction", f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{name}"
    if service == "s3":
        resource = f"arn:aws:s3:::{request.path.removeprefix('/')}"
        if "/" not in resource:
            listing = request.method in ("GET", "HEAD")
            return "s3:ListBucket" if listing else f"s3:{request.method.title()}Bucket", resource
        verb = {"HEAD": "Get", "POST": "Put"}.get(request.method, request.method.title())
        return f"s3:{verb}Object", resource
    if target := request.headers.get("X-Amz-Target"):
        fields: dict[str, Any] = json.loads(body)
        resource = (
            fields.get("stateMachineArn")
            or fields.get("executionArn")
            or fields.get("SecretId")
            or "*"
        )
        return f"{service}:{target.rpartition('.')[2]}", resource
    return f"{service}:{request.method}", request.path
