"""Makes every write to the index, for the api and ingest functions."""

from collections.abc import Callable

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.index import index, models
from functions.logs import logger
from sac_ingest.writer import IndexWriter
from sac_sdk import wire

writer = IndexWriter(index, models)
methods: dict[str, Callable[..., object]] = {
    "create": writer.create,
    "put": writer.put,
    "delete": writer.delete,
    "prune": writer.prune,
    "mark_reread": writer.mark_reread,
    "drop": writer.drop,
    "absent": writer.absent,
    "propose": index.propose,
    "attach": index.attach,
    "wake": lambda: None,
}


@logger.inject_lambda_context
def handler(event: object, context: LambdaContext) -> object:
    return wire.serve(event, methods)
