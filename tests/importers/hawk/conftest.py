import pytest
from support.hawk import Hawk


@pytest.fixture
def hawk(tmp_path):
    return Hawk(tmp_path)
