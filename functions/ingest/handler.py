"""Reads uploaded and dropped files into documents. S3's events reach it through a queue."""

import json
import os
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.logs import logger
from sac_agent.hosts.lambda_clients import RemoteWriter
from sac_agent.stores.s3 import S3Store
from sac_ingest.hosted import events
from sac_ingest.hosted.bucket import Bucket

store = S3Store(os.environ["SAC_BUCKET"])
writer = RemoteWriter.from_environment(os.environ, store)
bucket = Bucket(store.client, store.bucket)


@logger.inject_lambda_context
def handler(event: dict[str, Any], context: LambdaContext) -> None:
    for message in event["Records"]:
        events.handle(json.loads(message["body"]), writer, bucket)
