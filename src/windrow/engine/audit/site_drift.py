"""Holds each site of a flow to its own earlier runs, so that the others can neither hide nor accuse it."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from msgspec import Struct, convert, to_builtins

from windrow.engine.audit.drift import BASELINES, DriftCheck, digest, shortfalls
from windrow.engine.audit.kind_changes import Column, may_be_respelled, turn
from windrow.engine.audit.kind_tally import counts_of
from windrow.engine.graph.build import Node
from windrow.engine.history.record import Doubt, SiteReport
from windrow.engine.history.states import FINISHED
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.history.summary import Measure, RunInfo
from windrow.engine.requests.site_labels import labelled_sites, labelling_steps, selector_columns
from windrow.engine.runtime.plan import Plan
from windrow.errors import WindrowError
from windrow.language import counted, tr
from windrow.tables.frames import visible

_MEASURES = "site measures"
# A site may list too few records for shares to tell. A column that was always filled and now never is, does.
_FEWEST_BEFORE, _FEWEST_NOW = 5, 3


class _SiteRun(Struct):
    good: bool
    measures: dict[str, Measure]  # by step


def reported_sites(plan: Plan) -> dict[str, str]:
    """As `labelled_sites`, but none for an ordinary flow that stayed on one host."""
    sites = labelled_sites(plan.run.ledger)
    return sites if len(sites) > 1 or selector_columns(plan.run.graph) else {}


class SiteDrift:
    def __init__(self, whole: DriftCheck, earlier: Iterable[tuple[StoredRun, RunInfo]]) -> None:
        self.whole, self.plan, self.graph, self.earlier = whole, whole.plan, whole.graph, earlier
        self.has_row_selectors = bool(selector_columns(self.graph))
        labelling = labelling_steps(self.graph)
        # For each watched step: the step that labelled its rows, and whether by their addresses.
        self.starts = {
            node.id: (above, labelling[above.id])
            for node in whole.nodes
            for above in (*self.graph.ancestors(node), node)
            if above.id in labelling
        }

    def doubts(self) -> list[Doubt]:
        """Those of the run as a whole, and then each site's."""
        of_sites = list(self._site_doubts())
        of_run = self.whole.doubts()
        if self.has_row_selectors:  # the totals then change with the mix of sites
            of_run = [
                each
                for each in of_run
                if each.step not in self.starts or (each.column is None and not of_sites)
            ]
        return [each for each in of_run if not self._is_only_the_mix(each, of_sites)] + of_sites

    def _is_only_the_mix(self, doubt: Doubt, of_sites: list[Doubt]) -> bool:
        """Whether a column seems emptier only because of new sites: the known ones fill it as before."""
        if doubt.column is None or any(each.column == doubt.column for each in of_sites):
            return False
        measures = {site: steps.get(doubt.step) for site, steps in self._measures().items()}
        known = [now for site, now in measures.items() if self._good_runs[site]]
        return len(known) < len(measures) and any(now and now.filled.get(doubt.column) for now in known)

    def save(self, reports: list[SiteReport]) -> None:
        """Leave the measures for later runs. A site can be a baseline though the run as a whole is not."""
        measures = self._measures()
        runs = {each.site: _SiteRun(each.good, measures.get(each.site, {})) for each in reports}
        if runs:
            self.plan.run.ledger.put(_MEASURES, to_builtins(runs))

    def _measures(self) -> dict[str, dict[str, Measure]]:
        """By site and step."""
        sites, signature = reported_sites(self.plan), self.whole.signature
        found: dict[str, dict[str, Measure]] = defaultdict(dict)
        for id in (id for id in self.whole.measures() if sites and id in self.starts):
            (start, by_address), node = self.starts[id], self.graph.nodes[id]
            table = [each.id for each in self.graph.ancestors(start)]
            line = [each.id for each in (*self.graph.ancestors(node), node) if each.id not in table]
            recipe = digest(signature.recipe(line))
            # The rest of the table has no bearing on one address, but decides what is asked of a host.
            inputs = "" if by_address else digest([signature.inputs, *map(signature.steps.get, table)])
            if days := signature.days(line):
                inputs = digest([inputs, days])
            for site, selectors in sites.items():
                filled = self.plan.accounts[id].by_site.get(site, Counter())
                columns = {name: filled[name] for name in visible(filled) if name}
                kinds = counts_of(self.plan.accounts[id].site_kinds.get(site, {}))
                found[site][id] = Measure(recipe + selectors, inputs, filled.get("", 0), columns, kinds)
        return found

    @cached_property
    def _good_runs(self) -> dict[str, list[dict[str, Measure]]]:
        """By site, the measures of its latest good runs."""
        found: dict[str, list[dict[str, Measure]]] = defaultdict(list)
        for run, info in (each for each in self.earlier if each[1].state in FINISHED):
            with suppress(WindrowError, OSError, sqlite3.Error), run.ledger() as ledger:
                for site, then in convert(ledger.get(_MEASURES) or {}, dict[str, _SiteRun]).items():
                    if (then.good or info.accepted) and len(found[site]) < BASELINES:
                        found[site].append(then.measures)
            if found and all(len(each) == BASELINES for each in found.values()):
                break
        return found

    def _site_doubts(self) -> Iterator[Doubt]:
        measures = self._measures()
        # A search that finds nothing says nothing against selectors that work elsewhere on its host.
        working = {
            (site.partition("/")[0], id, now.recipe)
            for site, steps in measures.items()
            for id, now in steps.items()
            if now.rows
        }
        failing = {site for site, *_ in self.plan.run.ledger.failures_by_site()} if measures else set()
        for site, steps in measures.items():
            told: list[Doubt] = []
            for id, now in steps.items():
                if site in failing and not now.rows:  # its failed rows tell why
                    continue
                node = self.graph.nodes[id]
                alike = [each[id] for each in self._good_runs[site] if id in each]
                baselines = [each for each in alike if each.recipe == now.recipe]
                is_proven = (site.partition("/")[0], id, now.recipe) in working
                above = {id, *(each.id for each in self.graph.ancestors(node))}
                for column, message in self._compare(node, site, now, baselines, is_proven=is_proven):
                    if not any(each.step in above and each.column == column for each in told):
                        told.append(Doubt(id, column, f"{id}: {site}: {message}", site))
            yield from told

    def _compare(
        self, node: Node, site: str, now: Measure, baselines: list[Measure], *, is_proven: bool
    ) -> Iterator[tuple[str | None, str]]:
        start, by_address = self.starts[node.id]
        accounts = self.plan.accounts
        if site not in accounts[start.id].by_site:  # none of its pages had changed
            return
        same_input = bool(baselines) and baselines[0].inputs == now.inputs
        had_rows = same_input and all(each.rows for each in baselines)
        is_untried = self.has_row_selectors and not baselines and not is_proven
        pages = accounts[node.inputs[0].node].by_site.get(site, Counter())[""]
        if pages and not now.rows and (had_rows or is_untried) and self._reads_first_pages(node, start):
            yield (
                None,
                tr(f"nothing was found on {counted(pages, 'page')}.", f"{pages:,} 个页面上都没有找到内容。"),
            )
        if not baselines:
            return
        is_fixed = by_address or self.whole.has_fixed_sources(node)
        yield from shortfalls(now, baselines, same_input and is_fixed and self.whole.reads_all(node))
        before = [each for each in baselines if each.rows]
        if now.rows >= _FEWEST_NOW and sum(each.rows for each in before) >= _FEWEST_BEFORE:
            for column in (name for name in before[0].filled if not now.filled.get(name)):
                if all(each.filled.get(column) == each.rows for each in before):
                    yield column, _emptied(column, now.rows)
        for name, kinds in accounts[node.id].site_kinds.get(site, {}).items():
            values = Column(node.id, name, None, "", kinds)
            turned = turn(values, [each.kinds.get(name, {}) for each in baselines]) if kinds else None
            if turned and not may_be_respelled(values):
                yield name, turned.message.removeprefix(f"{node.id}: ")

    def _reads_first_pages(self, node: Node, start: Node) -> bool:
        """Whether the step must find something on the pages that the table itself names."""
        requests = [each for each in self.graph.ancestors(node) if each.step.makes_requests]
        return node.step.reads_pages and requests[-1] is start and node.step.doubt() is not None


def _emptied(column: str, rows: int) -> str:
    return tr(
        f'"{column}" is filled in 0 of {rows:,} rows, where recent good runs had 100%.',
        f"{rows:,} 行的“{column}”都没有值，而最近正常的运行中每行都有。",
    )
