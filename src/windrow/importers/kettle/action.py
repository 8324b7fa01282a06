"""One entry of a Kettle job, and the entries that it is translated to."""

from dataclasses import dataclass, field
from typing import Any

from windrow.importers.kettle.connections import Connection, connection
from windrow.importers.kettle.settings import Settings, refuse
from windrow.importers.kettle.variables import Variables


@dataclass
class Action:
    """One entry of the job, as a translator sees it."""

    xml: Settings
    variables: Variables
    job: Settings
    id: str
    before: list[str]  # the ids of the entries that lead to it
    entries: list[dict[str, Any]] = field(default_factory=list)

    def add(self, kind: str, options: Any, **paths: str) -> str:
        """All that an action adds must succeed, one after the other."""
        id = self.next_id()
        self.entries.append({"id": id, kind: options} | paths)
        return id

    def next_id(self, ahead: int = 1) -> str:
        return f"{self.id} ({len(self.entries) + ahead})"

    def text(self, tag: str) -> str:
        return self.variables.expand(self.xml.text(tag))

    def path(self, tag: str, xml: Settings | None = None) -> str:
        return self.variables.path(
            (xml or self.xml).text(tag) or refuse(f"Its {tag} is empty.", f"它的 {tag} 为空。")
        )

    def database(self, name: str = "") -> Connection:
        return connection(name or self.xml.text("connection"), self.job, self.variables)
