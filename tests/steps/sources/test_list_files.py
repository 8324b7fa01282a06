import os
from datetime import datetime


def test_subfolders_brackets_and_times(flows):
    path = flows.folder / "in" / "[2024]" / "a.TXT"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"abc")
    os.utime(path, (0, datetime(2024, 3, 5, 8).timestamp()))
    row = {"path": "in/[2024]/a.TXT", "name": "a.TXT", "size": 3}
    assert flows.rows("- list_files: 'in/[2024]/*.txt'") == [row]
    assert flows.rows("- list_files: {path: in/**, modified: true}") == [
        row | {"modified": datetime(2024, 3, 5, 8)}
    ]


def test_no_match_is_a_warning(flows):
    result = flows.run("- list_files: '*.pdf'")
    assert result.dicts() == []
    assert "No file matches" in str(result.warnings)
