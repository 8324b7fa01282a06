from support.kills import run_with_kills

STEPS = """
- {id: names, range: {end: 50, into: k}}
- random: {count: 3, seed: 1, into: x}
  combine: cross
  id: pairs
- range: 30000
- python: {script: "state['n'] = state.get('n', 0) + value\\n{'k': value % 70, 'sum': state['n']}"}
  id: totals
- {join: k, from: [totals, pairs]}
- sort: [k desc, x]
- number_rows: n
- dedupe: [value, x]
- check: {unique: n, action: hold}
- write_file: out.csv
"""


def test_killed_runs_give_the_same_file(flows):
    flows.run(STEPS)
    output = flows.folder / "out.csv"
    expected = output.read_bytes()
    output.unlink()
    assert run_with_kills(flows.write(STEPS, "again.yaml"), kills=4, seed=1, longest=1.0) > 0
    assert output.read_bytes() == expected
