"""What a run's kept rows cannot tell of their columns: categories, and types if there is no row."""

from contextlib import suppress

import polars as pl

from windrow.engine.graph.build import Graph, Node
from windrow.engine.history.record import StoredResult
from windrow.engine.history.stored_run import CATEGORIES_FILE, TYPES_FILE
from windrow.engine.runtime.checkpoint import RESULT_STEP
from windrow.engine.runtime.plan import Plan
from windrow.steps.base import ColumnStep, Predictable, Source, Transform
from windrow.tables import categories, frames
from windrow.tables.categories import Categories


def keep_types(plan: Plan, result: StoredResult) -> None:
    graph, folder = plan.run.graph, plan.run.folder
    if result.kept_bytes == 0:
        (folder / TYPES_FILE).write_bytes(frames.to_bytes(_no_rows(plan, graph.nodes[RESULT_STEP])))
    if result.kept_bytes is not None and (found := _categories(graph)):
        (folder / CATEGORIES_FILE).write_bytes(categories.to_bytes(found))


def _no_rows(plan: Plan, last: Node) -> pl.DataFrame:
    """The columns that a step would have had. One whose type cannot be told is text."""
    made: dict[str, frames.Schema] = {}
    for node in plan.run.graph.ancestors(last):
        given = {name: dtype for link in reversed(node.inputs) for name, dtype in made[link.node].items()}
        # Not those that batches had, which would depend on where the batches were cut.
        known = node.step.column_types() if isinstance(node.step, Source) else _tried(plan, node, given)
        types = known or given
        names = [*node.columns.names, *(frames.visible(types) if node.columns.open else ())]
        made[node.id] = {name: types.get(name, pl.String()) for name in names}
    return pl.DataFrame(schema=made[last.inputs[0].node])


def _tried(plan: Plan, node: Node, given: frames.Schema) -> frames.Schema | None:
    """The types that a step makes of no rows, if asking it has no effects."""
    step, account = node.step, plan.accounts.get(node.id)
    is_harmless = isinstance(step, ColumnStep | Predictable)
    if account and is_harmless and isinstance(step, Transform):
        # A guessed type may not suit the step, and the run's outcome must not depend on this.
        with suppress(Exception, pl.exceptions.PanicException):
            rows = step.apply(account.admit(pl.DataFrame(schema=given), 0), plan.run.context(account)).rows
            return None if rows is None else rows.schema
    return None


def _categories(graph: Graph) -> dict[str, Categories]:
    """Those of the sources' columns, by the names that these have in the end."""
    found: dict[str, dict[str, Categories]] = {}
    last = graph.nodes[RESULT_STEP]
    for node in graph.ancestors(last):
        given = {name: each for link in reversed(node.inputs) for name, each in found[link.node].items()}
        found[node.id] = own = dict(node.step.categories()) if isinstance(node.step, Source) else {}
        before = [name for columns in node.given for name in columns.names]
        for name in node.columns.names if given else ():
            origin = node.step.column_origin(name, before)
            if origin in given and (origin == name or origin not in node.columns.names):
                own[name] = given[origin]
    redact = graph.variables.redact
    return {
        name: each
        for name, each in found[last.inputs[0].node].items()
        if each.values.dtype != pl.String or all(redact(text) == text for text in each.values)
    }
