"""Answers the gateway's requests, and takes a run as far as the gateway's time allows."""

import os
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.engine import engine, sandbox, store
from functions.logs import logger
from sac_agent.hosts.lambda_clients import RemoteWriter
from sac_agent.hosts.lambda_invoke import LambdaFunction
from sac_agent.reading.forgetting import with_forgetting
from sac_api.http import gateway
from sac_api.services import Services
from sac_ingest.hosted.bucket import Bucket
from sac_ingest.hosted.originals import Original
from sac_ingest.hosted.pictures import PagePicture, Passage

writer = with_forgetting(RemoteWriter.from_environment(os.environ, store), store)
bucket = Bucket(store.client, store.bucket)
ingest = LambdaFunction("ingest", os.environ["SAC_INGEST"], store)


def draw_page(original: Original, page: int, passages: list[Passage]) -> PagePicture:
    arguments = {"original": original, "page": page, "passages": passages}
    picture: PagePicture = ingest.call("draw_page", arguments, PagePicture)
    return picture


@logger.inject_lambda_context(correlation_id_path="requestContext.requestId")
def handler(event: dict[str, Any], context: LambdaContext) -> object:
    services = Services(
        store=store,
        sandbox=sandbox,
        writer=writer,
        engine=engine(),
        bucket=bucket,
        draw_page=draw_page,
    )
    return gateway.resolve(services, event, context)
