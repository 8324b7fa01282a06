"""Where a cell came from: its value after each step, back to the page or the source."""

from windrow.engine.graph.build import Link
from windrow.engine.samples import PARENT, PER_INPUT
from windrow.language import tr
from windrow.steps.web._page_step import PageStep, page_column
from windrow.studio.cells import page_id
from windrow.studio.models import Conflict, Origin
from windrow.studio.preview.models import CellHistory, Stage
from windrow.studio.preview.session import Sampled
from windrow.tables.frames import QUOTE


def history(sampled: Sampled, link: Link, row: int, column: str) -> CellHistory:
    assert sampled.graph
    texts = sampled.texts(link)
    if column not in texts.columns or not 0 <= row < texts.height:
        raise Conflict(tr("That cell is no longer in the preview.", "该单元格已不在预览中。"))
    stages: list[Stage] = []
    origin = None
    while True:
        node, rows = sampled.graph.nodes[link.node], sampled.rows(link)
        stages.append(Stage(step=node.id, column=column, value=texts[column][row]))
        parent = rows[PARENT][row] if PARENT in rows.columns and node.inputs else None
        if parent is None:
            break
        if isinstance(node.step, PageStep) and (
            column in node.step.names()
            or (node.step.adds_columns() and column not in sampled.rows(node.inputs[0]).columns)
        ):
            kept = rows.row(row, named=True).get(page_column(node.step.column))
            stages[-1].quote = rows.row(row, named=True).get(QUOTE + column)
            if page := page_id(kept):
                given = sampled.rows(node.inputs[0]).row(parent % PER_INPUT, named=True)
                each, fields = node.step.for_row(given).selectors()
                origin = Origin(
                    page=page,
                    each=each,
                    selector=fields.get(column),
                    record=int((rows[PARENT].head(row) == parent).sum()),
                    value=stages[-1].value,
                )
                break
        number, row = divmod(parent, PER_INPUT)
        link = node.inputs[number]
        texts = sampled.texts(link)
        if (earlier := node.step.column_origin(column, texts.columns)) is None:
            break
        column = earlier
    return CellHistory(stages=stages[::-1], origin=origin)
