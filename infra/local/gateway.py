"""API Gateway, as the template sets it up: stage, routes, authorizer, limits and error shapes."""

import base64
import json
import re
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from werkzeug import Request, Response

from infra.iam import allows
from infra.local.calls import Call, Lost
from infra.local.functions import Functions
from infra.template import ACCOUNT, REGION, Deployment, Resource

ERRORS = {
    "ACCESS_DENIED": (403, "User is not authorized to access this resource"),
    "API_CONFIGURATION_ERROR": (500, "Internal server error"),
    "AUTHORIZER_FAILURE": (500, "null"),
    "DEFAULT_5XX": (502, "Internal server error"),
    "INTEGRATION_FAILURE": (504, "Internal server error"),
    "INTEGRATION_TIMEOUT": (504, "Endpoint request timed out"),
    "MISSING_AUTHENTICATION_TOKEN": (403, "Missing Authentication Token"),
    "REQUEST_TOO_LARGE": (413, "Request Too Long"),
    "THROTTLED": (429, "Too Many Requests"),
    "UNAUTHORIZED": (401, "Unauthorized"),
}
# By the status with which Lambda refuses a route's function.
INTEGRATION = {413: "REQUEST_TOO_LARGE", 429: "INTEGRATION_FAILURE"}


class Refused(Exception):
    """Its argument is a key of ERRORS."""


class Route(NamedTuple):
    resource: str
    method: str
    public: bool
    function: Resource


