"""Job files. They are read, edited, renamed and deleted as flows are."""

from fastapi import APIRouter

from windrow.api.checking import check
from windrow.studio.library import EMPTY_JOB, Document
from windrow.studio.models import Model
from windrow.studio.routes.flows import Title
from windrow.studio.routes.unattended import declared
from windrow.studio.state import Current

router = APIRouter()


class JobProblem(Model):
    entry: str | None  # its id; None for the job as a whole
    message: str


@router.get("/jobs")
def list_jobs(studio: Current) -> list[str]:
    return sorted(map(studio.library.name_of, studio.library.paths(jobs=True)))


@router.post("/jobs")
def create_job(studio: Current, title: Title) -> Document:
    return studio.library.document(studio.library.create(title.title, EMPTY_JOB))


@router.get("/jobs/problems")
def list_problems(studio: Current, path: str) -> list[JobProblem]:
    """Why it could not run now."""
    job = studio.runnable(path)
    return [
        JobProblem(entry=each.step, message=each.message)
        if each.file in (None, str(job.path))
        else JobProblem(entry=None, message=str(each))
        for each in check(job, declared(job), workspace=studio.workspace.folder)
    ]
