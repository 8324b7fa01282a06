"""How many generated CSV files of each kind are decoded rightly when no encoding is given.

Usage: python checks/encodings_found.py
"""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from windrow.tables.files import decoding

FILES = 60
SIMPLIFIED = (
    "郑伟 王芳 李秀英 张强 北京市 杭州市西湖区 元 已完成 餐饮美食 交通出行 青禾贸易有限公司 退款 备注 转账"
)
TRADITIONAL = (
    "陳怡君 林志豪 黃淑芬 臺北市 高雄市左營區 已完成 餐飲美食 交通運輸 青禾貿易有限公司 退款 備註 轉帳"
)
WESTERN = "Müller José François Zürich Málaga café Größe Søren São_Paulo 25°C crème Ångström £12 naïve"


def table(chance: random.Random, words: str, rows: int, share: float, first: int = 0) -> str:
    """About that share of the rows from `first` on have one of the words, and at least one does."""
    sure, lines = chance.randrange(first, rows), ["id,name,amount,date"]
    for row in range(rows):
        has_word = row == sure or (row >= first and chance.random() < share)
        name = chance.choice(words.split() if has_word else ["Smith", "order", "Miller", "paid"])
        lines.append(f"{row},{name},{chance.randrange(99999) / 100},2025-03-{row % 28 + 1:02}")
    return "\r\n".join(lines) + "\r\n"


def files(seed: int) -> Iterator[tuple[str, str, bytes]]:
    """Each one's kind, text and bytes."""
    chance = random.Random(seed)
    for encoding, words in (
        ("utf-8", SIMPLIFIED),
        ("utf-16", SIMPLIFIED),
        ("gbk", SIMPLIFIED),
        ("big5", TRADITIONAL),
        ("cp1252", WESTERN),
    ):
        for kind, text in (
            ("a word in every row", table(chance, words, chance.randrange(10, 400), 1)),
            ("in 1 row of 50", table(chance, words, 500, 0.02)),
            ("only after 300 KB", table(chance, words, 10_000, 0.5, 9_900)),
            ("one word in all", table(chance, words, 2, 0)),
        ):
            yield f"{encoding}, {kind}", text, text.encode(encoding)


def main() -> None:
    right: dict[str, int] = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.csv")
        for kind, text, data in (each for seed in range(FILES) for each in files(seed)):
            path.write_bytes(data)
            right[kind] = right.get(kind, 0) + (b"".join(decoding.utf8_blocks(path, None)) == text.encode())
    for kind, count in right.items():
        print(f"{kind:30} {count} of {FILES}")


if __name__ == "__main__":
    main()
