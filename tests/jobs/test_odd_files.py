"""Files that are read-only, or dated before Windows' clock begins."""

import os
import stat
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from support.jobs import write_job

import windrow


def read_only(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    file.chmod(stat.S_IREAD)


def test_a_folder_with_read_only_files_is_deleted(tmp_path):
    read_only(tmp_path / "old/deep/a.txt", "a")
    windrow.run(write_job(tmp_path, "- delete: {path: old, folder: true}"))
    assert not (tmp_path / "old").exists()


def test_a_read_only_file_replaces_its_earlier_copy(tmp_path):
    read_only(tmp_path / "in/a.txt", "new")
    read_only(tmp_path / "out/a.txt", "old")
    windrow.run(write_job(tmp_path, "- copy: {path: in, to: out, existing: replace, move: true}"))
    assert [file.read_text("utf-8") for file in tmp_path.glob("[io]*/*")] == ["new"]


@pytest.mark.parametrize("seconds", [0, 3600, -400 * 86400])
def test_a_file_dated_1970_or_earlier_is_read_listed_and_packed(flows, seconds):
    file = flows.folder / "old.csv"
    file.write_text("a\nx\n", "utf-8")
    os.utime(file, (seconds, seconds))
    assert flows.rows("- read_file: old.csv") == [{"a": "x"}]
    (listed,) = flows.rows("- list_files: {path: old.csv, columns: {modified: modified}}")
    instant = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    assert abs(listed["modified"].replace(tzinfo=UTC) - instant) <= timedelta(hours=14)
    windrow.run(write_job(flows.folder, "- zip: {path: old.csv, to: old.zip}"))
    assert zipfile.Path(flows.folder / "old.zip", "old.csv").read_text("utf-8") == "a\nx\n"
