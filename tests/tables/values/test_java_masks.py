from datetime import datetime
from decimal import Decimal

import polars as pl
import pytest

from windrow.tables.values.masking import Masking


@pytest.mark.parametrize(
    ("value", "mask", "text"),
    [
        (2.5, "0", "2"),
        (0.125, "0.00", "0.12"),
        (0.5, "#.#", "0.5"),
        (0.5, "#.00", ".50"),
        (0, "#", "0"),
        (3.0, None, "3.0"),
        (1e21, "0", "1000000000000000000000"),
        (-1234567.891, "#,##0.00;(#)", "(1,234,567.89)"),
        (42, " 00000;-00000", " 00042"),
        (0.256, "0.0%", "25.6%"),
        (12345, "0.00E0", "1.23E4"),
        (Decimal("1.50"), "0.###", "1.5"),
        (datetime(2024, 12, 30, 15, 4, 5, 7000), "YYYY DD hh a S ''E", "2025 365 03 PM 7 'Mon"),
        (datetime(2024, 3, 5), None, "2024/03/05 00:00:00.000"),
    ],
)
def test_writing(value, mask, text):
    masking = Masking("text", mask)
    assert masking.value(value) == masking.column(pl.Series([value])).item() == text


@pytest.mark.parametrize(
    ("text", "to", "mask", "value"),
    [
        ("-1.9", "integer", None, -1),
        ("1,234", "integer", "#,##0", 1234),
        ("1,234", "integer", "#", None),
        ("12abc", "float", None, None),
        ("inf", "float", None, None),
        ("1.2345", "float", "0.0", 1.2345),
        ("yes", "boolean", None, True),
        ("2024-3-5 and more", "datetime", "yyyy-MM-dd", datetime(2024, 3, 5)),
        ("2024-02-30", "datetime", "yyyy-MM-dd", None),
        ("20240305", "datetime", "yyyyMMdd", datetime(2024, 3, 5)),
        (
            "05 mar 2024 01:02:03.4",
            "datetime",
            "dd MMM yyyy HH:mm:ss.SSS",
            datetime(2024, 3, 5, 1, 2, 3, 4000),
        ),
    ],
)
def test_reading(text, to, mask, value):
    assert Masking(to, mask).column(pl.Series([text, None])).to_list() == [value, None]
