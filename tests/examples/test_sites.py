import shutil
from pathlib import Path

import windrow

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_three_sites_are_read_by_one_flow(tmp_path, practice_url):
    shutil.copytree(EXAMPLES / "sites", tmp_path, dirs_exist_ok=True)
    result = windrow.run(tmp_path / "titles.yaml", {"site": practice_url})
    assert (result.status, [each.rows for each in result.sites]) == ("complete", [6, 30, 45])
    assert result.steps["fetch"].counters == {"pagers ended at the last page": 2}


def test_the_examples_own_test_passes_with_the_site_off():
    assert [(each.passed, each.rows) for each in windrow.run_tests(EXAMPLES / "sites")] == [(True, 81)]


def test_all_examples_are_valid():
    assert windrow.check(EXAMPLES) == []
