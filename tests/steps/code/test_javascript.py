import pytest
from support.kills import run_with_kills

import windrow


def test_variables_outlast_a_kill(flows):
    flow = flows.write(
        """
        - range: 200
        - delay: 0.01
        - javascript: {script: 'var total = (total || 0) + value', columns: {total: integer}}
        - write_file: out.jsonl
        """
    )
    assert run_with_kills(flow, kills=1, seed=2, longest=1.5) == 1
    lines = (flows.folder / "out.jsonl").read_text(encoding="utf-8").splitlines()
    assert (len(lines), lines[-1]) == (200, '{"value":200,"total":20100}')


def test_an_error_fails_its_row_alone(flows):
    result = flows.run(
        """
        - rows: [a, null]
        - javascript: {script: 'var size = value.length', columns: {size: integer}}
        """
    )
    assert result.dicts() == [{"value": "a", "size": 1}]
    assert "TypeError" in result.failures()[0].cause


def test_an_endless_script_is_stopped(flows):
    with pytest.raises(windrow.RunError, match="ran for over"):
        flows.run("- rows: [a]\n- javascript: {script: 'for (;;);', timeout: 0.2}")
