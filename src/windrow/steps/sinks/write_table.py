from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from windrow.errors import OptionError
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Effect, Example, Predictable, Sink
from windrow.steps.options import Column, Columns, Name, OneOrMore, option
from windrow.steps.runtime import Context, Site, Writer
from windrow.steps.sinks._table_writer import TableWriter
from windrow.tables.databases.address import Url, locate
from windrow.tables.databases.store import Mode


def _as_mapping(value: Any) -> Any:
    """`[a, {b: c}]` and `a` are short for `{a: a, b: c}` and `{a: a}`."""
    if isinstance(value, dict):
        return value
    items = value if isinstance(value, list | tuple) else [value]
    pairs = (item.items() if isinstance(item, dict) else [(str(item), item)] for item in items)
    return {source: name for each in pairs for source, name in each}


class WriteTable(Sink, Predictable):
    about = About(
        label=Text("Write to a table", "写入数据表"),
        help=Text(
            "Stores rows in SQLite, MySQL, MariaDB, PostgreSQL or MongoDB, creating the table if need be.",
            "把行写入 SQLite、MySQL、MariaDB、PostgreSQL 或 MongoDB，表不存在时自动创建。",
        ),
        main="table",
        example=Example(
            'write_table: {db: "sqlite:///companies.db", table: companies, mode: upsert, key: name}',
            before=[{"name": "青禾农业", "city": "聊城"}],
            after=[{"name": "青禾农业", "city": "聊城"}],
        ),
    )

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
        "upsert adds new keys and updates known ones. insert_new adds new keys and leaves known ones.",
        "写入方式",
        "append：全部追加。replace：运行结束时整表替换。upsert：新键插入，已有的键更新。insert_new：只插入新键。",
        default="append",
    )
    key: OneOrMore[Column] | None = option(
        "The columns that identify a row, for upsert and insert_new.",
        "键",
        "用来识别一行的列，供 upsert 和 insert_new 使用。",
        default=None,
    )
    stop_at_known: bool = option(
        "With insert_new: stop at the first key that the table has, and fetch nothing more.",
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
        return self

    def by_key(self) -> bool:
        return self.mode in ("upsert", "insert_new")

    def stored_names(self, names: list[Column]) -> list[str]:
        return [str((self.columns or {}).get(name, name)) for name in dict.fromkeys(names)]

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        locate(self.db, site.folder, site.workspace)
        if not self.table.text.strip():
            raise OptionError("table", tr("The table's name is empty.", "表名为空。"))
        if self.columns is not None:
            if len(set(self.columns.values())) < max(len(self.columns), 1):
                raise OptionError(
                    "columns", tr("Each column needs a name of its own.", "每一列须有各自不同的列名。")
                )
            for name in (name for names in (self.key or [], *(self.index or [])) for name in names):
                if name not in self.columns:
                    raise OptionError(
                        "columns",
                        tr(
                            f'"{name}" is a key or indexed, so list it.',
                            f"“{name}”是键或索引列，须列在其中。",
                        ),
                    )
        return inputs[0]

    def needs_end(self) -> bool:
        return self.mode == "replace"

    def stops_early(self) -> bool:
        return self.stop_at_known

    def targets(self, site: Site) -> list[str]:
        return [f"{locate(self.db, site.folder, site.workspace).shown}: {self.table.text}"]

    def fingerprint(self, site: Site) -> Mapping[str, str]:
        return {"db": locate(self.db, site.folder, site.workspace).shown}

    def target_effect(self, inputs: list[Columns]) -> Effect:
        # Given its own rows again, it would take the first of them for a reason to stop.
        return "merge" if self.by_key() and not self.stop_at_known else super().target_effect(inputs)

    def identifying_columns(self) -> list[str] | None:
        return list(self.key or ()) if self.by_key() else self.reads(0) if self.columns else None

    def start(self, context: Context) -> Writer:
        return TableWriter(self, context)
