import pytest
from support.file_steps import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
