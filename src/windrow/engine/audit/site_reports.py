"""What became of each site of a run."""

from windrow.engine.audit.site_drift import reported_sites
from windrow.engine.history.record import SiteReport, StoredResult
from windrow.engine.requests.site_labels import label_of
from windrow.engine.runtime.checkpoint import RESULT_STEP
from windrow.engine.runtime.plan import Plan


def site_reports(plan: Plan, result: StoredResult) -> list[SiteReport]:
    """As of the last checkpoint. Empty unless the flow has several sites, or selectors in its rows."""
    reports = {site: SiteReport(site) for site in reported_sites(plan)}
    if not reports:
        return []
    graph, ledger = plan.run.graph, plan.run.ledger
    counts = {id: account.by_site for id, account in ledger.checkpoint().accounts.items()}
    line = graph.ancestors(graph.nodes[RESULT_STEP])
    # Rows lose their labels in a total, so they are counted before it.
    unlabelled = {each.id for each in line if result.rows and not counts.get(each.id)}
    last = next((each.id for each in reversed(line) if each.id not in unlabelled), "")
    fetching = [id for id, node in graph.nodes.items() if node.step.makes_requests]
    for site, report in reports.items():
        report.rows = counts.get(last, {}).get(site, {}).get("", 0)
        report.pages = sum(counts.get(id, {}).get(site, {}).get("", 0) for id in fetching)
    for site, failed, cause in ledger.failures_by_site():
        reports[site].failed, reports[site].cause = failed, cause
    for doubt in result.doubts:
        if doubt.site:
            reports[doubt.site].doubts.append(doubt.message.replace(f": {doubt.site}: ", ": ", 1))
    for id, coverage in result.coverage.items():
        for listing, sentence in zip(coverage.first, coverage.shortfalls(), strict=False):
            labels = (label_of(listing.url, whole=whole) for whole in (True, False))
            if listing.short and (site := next((each for each in labels if each in reports), "")):
                reports[site].doubts.append(f"{id}: {sentence}")
    return list(reports.values())
