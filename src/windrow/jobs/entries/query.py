import re
from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entries._running import outcome_of
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text
from windrow.steps.base import About
from windrow.steps.options import OneOrMore, database_option, option
from windrow.steps.powers import Powers, powers_by_option_name


class Query(Entry):
    about = About(
        label=Text("Query a database", "查询数据库"),
        help=Text(
            "Reads rows from a database, for variables or for_each.", "从数据库读取行，用于变量或 for_each。"
        ),
        main="query",
        example=JobExample(
            "- sql: create table cities as select 'Jinan' as city union select 'Zibo'\n"
            "- query: select city from cities order by city\n"
            "- log: {text: '${city}', for_each: query}",
            messages=["Jinan", "Zibo"],
        ),
    )

    query: str = option("A query. ${name} is bound as a value.", "查询", "查询语句。${名称} 作为值绑定。")
    db: str | None = database_option()
    sets: OneOrMore[str] | None = option(
        "The first row's columns that become variables.",
        "设置变量",
        "把第一行的这些列设为变量。",
        default=None,
    )
    paste: bool = option(
        "Put variables into the SQL as text, instead of binding them. Only for values you trust.",
        "直接拼入 SQL",
        "把变量作为文字拼入 SQL，而不是绑定。只可用于可信的值。",
        default=False,
        for_imports=True,
    )

    hand_over: bool = option(
        "Hand its rows to the flows that follow, as the step hand_over does.",
        "传递行",
        "像步骤 hand_over 那样，把查到的行传给后面的流程。",
        default=False,
        for_imports=True,
    )

    @classmethod
    def row_columns(cls, options: Mapping[str, Any]) -> list[str] | None:
        import sqlglot

        try:
            query = sqlglot.parse_one(re.sub(r"\$\{[^{}]*\}", "0", str(options.get("query"))), read="mysql")
        except sqlglot.errors.SqlglotError:
            return None
        columns = getattr(query, "selects", [])
        if not columns or any(
            each.is_star or not isinstance(each, sqlglot.exp.Column | sqlglot.exp.Alias) for each in columns
        ):
            return None
        names = [each.output_name for each in columns]
        return [*names, *map(str.lower, names), *map(str.upper, names)]  # some databases change the case

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers | None:
        return None if options.get("paste") else powers_by_option_name(options)

    def run(self, job: JobContext) -> EntryOutcome:
        options = {name: value for name, value in job.written.items() if name not in ("sets", "hand_over")}
        result = job.run_steps({"read_table": options})
        if self.hand_over and result.status == "complete":
            job.handover.put_rows(result.batches())
        return outcome_of(result, self.sets)
