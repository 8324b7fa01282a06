import errno
import os
import random
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from windrow.errors import WindrowError
from windrow.tables.files import appending

ROWS = [{"n": n, "text": f'青禾,"{n}"\n'} | ({"late": "x"} if n > 6 else {}) for n in range(10)]


def test_csv_has_a_bom_and_no_formulas(desk):
    values = ["=1+1", " @a", "-2+3", "'=x", "-5.2%", "--", "+86", "'plain"]
    desk.write("a.csv", [{"=h": value} for value in values])
    assert (desk.folder / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf'=h\n")
    assert desk.text("a.csv").splitlines()[1:] == ["'=1+1", "' @a", "'-2+3", "''=x", *values[4:]]
    assert desk.read("a.csv") == [{"=h": value} for value in values]


def test_json_lines_keep_types(desk):
    desk.write("a.jsonl", [{"名": "青\n", "d": date(2024, 3, 5), "m": Decimal("1.50"), "j": [1], "x": None}])
    assert desk.text("a.jsonl") == '{"名":"青\\n","d":"2024-03-05","m":1.50,"j":[1],"x":null}\n'


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("a.csv", None),
        ("a.csv", "utf-16"),
        ("a.tsv", "gbk"),
        ("a.jsonl", None),
        ("a.json", None),
        ("a.xml", None),
    ],
)
def test_bytes_depend_on_neither_batches_nor_kills(desk, name, encoding):
    desk.write(name, ROWS, encoding=encoding)
    whole = (desk.folder / name).read_bytes()
    desk.put(name, "old")
    writer = desk.writer(name, encoding=encoding)
    for row in ROWS:
        saved = writer.save()
        desk.push(writer, [row] * 3)
        writer.close()
        writer = desk.writer(name, saved, encoding=encoding)
        desk.push(writer, [row])
    saved = writer.save()
    assert desk.text(name) == "old"
    for _ in range(2):
        assert writer.publish(True)[0].rows == 10
        assert (desk.folder / name).read_bytes() == whole
        writer = desk.writer(name, saved, encoding=encoding)
    assert desk.listing() == [name]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize(("rows", "complete"), [([{"a": "new"}], False), ([], True)])
def test_an_empty_or_incomplete_result_waits_until_accepted(desk, kind, rows, complete):
    desk.put(f"a.{kind}", "old")
    writer = desk.writer(f"a.{kind}", columns=["a"])
    desk.push(writer, rows)
    saved = writer.save()
    assert writer.publish(complete)[0].waiting == str(desk.folder / f"a.partial.{kind}")
    assert desk.text(f"a.{kind}") == "old"
    assert desk.writer(f"a.{kind}", saved, columns=["a"]).accept()[0].waiting is None
    assert desk.read(f"a.{kind}") == rows
    assert desk.frame(f"a.{kind}").columns == ["a"]


def test_rows_are_visible_during_the_run_and_go_when_it_is_discarded(desk):
    writer = desk.writer("a.csv")
    desk.push(writer, [{"a": 1}])
    saved = writer.save()
    writer.close()
    assert desk.text("a.partial.csv") == "a\n1\n"
    desk.put("a.partial.csv", "saved over from Excel")
    resumed = desk.writer("a.csv", saved)
    desk.push(resumed, [{"a": 2}])
    with pytest.raises(WindrowError, match="removed or changed"):
        resumed.save()
    desk.writer("a.csv", saved).discard()
    assert desk.listing() == []


def failing(error):
    def fail(*given):
        raise error

    return fail


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize(
    ("owner", "call", "error", "cause"),
    [
        (Path, "replace", PermissionError(errno.EACCES, "in use"), "such as Excel"),
        (os, "fsync", OSError(errno.ENOSPC, "full"), "disk is full"),
    ],
)
def test_a_locked_target_or_full_disk_can_be_resumed(desk, monkeypatch, name, owner, call, error, cause):
    desk.put(name, "old")
    writer = desk.writer(name)
    desk.push(writer, [{"a": "new"}])
    saved = writer.save()
    with monkeypatch.context() as patch:
        patch.setattr(owner, call, failing(error))
        with pytest.raises(WindrowError, match=f"{cause}.*--resume"):
            writer.publish(True)
    writer.close()
    assert desk.text(name) == "old"
    desk.writer(name, saved).publish(True)
    assert desk.read(name) == [{"a": "new"}]


@pytest.mark.parametrize("options", [{}, {"append": True}])
def test_a_dry_run_changes_nothing(desk, options):
    assert desk.write("out/a.csv", ROWS, dry=True, **options)[0].rows == 10
    assert list(desk.folder.iterdir()) == []


def test_a_row_that_the_encoding_cannot_hold_fails_alone(desk):
    desk.write("a.csv", [{"a": "青"}, {"a": "😀"}], encoding="gbk")
    assert (desk.folder / "a.csv").read_bytes() == "a\n青\n".encode("gbk")
    assert "😀" in desk.failed[0]


