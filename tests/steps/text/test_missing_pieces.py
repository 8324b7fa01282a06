def test_a_missing_piece_takes_the_given_text_but_null_stays_null(flows):
    rows = flows.rows("""
        - rows: [{text: "a//b"}, {text: a}, {text: null}]
        - split: {column: text, by: /, into: [x, y], skip_empty: true, otherwise: "-"}
        - template: {text: "<{y}>", into: y, requires: x}
        - drop: {columns: [text, never], optional: true}
    """)
    assert rows == [{"x": "a", "y": "<b>"}, {"x": "a", "y": "<->"}, {"x": None, "y": None}]


def test_unicode_escapes_are_decoded_in_pairs(flows):
    rows = flows.rows(r"""
        - rows: ['\u4e2d\ud83c\udf3e \n']
        - unescape: {column: value, as: unicode}
    """)
    assert rows == [{"value": r"中🌾 \n"}]
