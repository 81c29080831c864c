"""Models, each through its vendor's SDK, which is imported only at the first call."""

from sac_agent.models.adapter import Adapter
from sac_agent.models.chat import ChatModel
from sac_agent.models.converse import ConverseModel
from sac_agent.models.messages import MessagesModel
from sac_agent.models.port import Model
from sac_agent.models.responses import ResponsesModel
from sac_agent.models.settings import ModelSettings

__all__ = ["Model", "ModelSettings", "model_from"]

ADAPTERS: dict[str, type[Adapter]] = {
    adapter.API: adapter for adapter in (ChatModel, ConverseModel, MessagesModel, ResponsesModel)
}


def model_from(settings: ModelSettings) -> Model | None:
    if not (settings.api_key or settings.base_url or settings.provider == "bedrock"):
        return None
    return ADAPTERS[settings.first_api](settings)
