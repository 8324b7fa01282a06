"""The options of `write_table`, which the step and its writer both read."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from windrow.errors import OptionError
from windrow.flow.template import Template
from windrow.language import tr
from windrow.steps.options import Column, Name, OneOrMore, Options, Value, as_it_goes_option, option
from windrow.tables.databases.address import Url
from windrow.tables.databases.store import Mode
from windrow.tables.databases.versions import VALIDITY


def _as_mapping(value: Any) -> Any:
    """`[a, {b: c}]` and `a` are short for `{a: a, b: c}` and `{a: a}`."""
    if isinstance(value, dict):
        return value
    items = value if isinstance(value, list | tuple) else [value]
    pairs = (item.items() if isinstance(item, dict) else [(str(item), item)] for item in items)
    return {source: name for each in pairs for source, name in each}


def _as_part(value: Any) -> Any:
    """`[a, b]` and `a` are short for `{a: null, b: null}` and `{a: null}`."""
    if isinstance(value, dict):
        return value
    return dict.fromkeys(map(str, value if isinstance(value, list | tuple) else [value]))


class TableOptions(Options):
    table: Template = option(
        "The table. With {column} in the name, each row goes to its own table, as in sales_{year}.",
        "表名",
        "要写入的表。表名中含 {列名} 时，各行写入各自的表，如 sales_{year}。",
    )
    db: Url | None = option(
        "A connection's name, or a URL such as sqlite:///data.db or mysql://user:password@host/database. "
        "By default, the workspace's own database.",
        "数据库",
        "连接名，或 URL，如 sqlite:///data.db、mysql://用户:密码@主机/数据库。默认为工作区自带的数据库。",
        default=None,
    )
    mode: Mode = option(
        "append adds every row. replace swaps the table's rows for these when the run ends. "
        "upsert adds new keys and updates known ones. insert_new adds new keys and leaves known ones. "
        "sync is upsert, and deletes the keys that a complete run lacks. "
        "history keeps a row for each version of a key, with valid_from and valid_to.",
        "写入方式",
        "append：全部追加。replace：运行结束时整表替换。upsert：新键插入，已有的键更新。insert_new：只插入新键。"
        "sync：同 upsert，并删除完整的运行中没有出现的键。"
        "history：每个键的每个版本各存一行，用 valid_from 和 valid_to 记录有效期。",
        default="append",
    )
    key: OneOrMore[Column] | None = option(
        "The columns that identify a row, for upsert, insert_new, sync and history.",
        "键",
        "用来识别一行的列，供 upsert、insert_new、sync 和 history 使用。",
        default=None,
    )
    within: Annotated[dict[Column, Value], BeforeValidator(_as_part)] | None = option(
        "With sync or history: the part of the table in which rows can be gone, such as {city: 济南}. "
        "A column's name alone means the values that this run has in it. By default, the whole table.",
        "限定范围",
        "配合 sync 或 history：只有表中这一部分的行才会被视为消失，如 {city: 济南}。"
        "只写列名表示本次运行中该列出现过的值。默认为整张表。",
        default=None,
    )
    stop_at_known: bool = option(
        "With insert_new: stop once the rows reach keys that the table has, and fetch nothing more.",
        "遇到已有的键即停止",
        "配合 insert_new：遇到表中已有的键就停止，不再继续抓取。",
        default=False,
    )
    columns: Annotated[dict[Column, Name], BeforeValidator(_as_mapping)] | None = option(
        "The columns to store: a list, or a map from each to its name in the table. By default, all.",
        "写入的列",
        "要写入的列：列表，或“列名: 表中的列名”的映射。默认写入全部列。",
        default=None,
    )
    index: OneOrMore[OneOrMore[Column]] | None = option(
        "Indexes to create, each a column or a list of columns.",
        "索引",
        "要建立的索引，每项为一列或多列的列表。",
        default=None,
    )
    alter: bool = option(
        "Whether an existing table may get new columns, wider columns and an index on the key.",
        "允许修改表结构",
        "是否允许为已有的表添加列、加宽列以及为键建立索引。",
        default=True,
    )
    as_it_goes: bool = as_it_goes_option()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.by_key() and not self.key:
            raise ValueError(
                tr(
                    f'{self.mode} needs "key": the columns that identify a row.',
                    f"{self.mode} 需要“key”，即用来识别一行的列。",
                )
            )
        if self.stop_at_known and self.mode != "insert_new":
            raise ValueError(
                tr('"stop_at_known" needs mode: insert_new.', "“stop_at_known”须配合 mode: insert_new。")
            )
        if self.within is not None and not self.mirrors():
            raise ValueError(
                tr('"within" needs mode: sync or history.', "“within”须配合 mode: sync 或 history。")
            )
        for name, values in self.part().items():
            if values is not None and not (values and all(each not in (None, "") for each in values)):
                raise ValueError(tr(f'"within" has no value for "{name}".', f"“within”中“{name}”的值为空。"))
        if self.as_it_goes and self.mirrors():
            raise ValueError(
                tr(
                    f'mode: {self.mode} needs the whole run, so it cannot write "as_it_goes".',
                    f"mode: {self.mode} 须等整个运行结束，不能使用“as_it_goes”。",
                )
            )
        return self

    def mirrors(self) -> bool:
        return self.mode in ("sync", "history")

    def require_free_names(self, stored: Iterable[str]) -> None:
        """Raise if a column would be stored under a name that the mode itself uses."""
        for name in (name for name in stored if self.mode == "history" and name.lower() in VALIDITY):
            raise OptionError(
                "mode",
                tr(
                    f'mode: history fills "{name}" itself. Rename the rows\' column of that name.',
                    f"mode: history 会自己填写“{name}”。请为各行中同名的列改名。",
                ),
            )

    def part(self) -> dict[str, list[Any] | None]:
        """`within`, by the table's names, with a list for each value."""
        return {
            self.stored_names([name])[0]: value if value is None or isinstance(value, list) else [value]
            for name, value in (self.within or {}).items()
        }

    def by_key(self) -> bool:
        return self.mode not in ("append", "replace")

    def stored_names(self, names: list[Column]) -> list[str]:
        return [str((self.columns or {}).get(name, name)) for name in dict.fromkeys(names)]
