from pathlib import Path

from support.public_names import public_names


def test_no_released_name_is_gone():
    """One may go only where users gain: delete its line, and give the upgrade step in the changelog."""
    released = Path(__file__).with_name("names.txt").read_text("utf-8").splitlines()
    assert sorted(set(released) - set(public_names())) == []
