import hashlib
from typing import Literal

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.options import option
from windrow.steps.runtime import Context
from windrow.steps.text._encoded import EncodedStep
from windrow.tables.frames import as_text
from windrow.tables.values.work import Work


class Hash(EncodedStep):
    about = About(
        label=Text("Hash", "哈希"),
        help=Text(
            "Gives the digest of a text in hexadecimal, the same as any other program would.",
            "计算文字的十六进制摘要，结果与其他程序一致。",
        ),
        main="column",
        example=Example(
            "hash: {column: name, algorithm: md5, into: key}",
            before=[{"name": "abc"}],
            after=[{"name": "abc", "key": "900150983cd24fb0d6963f7d28e17f72"}],
        ),
    )

    algorithm: Literal["md5", "sha1", "sha256", "sha512"] = option(
        "The kind of digest.", "算法", "摘要算法。", default="sha256"
    )

    def compute(self, value: pl.Expr, dtype: pl.DataType, work: Work, context: Context) -> pl.Expr:
        digest = getattr(hashlib, self.algorithm)
        if dtype == pl.Binary:
            return work.each(value, lambda data: digest(data, usedforsecurity=False).hexdigest(), pl.String)
        return work.each(
            as_text(value, dtype),
            lambda text: digest(self.encoded(text), usedforsecurity=False).hexdigest(),
            pl.String,
        )