@pytest.mark.parametrize("options", [{}, {"append": True}])
def test_a_file_per_value_stays_in_its_folder(desk, options):
    keys = ["青州", "..", "../up", "/root", "CON", None, "青州", "A", "a", "长" * 100]
    rows = [{"key": key, "n": n} for n, key in enumerate(keys)]
    desk.write("out/{key}/a.txt", rows[:8], rows[8:], column="n", **options)
    assert {name: desk.text(name) for name in desk.listing()} == {
        "out/青州/a.txt": "0\n6\n",
        "out/%2E%2E/a.txt": "1\n",
        "out/%2E.%2Fup/a.txt": "2\n",
        "out/%2Froot/a.txt": "3\n",
        "out/_CON/a.txt": "4\n",
        "out/_/a.txt": "5\n",
        "out/A/a.txt": "7\n8\n",
    }
    assert desk.failed == ["its file name would be too long."]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig", "utf-16"])
def test_append_follows_the_file_that_is_there(desk, encoding):
    old = "名称;ID;备注\r\n青禾农业;1;无"
    desk.put("a.csv", old.encode(encoding))
    desk.write("a.csv", [{"id": 2, "名称": "云;杉"}, {"id": 3, "extra": "x"}], append=True)
    assert (desk.folder / "a.csv").read_bytes() == (old + '\r\n"云;杉";2;\r\n').encode(encoding)
    assert desk.failed == ['a.csv has no column "extra". Add it to the header, or rename or drop it.']


class Killed(BaseException):
    pass


@pytest.mark.parametrize("seed", range(8))
def test_append_is_exactly_once_wherever_a_kill_falls(desk, monkeypatch, seed):
    chance, add = random.Random(seed), appending.Journal._add
    rows = [{"n": n // 2, "text": "青\n禾"} for n in range(12)]
    desk.write("whole.csv", rows, append=True)

    def torn(journal, path, data):
        cut = chance.choice([None, None, 0, len(data), chance.randrange(len(data))])
        add(journal, path, data[:cut])
        if cut is not None:
            raise Killed

    monkeypatch.setattr(appending.Journal, "_add", torn)
    saved = desk.writer("a.csv", append=True).save()
    while saved["rows"] < len(rows):
        writer, done = desk.writer("a.csv", saved, append=True), saved["rows"]
        try:
            desk.push(writer, rows[done : done + chance.randrange(1, 4)])
            saved = chance.choice([saved, writer.save()])
        except Killed:
            pass
    assert desk.text("a.csv") == desk.text("whole.csv")


@pytest.mark.parametrize(("arrived", "expected"), [(0, "x\n1\n2\n"), (2, "1\nx\n2\n"), (4, "1\n2\nx\n")])
def test_append_keeps_what_another_program_added_after_the_kill(desk, monkeypatch, arrived, expected):
    writer = desk.writer("a.txt", append=True)
    saved = writer.save()
    desk.push(writer, [{"n": 1}, {"n": 2}])
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(appending.Journal, "_add", failing(Killed()))
        writer.save()
    desk.put("a.txt", "1\n2\n"[:arrived] + "x\n")
    writer = desk.writer("a.txt", saved, append=True)
    desk.push(writer, [{"n": 1}, {"n": 2}])
    writer.publish(True)
    assert desk.text("a.txt") == expected


def test_append_takes_back_its_own_bytes_when_the_disk_fills(desk, monkeypatch):
    path, sync = desk.put("a.csv", "n\n0\n"), os.fsync
    writer = desk.writer("a.csv", append=True)
    saved = writer.save()
    desk.push(writer, [{"n": 1}])
    full = failing(OSError(errno.ENOSPC, "full"))
    with monkeypatch.context() as patch, pytest.raises(WindrowError, match="disk is full"):
        patch.setattr(os, "fsync", lambda file: (full if path.stat().st_size > 4 else sync)(file))
        writer.save()
    assert desk.text("a.csv") == "n\n0\n"
    writer = desk.writer("a.csv", saved, append=True)
    desk.push(writer, [{"n": 1}])
    writer.publish(True)
    assert desk.text("a.csv") == "n\n0\n1\n"


@pytest.mark.parametrize(("found", "left"), [("n\n1", "n\n12\n"), ("", "")])
def test_a_discarded_append_only_mends_a_torn_row(desk, monkeypatch, found, left):
    writer = desk.writer("a.csv", append=True, encoding="utf-8")
    saved = writer.save()
    desk.push(writer, [{"n": 12}])
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(appending.Journal, "_add", failing(Killed()))
        writer.save()
    desk.put("a.csv", found)
    desk.writer("a.csv", saved, append=True).discard()
    assert desk.text("a.csv") == left
