"""Turns away a request without a good key before it costs an invocation of the api function."""

import os

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.logs import logger
from sac_agent.stores.s3 import S3Store
from sac_api.keys import authenticate
from sac_sdk.errors import Unauthorized

store = S3Store(os.environ["SAC_BUCKET"])


@logger.inject_lambda_context
def handler(event: dict[str, str], context: LambdaContext) -> object:
    try:
        caller = authenticate(store, event["authorizationToken"])
    except Unauthorized:
        # The gateway answers 401 to this exact message, and 500 to any other.
        raise Unauthorized("Unauthorized") from None
    # The gateway caches the policy for every route, so the api function checks what a key may do.
    api, stage = event["methodArn"].split("/")[:2]
    allow = {"Effect": "Allow", "Action": "execute-api:Invoke", "Resource": f"{api}/{stage}/*"}
    return {
        "principalId": caller.id,
        "policyDocument": {"Version": "2012-10-17", "Statement": [allow]},
    }
