"""The store of a deployed stack: one S3 bucket."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from sac_agent.stores.port import ABSENT, Stored
from sac_sdk.errors import Conflict, Unavailable

ATTEMPTS = 4
CONFIG = Config(
    signature_version="s3v4",
    retries={"mode": "standard", "total_max_attempts": ATTEMPTS},
    connect_timeout=3,
    read_timeout=10,
    max_pool_connections=32,
    tcp_keepalive=True,
)


class S3Store:
    def __init__(
        self, bucket: str, session: boto3.Session | None = None, endpoint: str | None = None
    ) -> None:
        self.bucket = bucket
        # On AWS, a presigned URL must name the one S3 host that the sandbox's DNS firewall allows.
        naming: Any = {"addressing_style": "virtual", "us_east_1_regional_endpoint": "regional"}
        elsewhere = endpoint or os.environ.get("AWS_ENDPOINT_URL")
        config = CONFIG if elsewhere else CONFIG.merge(Config(s3=naming))
        self.client = (session or boto3).client("s3", endpoint_url=endpoint, config=config)
        self.client.meta.events.register("needs-retry.s3.PutObject", _pause_after_collision)  # type: ignore[arg-type]

    def get(self, key: str) -> Stored | None:
        with _failures("read", key):
            try:
                found = self.client.get_object(Bucket=self.bucket, Key=key)
            except self.client.exceptions.NoSuchKey:
                return None
            return Stored(found["Body"].read(), found["ETag"])

    def put(self, key: str, data: bytes, *, expect: str | None = None) -> str:
        condition: dict[str, Any] = {}
        if expect is not None:
            condition = {"IfNoneMatch": "*"} if expect == ABSENT else {"IfMatch": expect}
        with _failures("write", key):
            try:
                written = self.client.put_object(
                    Bucket=self.bucket, Key=key, Body=data, **condition
                )
            except ClientError as error:
                if error.response["Error"]["Code"] not in ("PreconditionFailed", "NoSuchKey"):
                    raise
                # When a reply is lost, boto's next attempt fails on the write that it made itself.
                retried = error.response["ResponseMetadata"]["RetryAttempts"]
                if retried and (stored := self.get(key)) and stored.data == data:
                    return stored.version
                raise Conflict(f"{key} was changed by another writer.") from None
            return written["ETag"]

    def delete(self, key: str) -> None:
        with _failures("delete", key):
            self.client.delete_object(Bucket=self.bucket, Key=key)

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        pages = self.client.get_paginator("list_objects_v2")
        with _failures("list", prefix):
            for page in pages.paginate(Bucket=self.bucket, Prefix=prefix, StartAfter=after):
                yield from (item["Key"] for item in page.get("Contents", []))

    def presign(self, method: Literal["get", "put"], key: str, seconds: int) -> str:
        """A URL that lets its holder read, or write, this one object."""
        return self.client.generate_presigned_url(
            f"{method}_object", {"Bucket": self.bucket, "Key": key}, ExpiresIn=seconds
        )


def _pause_after_collision(response: Any, attempts: int, **_: Any) -> float | None:
    """S3 answers 409 to conditional writes that overlap and asks for a retry; boto makes none."""
    collided = response is not None and response[0].status_code == 409
    return 0.05 * attempts if collided and attempts < ATTEMPTS else None


@contextmanager
def _failures(verb: str, key: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        reason = error.response["Error"]["Code"]
        raise Unavailable(f"S3 could not {verb} {key}: {reason}.") from error
    except BotoCoreError as error:
        raise Unavailable(f"S3 could not {verb} {key}: {type(error).__name__}.") from error
