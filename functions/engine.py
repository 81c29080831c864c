"""The engine of the api, agent and merge functions."""

import os
from functools import lru_cache

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit
from aws_lambda_powertools.utilities.parameters import get_secret

from sac_agent.engine import Engine
from sac_agent.hosts.lambda_clients import LambdaSandbox, LambdaWeb
from sac_agent.hosts.step_functions import StateMachine
from sac_agent.models import ModelSettings, model_from
from sac_agent.models.settings import NO_KEY
from sac_agent.run import Run
from sac_agent.runs.budget import Ceilings
from sac_agent.stores.s3 import S3Store
from sac_api.runs.end_hooks import END_HOOKS

KEY_SECONDS = 300  # a new key in the secret is in use after this long

store = S3Store(os.environ["SAC_BUCKET"])
sandbox = LambdaSandbox.from_environment(os.environ, store)
web = LambdaWeb.from_environment(os.environ, store)
machine = StateMachine(os.environ.get("SAC_STATE_MACHINE", ""))


def engine() -> Engine:
    return _engine(_key("SAC_MODEL_SECRET"), _key("SAC_READER_SECRET"))


def _key(variable: str) -> str:
    secret = os.environ.get(variable)
    key = str(get_secret(secret, max_age=KEY_SECONDS)) if secret else NO_KEY
    return "" if key == NO_KEY else key


@lru_cache(1)
def _engine(model_key: str, reader_key: str) -> Engine:
    environ = {**os.environ, "SAC_MODEL_KEY": model_key, "SAC_READER_KEY": reader_key}
    return Engine(
        store=store,
        sandbox=sandbox,
        model=model_from(ModelSettings.from_environment(environ)),
        reader=model_from(own) if (own := ModelSettings.for_reader(environ)) else None,
        host=machine,
        ceilings=Ceilings.from_environment(os.environ),
        end_hooks=[*END_HOOKS, _measure],
        web=web,
    )


def _measure(_: Engine, run: Run) -> None:
    metrics = EphemeralMetrics(service=os.environ["SAC_STACK"])
    metrics.add_metric(f"Runs{run.status.title()}", MetricUnit.Count, 1)
    metrics.add_metric("Tokens", MetricUnit.Count, run.usage.total_tokens)
    metrics.add_metadata("run", run.id)
    metrics.flush_metrics()
