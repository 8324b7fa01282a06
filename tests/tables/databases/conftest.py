import pytest
from support.databases import ALL, Db


@pytest.fixture(params=ALL)
def db(request, tmp_path):
    return Db(request.param, tmp_path, request)
