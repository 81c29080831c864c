"""The calling side of `sac_sdk.wire`."""

import uuid
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import boto3
import msgspec
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from tenacity import (
    retry,
    retry_if_exception_type,
    stop_after_attempt,
    wait_exponential,
    wait_random,
)

from sac_agent.stores.s3 import S3Store
from sac_sdk import wire
from sac_sdk.errors import Throttled, Unavailable, error_named

if TYPE_CHECKING:
    from types_boto3_lambda import LambdaClient

LONGEST_INVOCATION = 900

# After a read time-out boto would invoke again, and the work would be done twice.
CONFIG = Config(
    retries={"total_max_attempts": 1},
    connect_timeout=3,
    read_timeout=LONGEST_INVOCATION + 5,
    max_pool_connections=32,
    tcp_keepalive=True,
)


class LambdaFunction:
    """Another function of the stack. `role` names it in messages."""

    def __init__(self, role: str, name: str, store: S3Store) -> None:
        self.role, self.name, self.store = role, name, store

    @cached_property
    def client(self) -> "LambdaClient":
        return boto3.client("lambda", config=CONFIG)

    def call(self, method: str, arguments: dict[str, Any], kind: Any = Any, run: str = "") -> Any:
        """Raises what the method raised; `Throttled` if it never began; else `Unavailable`."""
        folder = f"transit/{run or 'no-run'}/{uuid.uuid4().hex}"
        sent, received = f"{folder}/arguments", f"{folder}/result"
        data = msgspec.msgpack.encode(arguments)
        call = wire.WireRequest(method=method, result_url=self._presign("put", received))
        used = []
        try:
            if len(data) <= wire.INLINE_BYTES:
                call.arguments = data
            else:
                used.append(sent)
                self.store.put(sent, data)
                call.arguments_url = self._presign("get", sent)
            reply = self._invoke(msgspec.json.encode(call))
            if reply.error:
                raise error_named(reply.error.code, reply.error.message)
            if reply.result is None:
                used.append(received)
                if not (stored := self.store.get(received)):
                    raise Unavailable(f"The {self.role} function's result is missing from S3.")
                reply.result = stored.data
            return msgspec.msgpack.decode(reply.result, type=kind)
        finally:
            # The bucket's lifetime for transit/ removes whatever this leaves.
            with suppress(Unavailable):
                for key in used:
                    self.store.delete(key)

    def _presign(self, method: Any, key: str) -> str:
        return self.store.presign(method, key, LONGEST_INVOCATION)

    @retry(
        retry=retry_if_exception_type(Throttled),
        stop=stop_after_attempt(5),
        wait=wait_exponential(0.1, max=2, exp_base=3) + wait_random(0, 0.2),
        reraise=True,
    )
    def _invoke(self, payload: bytes) -> wire.WireResponse:
        try:
            response = self.client.invoke(FunctionName=self.name, Payload=payload)
            body = response["Payload"].read()
        except self.client.exceptions.TooManyRequestsException:
            raise Throttled(
                f"Lambda has no free slot for the {self.role} function. Try again, or ask AWS "
                "for a higher quota of concurrent executions."
            ) from None
        except ClientError as error:
            reason = error.response["Error"]["Code"]
        except BotoCoreError as error:
            reason = type(error).__name__
        else:
            if "FunctionError" not in response:
                return msgspec.json.decode(body, type=wire.WireResponse)
            reason = msgspec.json.decode(body).get("errorType", "no reason given")
        raise Unavailable(f"The {self.role} function failed ({reason}). Try again, or see its log.")
