def test_values_keep_their_spelling(flows):
    assert flows.rows("- rows: [{a: 007, b: 7, c: '7', d: 1.50, e: [1, x], f: null}]") == [
        {"a": "007", "b": 7, "c": "7", "d": "1.50", "e": [1, "x"], "f": None}
    ]


def test_lines_of_text(flows):
    rows = flows.rows(r'- rows: {rows: "苏州\r\n\r\n010\n", into: word}')
    assert rows == [{"word": "苏州"}, {"word": "010"}]


def test_single_values(flows):
    assert flows.rows("- rows: [北京, 苏州]") == [{"value": "北京"}, {"value": "苏州"}]