class Gateway:
    def __init__(self, functions: Functions) -> None:
        self.functions = functions
        self.integrations = ThreadPoolExecutor(256)
        self.lock = threading.Lock()

    def configure(self, deployment: Deployment) -> None:
        self.api = deployment.resources["Gateway"].properties
        self.stage = self.api["StageName"]
        self.binary = [each.replace("~1", "/") for each in self.api["BinaryMediaTypes"]]
        routes = [
            Route(each["Path"], each["Method"].upper(), "Auth" in each, function)
            for function in deployment.of_type("AWS::Lambda::Function").values()
            for event in function.properties.get("Events", {}).values()
            if event["Type"] == "Api" and (each := event["Properties"])
        ]
        self.routes = sorted(routes, key=lambda each: -len(each.resource.partition("{")[0]))
        self.routes.sort(key=lambda each: "{" in each.resource)
        self.verdicts: dict[str, tuple[float, dict[str, Any]]] = {}
        self.tokens, self.refilled = float("inf"), time.monotonic()

    def __call__(self, request: Request) -> Response:
        try:
            return self._answer(request)
        except Refused as refusal:
            return self.error(refusal.args[0])

    def _answer(self, request: Request) -> Response:
        # The gateway passes the path on as it came, with its escapes.
        asked = request.environ["RAW_URI"].partition("?")[0]
        stage, _, rest = asked.removeprefix("/").partition("/")
        if stage != self.stage:
            return Response('{"message":"Forbidden"}', 403, content_type="application/json")
        route, parameters = self._route(request.method, f"/{rest}")
        self._throttle()
        context = {
            "stage": stage,
            "path": asked,
            "httpMethod": request.method,
            "resourcePath": route.resource,
            "domainName": request.host,
            "requestId": str(uuid.uuid4()),
            "requestTimeEpoch": int(time.time() * 1000),
            "identity": {"sourceIp": request.remote_addr},
            **({} if route.public else {"authorizer": self._authorize(request, rest)}),
        }
        headers = {**request.headers, "X-Forwarded-Proto": "http"}
        query = request.args.to_dict(flat=False)
        body, is_binary = request.get_data(), request.mimetype in self.binary
        event = {
            "resource": route.resource,
            "path": f"/{rest}",
            "httpMethod": request.method,
            "headers": headers,
            "multiValueHeaders": {name: [value] for name, value in headers.items()},
            "queryStringParameters": {name: each[-1] for name, each in query.items()} or None,
            "multiValueQueryStringParameters": query or None,
            "pathParameters": parameters or None,
            "stageVariables": None,
            "requestContext": context,
            "body": (base64.b64encode(body) if is_binary else body).decode(errors="replace")
            or None,
            "isBase64Encoded": is_binary,
        }
        # Past its time-out the gateway answers, and the function goes on.
        pending = self.integrations.submit(self._invoke, route.function.arn, event, INTEGRATION)
        try:
            invocation = pending.result(float(route.function.properties["Timeout"]))
        except TimeoutError:
            raise Refused("INTEGRATION_TIMEOUT") from None
        accepted = request.headers.get("Accept", "").partition(",")[0].strip()
        return _response(invocation, accepts_binary=accepted in self.binary)

    def _route(self, method: str, path: str) -> tuple[Route, dict[str, str]]:
        for route in self.routes:
            pattern = re.escape(route.resource).replace(r"\{proxy\+\}", "(?P<proxy>.+)")
            found = re.fullmatch(pattern, path.rstrip("/") or "/")
            if found and route.method in (method, "ANY"):
                return route, found.groupdict()
        raise Refused("MISSING_AUTHENTICATION_TOKEN")

    def _throttle(self) -> None:
        (limits,) = self.api["MethodSettings"]
        with self.lock:
            now = time.monotonic()
            earned = (now - self.refilled) * float(limits["ThrottlingRateLimit"])
            self.tokens = min(self.tokens + earned, float(limits["ThrottlingBurstLimit"]))
            self.refilled = now
            if self.tokens < 1:
                raise Refused("THROTTLED")
            self.tokens -= 1

    def _authorize(self, request: Request, rest: str) -> dict[str, Any]:
        if not (token := request.headers.get("Authorization")):
            raise Refused("UNAUTHORIZED")
        authorizer = self.api["Auth"]["Authorizers"][self.api["Auth"]["DefaultAuthorizer"]]
        arn = f"arn:aws:execute-api:{REGION}:{ACCOUNT}:local/{self.stage}/{request.method}/{rest}"
        expires, verdict = self.verdicts.get(token, (0, {}))
        if expires < time.monotonic():
            event = {"type": "TOKEN", "authorizationToken": token, "methodArn": arn}
            reply = self._invoke(authorizer["FunctionArn"], event, {429: "AUTHORIZER_FAILURE"})
            verdict = json.loads(reply.data)
            if "policyDocument" not in verdict:
                refused = verdict.get("errorMessage") == "Unauthorized"
                raise Refused("UNAUTHORIZED" if refused else "AUTHORIZER_FAILURE")
            expires = time.monotonic() + authorizer["Identity"]["ReauthorizeEvery"]
            self.verdicts[token] = expires, verdict
        if not allows(verdict["policyDocument"]["Statement"], "execute-api:Invoke", arn):
            raise Refused("ACCESS_DENIED")
        return {"principalId": verdict["principalId"], **verdict.get("context", {})}

    def _invoke(self, function: str, event: dict[str, Any], errors: dict[int, str]) -> Response:
        body = json.dumps(event, ensure_ascii=False).encode()
        try:
            reply = self.functions.invoke(Call("gateway", "lambda:InvokeFunction", function, body))
        except Lost:
            raise Refused("INTEGRATION_TIMEOUT") from None
        if reply.status_code != 200:
            raise Refused(errors.get(reply.status_code, "API_CONFIGURATION_ERROR"))
        return reply

    def error(self, kind: str) -> Response:
        status, message = ERRORS[kind]
        responses = self.api["GatewayResponses"]
        chosen = responses.get(kind) or responses[f"DEFAULT_{status // 100}XX"]
        body = (
            chosen["ResponseTemplates"]["application/json"]
            .replace("$context.error.messageString", json.dumps(message))
            .replace("$context.error.responseType", kind)
            .replace("$context.requestId", str(uuid.uuid4()))
        )
        quoted = chosen.get("ResponseParameters", {}).get("Headers", {})
        headers = {name: value.strip("'") for name, value in quoted.items()}
        status = int(chosen.get("StatusCode", status))
        return Response(body, status, headers, content_type="application/json")


def _response(invocation: Response, *, accepts_binary: bool) -> Response:
    reply = json.loads(invocation.data)
    if "statusCode" not in reply:
        raise Refused("DEFAULT_5XX")
    headers = (reply.get("headers") or {}) | (reply.get("multiValueHeaders") or {})
    body = reply.get("body") or ""
    # Unless the first type that the request accepts is binary, base64 is passed on as it is.
    if reply.get("isBase64Encoded") and accepts_binary:
        body = base64.b64decode(body)
    return Response(body, reply["statusCode"], headers)
