"""Both company flows store what MariaDB itself computes from the SQL one's queries."""

import shutil
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from ruamel.yaml import YAML
from support.servers import connect, query
from support.sql import load, theirs

import windrow

EXAMPLE = Path(__file__).parents[2] / "examples" / "companies"


@pytest.fixture
def expected(mariadb_url):
    sql = {step["id"]: step["sql"] for step in YAML().load(EXAMPLE / "as_sql.yaml")["steps"] if "sql" in step}
    with closing(connect(mariadb_url)) as server:
        load(server, "raw", pl.read_csv(EXAMPLE / "raw.csv", infer_schema=False))
        for stage, source in (("stage1", "raw"), ("stage2", "stage1")):
            server.cursor().execute(
                f"create view {stage} as {sql[stage].replace('from input', f'from {source}')}"
            )
        tables = {name: theirs(server, f"select * from {name}") for name in ("raw", "stage1", "stage2")}
        return tables | {"counts": theirs(server, sql["reconciliation"])}


@pytest.mark.parametrize("flow", ["as_sql", "as_steps"])
def test_the_stages_equal_mariadbs(flow, expected, tmp_path):
    folder = shutil.copytree(
        EXAMPLE, tmp_path / "companies", ignore=shutil.ignore_patterns(".windrow", "*.db")
    )
    assert windrow.run(folder / f"{flow}.yaml").exit_code == 0
    for stage in ["raw", "stage1", "stage2", *(["counts"] if flow == "as_sql" else [])]:
        names, rows = expected[stage]
        assert (
            query(f"sqlite:///{folder / 'companies.db'}", f"select {', '.join(names)} from companies_{stage}")
            == rows
        )


def test_the_sample_has_every_flaw_that_the_flows_mend():
    raw = pl.read_csv(EXAMPLE / "raw.csv", infer_schema=False)
    assert raw["com_district"].str.contains("[业织育]$").any()
    assert raw["com_industry"].str.ends_with("-").any()
    assert set(raw["com_industry"].str.count_matches("-")) == {None, 0, 1, 2, 3}
