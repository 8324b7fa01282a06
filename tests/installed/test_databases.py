import pytest

pytestmark = pytest.mark.server
ROWS = "rows: [{id: 1, name: 青禾}, {id: 2, name: 远帆}]"


@pytest.mark.parametrize("kind", ["sqlite", "mariadb", "postgres", "mongodb"])
def test_rows_go_into_a_database_and_come_back(plain, request, kind):
    url = "sqlite:///firms.db" if kind == "sqlite" else request.getfixturevalue(f"{kind}_url")
    plain.run("connection", "firms", url)
    plain.run("run", plain.flow(ROWS, "write_table: {db: firms, table: firms, mode: upsert, key: [id]}"))
    reading = [
        "read_table: {db: firms, table: firms}",
        "select: [id, name]",
        "sort: id",
        "write_file: out.csv",
    ]
    plain.run("run", plain.flow(*reading, name="read.yaml"))
    assert plain.lines("out.csv") == ["id,name", "1,青禾", "2,远帆"]


def test_rows_go_through_a_redis_list(plain, redis_url):
    plain.run("run", plain.flow(ROWS, f"write_redis: {{url: '{redis_url}', key: firms}}"))
    reading = [f"redis_list: {{url: '{redis_url}', key: firms, idle: 0}}", "sort: id", "write_file: out.csv"]
    plain.run("run", plain.flow(*reading, name="read.yaml"))
    assert plain.lines("out.csv") == ["id,name", "1,青禾", "2,远帆"]
