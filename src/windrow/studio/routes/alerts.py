"""A job's alerts, and test messages for these and for a schedule's."""

from typing import Any

from fastapi import APIRouter

from windrow.api import schedules
from windrow.engine.graph.entries import Place
from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.flow.params import Variables
from windrow.flow.values import typed
from windrow.language import tr
from windrow.messaging import messengers
from windrow.scheduling.alerts import read_alerts
from windrow.scheduling.queue import WrittenAlert
from windrow.studio.alert_forms import AlertForm, KeptAlert, NewAlert, form_of, with_secrets_stored, written
from windrow.studio.models import Model
from windrow.studio.outline import top_of
from windrow.studio.routes.unattended import declared
from windrow.studio.state import Current, Studio

router = APIRouter()


class AlertTest(Model):
    alert: NewAlert | KeptAlert
    schedule: str | None = None  # or the job, that has the kept one
    job: str | None = None


class JobAlerts(Model):
    version: str
    alerts: list[NewAlert | KeptAlert]


@router.post("/alerts/test")
def test_alert(studio: Current, test: AlertTest) -> None:
    """Sends one message, once. A refusal comes with the service's own reason."""
    stored, variables = list[WrittenAlert](), Variables({}, studio.workspace)
    if test.job:
        stored, variables = _of_job(studio, studio.runnable(test.job))
    elif test.schedule:
        schedule = schedules.named(test.schedule, studio.workspace)
        stored, variables = schedule.alerts, Variables(schedule.params, studio.workspace)
    (recipient,) = read_alerts([written(test.alert, stored, variables)], variables, Place("", 0))
    title = tr("Windrow · test", "Windrow · 测试")
    text = tr("This is a test. Alerts will arrive here.", "这是一条测试消息。今后的通知会发到这里。")
    try:
        messengers.deliver(recipient.to, recipient.secret, title, text, {})
    except WindrowError as cause:
        where = messengers.shown(recipient.to)
        fault = tr(f"Not sent to {where}: {cause}", f"未能发送到 {where}：{cause}")
        raise WindrowError(variables.redact(fault)) from None


@router.get("/jobs/alerts")
def list_job_alerts(studio: Current, path: str) -> list[AlertForm]:
    stored, variables = _of_job(studio, studio.library.load(path))
    return [form_of(each, variables) for each in stored]


@router.post("/jobs/alerts")
def prepare_job_alerts(studio: Current, path: str, wanted: JobAlerts) -> list[Any]:
    """Checks them and stores their credentials. Answers with what an edit is to put in the file."""
    stored, variables = _of_job(studio, studio.library.current(path, wanted.version))
    alerts = [written(each, stored, variables) for each in wanted.alerts]
    read_alerts(alerts, variables, Place("", 0))
    return [with_secrets_stored(each, stored, studio.workspace) for each in alerts]


def _of_job(studio: Studio, job: Flow) -> tuple[list[WrittenAlert], Variables]:
    alerts = typed(top_of(job.text).get("alerts") or [])
    return alerts if isinstance(alerts, list) else [alerts], Variables(declared(job), studio.workspace)
