import pytest

from windrow.errors import FlowError

ROW = "- rows: [{a: 1, 'tel[1]': 2, 'tel[2]': 3, '*姓名': 4, 曾用姓名: 5}]\n"


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("select: ['tel[*', a]", ["tel[1]", "tel[2]", "a"]),
        ("select: [曾用姓名, '*']", ["曾用姓名", "a", "tel[1]", "tel[2]", "*姓名"]),
        ("select: '*姓名'", ["*姓名"]),
        ("drop: ['tel*', a]", ["*姓名", "曾用姓名"]),
        ("rename: {a: 曾用姓名, 曾用姓名: a}", ["曾用姓名", "tel[1]", "tel[2]", "*姓名", "a"]),
    ],
)
def test_columns(flows, step, expected):
    assert list(flows.rows(f"{ROW}- {step}")[0]) == expected


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("select: b*", "No column matches"),
        ("drop: 曾用名", "曾用姓名"),
        ("rename: {a: 曾用姓名}", "Two columns"),
    ],
)
def test_refusals(flows, step, message):
    with pytest.raises(FlowError, match=message):
        flows.run(f"{ROW}- {step}")
