"""What a job's own entries and alerts would do. The files that it runs answer for themselves."""

from windrow.errors import FlowError
from windrow.importers.yaml_text import to_yaml
from windrow.jobs.registry import entry_class
from windrow.steps.powers import Powers, powers_of
from windrow.studio.called import REFERENCE, Called
from windrow.studio.outline import StepOutline, entry_outline, top_of


def job_powers(job: Called) -> Powers:
    """As they are written, since a variable may have changed by an entry's turn."""
    try:
        entries, alerts = entry_outline(job.flow.text), top_of(job.flow.text).get("alerts")
    except FlowError:
        yield "script", job.flow.text
        return
    for alert in alerts if isinstance(alerts, list) else [alerts]:
        yield from powers_of("host", alert.get("to") if isinstance(alert, dict) else alert)
    for entry in entries:
        yield from _of_entry(entry) if entry.name else powers_of("script", job.flow.text)


def with_first_values(text: str, job: Called) -> str:
    """The text, and below it the value with which each of its variables starts."""
    names = dict.fromkeys(name for name in REFERENCE.findall(text) if job.params.get(name))
    return "\n".join([text, *(f"${{{name}}} = " + job.filled(f"${{{name}}}") for name in names)])


def _of_entry(entry: StepOutline) -> Powers:
    kind, loop = entry_class(entry.name), entry.wiring.get("for_each")
    declared = kind.needed_powers(entry.options)
    # Variables decide what other entries and their flows do, so whatever sets them is shown whole.
    if declared is None or loop or kind.variables_set(entry.options) != []:
        whole = {entry.name: entry.options} | ({"for_each": loop} if loop else {})
        return powers_of("script", to_yaml(whole).strip())
    return declared
