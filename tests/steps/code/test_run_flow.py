import pytest

import windrow
from windrow.api.history import submit_again


def queued_replay(flow):
    return windrow.wait(submit_again(flow, "replay").id, workspace=flow.parent)


@pytest.mark.parametrize("again", [windrow.run, windrow.load_replay, queued_replay])
def test_a_flow_runs_others_however_it_was_started(flows, again):
    flows.write("- rows: [a]\n- write_file: out.csv", "inner.yaml")
    flows.write("- rows: [a]\n- run_flow: inner.yaml", "middle.yaml")
    outer = flows.write("- rows: [a]\n- run_flow: middle.yaml")
    windrow.run(outer)
    (flows.folder / "out.csv").unlink()
    again(outer)
    assert (flows.folder / "out.csv").exists()
