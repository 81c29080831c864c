"""The index and the ONNX models of the two functions inside the VPC."""

import os
from typing import Any

from sac_sdk.errors import Unavailable
from sac_sdk.index.settings import IndexSettings, index_from
from sac_sdk.semantic import Models


def _weights(digest: str) -> bytes:
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    # The bucket's regional name is the only one of S3's that the DNS firewall allows.
    naming: Any = {"addressing_style": "virtual", "us_east_1_regional_endpoint": "regional"}
    s3 = boto3.client("s3", config=Config(s3=naming, connect_timeout=3))
    try:
        return s3.get_object(Bucket=os.environ["SAC_BUCKET"], Key=f"models/{digest}")["Body"].read()
    except (BotoCoreError, ClientError) as error:
        raise Unavailable(
            f"The weights at models/{digest} could not be read ({type(error).__name__}). The stack "
            "needs Semantic=true, and `sac ingest --semantic` uploads them."
        ) from None


index = index_from(IndexSettings.from_environment(os.environ))
models = Models.from_environment(os.environ, _weights)
