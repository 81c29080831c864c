"""Reads uploaded and dropped files into documents, and draws the pages of uploaded PDFs.

S3's events reach it through a queue. The api function asks it for a page.
"""

import json
import os
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.logs import logger
from sac_agent.hosts.lambda_clients import RemoteWriter
from sac_agent.reading.forgetting import with_forgetting
from sac_agent.stores.s3 import S3Store
from sac_ingest.hosted import events, pictures
from sac_ingest.hosted.bucket import Bucket
from sac_ingest.hosted.originals import Original
from sac_ingest.hosted.pictures import PagePicture, Passage
from sac_sdk import wire

store = S3Store(os.environ["SAC_BUCKET"])
writer = with_forgetting(RemoteWriter.from_environment(os.environ, store), store)
bucket = Bucket(store.client, store.bucket)


def draw_page(original: Original, page: int, passages: list[Passage]) -> PagePicture:
    return pictures.draw_page(bucket, original, page, passages)


@logger.inject_lambda_context
def handler(event: dict[str, Any], context: LambdaContext) -> object:
    if "Records" not in event:
        return wire.serve(event, {"draw_page": draw_page})
    for message in event["Records"]:
        events.handle(json.loads(message["body"]), writer, bucket)
    return None
