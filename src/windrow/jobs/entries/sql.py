from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entries._running import outcome_of
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text
from windrow.steps.base import About
from windrow.steps.options import database_option, option
from windrow.steps.powers import Powers, powers_by_option_name


class Sql(Entry):
    about = About(
        label=Text("Run SQL", "执行 SQL"),
        help=Text(
            "Has a database run SQL, as the step run_sql does.", "由数据库执行 SQL，与 run_sql 步骤相同。"
        ),
        main="sql",
        example=JobExample(
            "- sql: create table seen (city text); insert into seen values ('Jinan')\n"
            "- query: {query: select count(*) as n from seen, sets: n}\n"
            "- log: ${n}",
            messages=["1"],
        ),
    )

    sql: str = option("Statements. ${name} is bound as a value.", "SQL", "SQL 语句。${名称} 作为值绑定。")
    db: str | None = database_option()
    paste: bool = option(
        "Put variables into the SQL as text, instead of binding them. Only for values you trust.",
        "直接拼入 SQL",
        "把变量作为文字拼入 SQL，而不是绑定。只可用于可信的值。",
        default=False,
        for_imports=True,
    )

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers | None:
        return None if options.get("paste") else powers_by_option_name(options)

    def run(self, job: JobContext) -> EntryOutcome:
        return outcome_of(job.run_steps({"run_sql": job.written}))
