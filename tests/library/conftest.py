import pytest

from sac import Client


@pytest.fixture(params=["embedded", "hosted"])
def connect(request, served, tmp_path):
    environ = served.environment if request.param == "hosted" else served.model.environment
    return lambda **options: Client(home=tmp_path / "home", environ=environ, **options)
