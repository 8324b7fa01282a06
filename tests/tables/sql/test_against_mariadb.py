"""Our answers are those of a real MariaDB. Under .ci/mysql: those of MySQL, but for the listed differences."""

import random
import re
from contextlib import closing
from pathlib import Path

import polars as pl
import pymysql
import pytest
from support.servers import MYSQL, connect, fresh_database
from support.sql import SAMPLE, assert_same, load, ours, theirs

from windrow.tables.sql.running import Query

TABLES = {
    "input": SAMPLE,
    "other": pl.DataFrame(
        {"code": ["山东", "ABC", "山东", "none", None], "i": [7, 2, 1, 8, None], "label": list("vwxyz")}
    ),
}


def lines(name):
    return (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()


def cases(name):
    return [pytest.param(line, id=f"line{n}") for n, line in enumerate(lines(name), 1) if line[0] != "#"]


@pytest.fixture(scope="module")
def server(mariadb_server):
    with closing(connect(fresh_database(mariadb_server))) as connection:
        connection.cursor().execute("set names utf8mb4 collate utf8mb4_general_ci")
        connection.cursor().execute("set sql_mode = replace(@@sql_mode, 'ONLY_FULL_GROUP_BY', '')")
        for name, frame in TABLES.items():
            load(connection, name, frame)
        yield connection


def check_expressions(server, expressions):
    sql = f"select {expressions} from input"
    if MYSQL and "json_" in expressions:  # it refuses the row whose text is no JSON
        sql += " where id <> 6"
    found, (_, expected) = ours(sql, {"input": SAMPLE}), theirs(server, sql)
    for index, name in enumerate(found.columns):
        assert_same(found[:, [index]], [(row[index],) for row in expected], name)


@pytest.mark.parametrize("expressions", cases("expressions.txt"))
def test_expressions(server, expressions):
    for differing in lines("mysql_differs.txt") if MYSQL else ():
        if f", {differing}, " in f", {expressions}, ":
            with pytest.raises((AssertionError, pymysql.Error)):
                check_expressions(server, differing)
            expressions = f", {expressions}, ".replace(f", {differing}, ", ", ").strip(", ")
    check_expressions(server, expressions)


def test_the_manuals_table_of_differences(server):
    def shown(value):
        return {None: "null", "": "empty text"}.get(value, f"`{value}`")

    rows = [re.fullmatch(r"\| `(.+)` \| (.+) \| (.+) \|", line) for line in lines("../../../docs/sql.md")]
    examples = [row.groups() for row in rows if row and re.fullmatch(r"`[^`]+`|null|refused", row[3])]
    assert len(examples) > 10
    for expression, here, in_mysql in examples:
        sql = f"select {expression} as x from input where id = 1"
        assert shown(ours(sql, {"input": SAMPLE}).item()) == here, expression
        try:
            answer = shown(theirs(server, sql)[1][0][0])
        except pymysql.Error:
            answer = "refused"
        assert answer == (in_mysql if MYSQL else here), expression


@pytest.mark.parametrize("sql", cases("queries.txt"))
def test_queries(server, sql, tmp_path):
    names, expected = theirs(server, sql)
    query = Query(sql)
    if MYSQL and "group by" in sql and "order by" not in sql:  # MySQL leaves groups in no order
        ranked = [row[0] for row in ours(sql, TABLES, tmp_path).rows()]
        expected.sort(key=lambda row: ranked.index(row[0]))
    for folder in [tmp_path, None] if query.streams and not query.limits else [tmp_path]:
        found = ours(sql, TABLES, folder)
        assert found.columns == names
        assert_same(found, expected, sql)


# T is text, N a number, I a small whole number, B a condition and D a date.
LEAVES = {
    "T": ["s", "t", "n", "'a'", "'-'", "''", "'省'", "' B'", "'10'"],
    "N": ["i", "m", "f", "1.5", "3", "(n + 0)"],
    "I": ["id", "0", "1", "2", "-1", "-2"],
    "B": ["(i > 0)", "(s = t)"],
    "D": ["d", "date(dt)"],
}
FORMS = {
    "T": """concat(T, T); concat(T, I); concat(T, D); concat_ws(',', T, T); upper(T); trim(T); left(T, I);
        right(T, I); substr(T, I, I); replace(T, T, 'x'); reverse(T); substring_index(T, T, I);
        lpad(T, I, '*'); if(B, T, T); ifnull(T, T); nullif(T, T); date_format(D, '%Y/%c/%e');
        concat(round(N, 1))""",
    "N": """(N + N); (N - I); (N * N); (N / N); (T + I); abs(N); round(N, 1); floor(N); if(B, N, N);
        coalesce(N, N); greatest(N, N); (I / I); datediff(D, D)""",
    "I": "length(T); char_length(T); instr(T, T); (I - I); (I % 3); month(D); (B); sign(N)",
    "B": """(T = T); (T < T); (T > I); (N <= N); (D < D); (T like concat('%', T)); (B and B); (B or B);
        (not B); (T is null); (T in (T, T)); (N between I and N)""",
    "D": "(D + interval (I) month); date_sub(D, interval (I) day); last_day(D); if(B, D, D)",
}


def expression(chance, kind, depth):
    if depth == 0 or chance.random() < 0.15:
        return chance.choice(LEAVES[kind])
    form = chance.choice(FORMS[kind].split(";")).strip()
    if MYSQL:  # it prints a rounded double without the zeros at its end
        form = form.replace("concat(round(N", "concat(round(cast(N as decimal(20, 4))")
    return re.sub("[TNIBD]", lambda slot: expression(chance, slot[0], depth - 1), form)


@pytest.mark.parametrize("seed", range(20))
def test_random_expressions(server, seed):
    chance = random.Random(seed)
    check_expressions(server, ", ".join({expression(chance, kind, 3): None for kind in "TTTNNIBBD"}))
