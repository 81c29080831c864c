"""Searches the web and fetches its pages. Its role may read one secret, and nothing else."""

import os
from functools import lru_cache

from aws_lambda_powertools.utilities.parameters import get_secret
from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.logs import logger
from sac_sdk import wire
from sac_sdk.messages.web import Search, Visit, WebQuery
from sac_web.local import LocalWeb
from sac_web.port import PageRequest
from sac_web.settings import WebSettings

KEY_SECONDS = 300  # a new key in the secret is in use after this long


def search(queries: list[WebQuery]) -> list[Search]:
    return _web().search(queries)


def fetch(pages: list[PageRequest]) -> list[Visit]:
    return _web().fetch(pages)


def _web() -> LocalWeb:
    secret = os.environ.get("SAC_WEB_SECRET")
    return _web_with(str(get_secret(secret, max_age=KEY_SECONDS)) if secret else "")


@lru_cache(1)
def _web_with(key: str) -> LocalWeb:
    return LocalWeb(WebSettings.from_environment({**os.environ, "SAC_WEB_KEY": key}))


@logger.inject_lambda_context
def handler(event: object, context: LambdaContext) -> object:
    return wire.serve(event, {"search": search, "fetch": fetch})
