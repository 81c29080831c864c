"""The routes behind API Gateway: a REST proxy event in, a proxy reply out."""

import base64
import json
import time
from typing import Any
from urllib.parse import unquote

from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEvent
from aws_lambda_powertools.utilities.typing import LambdaContext

from sac_api import app, limits
from sac_api.http.messages import BINARY, XLSX, HttpReply, HttpRequest
from sac_api.services import Services
from sac_sdk.errors import Invalid, SacError, TooLarge

WORKING_SHARE = 0.8  # of the time that is left; the rest is for saving the run and replying
LEAST_SHARE = 0.2  # of the function's time, however long the request took to get here
BINARY_TYPES = (BINARY, XLSX)  # as in template.yaml


def resolve(services: Services, event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    proxy = APIGatewayProxyEvent(event)
    request = _request(proxy, time.monotonic() + _seconds_left(proxy, context) * WORKING_SHARE)
    reply = app.handle(services, request)
    accepted = request.headers.get("accept", "").partition(",")[0].strip()
    if reply.content_type in BINARY_TYPES and accepted not in BINARY_TYPES:
        advice = f"Send `Accept: {BINARY}`, or the gateway would turn this file into text."
        reply = HttpReply.error(Invalid(advice))
    return _response(reply)


def _seconds_left(event: APIGatewayProxyEvent, context: LambdaContext) -> float:
    """The function has the gateway's time-out, but the gateway's also counts a cold start."""
    whole = context.get_remaining_time_in_millis() / 1000
    received = (event.get("requestContext") or {}).get("requestTimeEpoch")
    used = max(0, time.time() - received / 1000) if received else 0
    return max(whole - used, whole * LEAST_SHARE)


def _path(event: APIGatewayProxyEvent) -> str:
    """`path` keeps a custom domain's base path; the greedy parameter never does."""
    if event.get("resource") == "/":
        return "/"
    proxy = event.path_parameters.get("proxy")
    return f"/{proxy}" if proxy and event.get("resource") == "/{proxy+}" else event.path


def _request(event: APIGatewayProxyEvent, ends: float) -> HttpRequest:
    headers = {name.lower(): value for name, value in event.headers.items()}
    body, path = event.body or "", _path(event)
    asked = (event.get("requestContext") or {}).get("path") or event.path
    prefix = asked.rstrip("/").removesuffix(path.rstrip("/"))
    return HttpRequest(
        method=event.http_method,
        path=unquote(path),
        query=event.get("queryStringParameters") or {},
        headers=headers,
        body=base64.b64decode(body) if event.is_base64_encoded else body.encode(errors="replace"),
        root=f"{headers.get('x-forwarded-proto', 'https')}://{headers.get('host', '')}{prefix}",
        ends=ends,
    )


def _response(reply: HttpReply) -> dict[str, Any]:
    is_binary = reply.content_type in BINARY_TYPES
    try:
        body = (base64.b64encode(reply.whole()) if is_binary else reply.whole()).decode()
    except SacError as error:
        return _response(HttpReply.error(error))
    # Lambda's limit is on the reply as JSON, in which the body is one escaped string.
    if len(json.dumps(body)) > limits.LAMBDA_REPLY_BYTES:
        advice = (
            f"The reply is over {limits.LAMBDA_REPLY_BYTES:,} bytes, the most that Lambda sends. "
            "Ask for less, or page with `limit` and `cursor`; `sac runs show ID --out FILE` does."
        )
        return _response(HttpReply.error(TooLarge(advice)))
    headers = {"Content-Type": reply.content_type, **reply.headers}
    return {
        "statusCode": reply.status,
        "multiValueHeaders": {name: [value] for name, value in headers.items() if value},
        "body": body,
        "isBase64Encoded": is_binary,
    }
