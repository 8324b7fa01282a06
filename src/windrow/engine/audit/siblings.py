"""Knows a stranger by its siblings: a page that passed for a record, but is unlike the step's other pages.

Workers send a few numbers for each page. Only the first of each new kind is parsed again and compared.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

import msgspec

from windrow.engine.audit.crowds import crowd_cause, witnesses
from windrow.engine.audit.families import SAMPLES, Family, Member, Memory, Mould, Notice, is_like_most
from windrow.engine.audit.verdict import Finding
from windrow.engine.runtime.stages.base import Run
from windrow.errors import WindrowError
from windrow.language import Text, counted, tr
from windrow.steps.web._page_step import PageStep
from windrow.web.detect.strangers import Norm, Portrait
from windrow.web.looks import Looks
from windrow.web.messages import Visit
from windrow.web.parse import blocks
from windrow.web.parse.paging import digest
from windrow.web.parse.selectors import compile_selector

_CAUSES = {
    "unlike": Text("the page is unlike the others of this step", "该页面与此步骤的其他页面不同"),
    "same": Text("the same page came for several addresses", "多个不同的网址返回了同一个页面"),
}
_FEWEST_MODELS = 3
# So many addresses must give a page that is built like its siblings, if it has few values or if it has all.
_SEVERAL, _MANY = 3, 5
# Past this, the step's records are simply not all different.
_MOST_LOOKALIKES = 10
_MOST_FAMILIES, _MOST_SEEN, _MOST_NOTICES, _MOST_WAITING, _MOST_MOULDS = 100, 500, 100, 20, 8
_SECOND_KIND = -1


class Siblings:
    """The pages of one step. A stranger gets a `fault`, or an `error` if no reader was to read it."""

    def __init__(self, run: Run, step: str, reader: PageStep | None, *, mixed: bool, group: str = "") -> None:
        """With `mixed`, the pages need not be of one kind. `group` names a part of the step's pages."""
        self.run, self.step, self.mixed, self._name = run, step, mixed, f"siblings of {step}{group}"
        each, fields = reader.selectors() if reader else (None, {})
        self._each = compile_selector(each) if each else None
        self._fields = [] if each else [compile_selector(text) for text in fields.values()]
        self._portrait = lru_cache(4 * SAMPLES)(self._draw)
        self.memory = _read(run.ledger.get(self._name))
        if not self.memory.families and (earlier := run.rerun_context.responses):
            known = _read(earlier.ledger.get(self._name))
            self.memory.notices, self.memory.moulds = known.notices, known.moulds
        self._began = time.time()
        self.wants = 0  # how many more pages would help to judge those that have come

    def screen(self, visit: Visit) -> None:
        """Judge a page that has just come, as far as that can be done yet."""
        looks = visit.looks
        if looks is None or visit.page is None or visit.error or visit.fault:
            return
        self.wants -= self.wants > 0
        family, member = self._family(visit.url, looks), Member(visit.page, looks)
        with suppress(WindrowError):  # a run that never ends drops its oldest pages
            cause = self._known_cause(member) or self._twin_cause(family, member)
            if not cause and family.needs_a_look(looks):
                cause = self._own_cause(family, member, final=False)
            if cause:
                self._fail(visit, cause)
                # A page that an earlier run kept is worth a request, whatever was wrong with it.
                visit.transient = cause == "unlike" or visit.fetched < self._began
            elif family.offer(member) and family.waiting and len(family.samples) == SAMPLES:
                self._judge_early_pages(family)
            return
        family.samples, family.waiting = [], []
        family.oddities.clear()
        self.memory.seen.clear()

    def settle(self, visits: list[Visit]) -> None:
        """Judge the pages that are about to be passed on, by all that has come since."""
        memory, self.wants = self.memory, 0
        waiting = {each.page: family for family in memory.families.values() for each in family.waiting}
        for visit in visits if waiting or memory.notices or memory.unmasked else ():
            if visit.looks is None or visit.page is None:
                continue
            member, cause = Member(visit.page, visit.looks), memory.unmasked.pop(visit.url, None)
            if visit.error or visit.fault:
                continue
            with suppress(WindrowError):
                cause = cause or self._known_cause(member)
                if not cause and (family := waiting.get(visit.page)):
                    cause = self._own_cause(family, member, final=True)
                if cause:
                    self._fail(visit, cause)
                    memory.unmasked.pop(visit.url, None)
                    if family := waiting.get(visit.page):
                        family.stop_waiting(member)

    def conclude(self) -> None:
        """Judge the pages that were passed on before they had siblings enough."""
        with suppress(WindrowError):
            for family in self.memory.families.values():
                self._judge_early_pages(family)

    def abandon(self) -> None:
        """The step's later rows are not wanted, so neither is what was found out about them."""
        self.memory.unmasked.clear()

    def findings(self) -> Iterator[Finding]:
        """The strangers that were known for such only after their rows had gone on."""
        if unmasked := self.memory.unmasked:
            url, cause = next(iter(unmasked.items()))
            why = str(_CAUSES[cause])
            message = tr(
                f"{counted(len(unmasked), 'page')} passed for a record at first, such as {url}: {why}.",
                f"有 {len(unmasked):,} 个页面起初被当作记录，如 {url}：{why}。",
            )
            yield Finding("wrong", f"{self.step}: {self.run.graph.variables.redact(message)}", (self.step,))

    def save(self) -> None:
        if self.memory.families:
            self.run.ledger.put(self._name, msgspec.to_builtins(self.memory, str_keys=True))

    def _family(self, url: str, looks: Looks) -> Family:
        families, name = self.memory.families, f"{url[: url.find('/', 8)].rpartition('@')[2]} {looks.is_list}"
        if name not in families:
            _make_room(families, _MOST_FAMILIES)
            families[name] = Family()
        return families[name]

    def _known_cause(self, member: Member) -> str | None:
        looks, memory = member.looks, self.memory
        if not memory.notices:
            return None
        notice = memory.notices.get(looks.digest)
        if notice and notice.gist == digest(self._portrait(member.page).gist):
            return notice.cause
        for mould in memory.moulds:
            if mould.looks.is_near(looks) and mould.build == self._portrait(member.page).build:
                return mould.cause
        return None

    def _own_cause(self, family: Family, member: Member, *, final: bool) -> str | None:
        """Why the page is a stranger by its structure. Unless `final`, one in doubt waits for more."""
        looks = member.looks
        if self.mixed and not looks.is_list:
            return None
        models, echoes = witnesses(family, member, self._portrait)
        if cause := crowd_cause(family, member, models, echoes, self._portrait):
            return self._condemn(family, member, cause, may_vary=True)
        is_early = len(family.samples) < SAMPLES
        if len(models) < _FEWEST_MODELS - final or (is_early and not final and not family.is_thin(looks)):
            self._wait(family, member, is_suspect=2 * looks.filled <= looks.fields or bool(echoes))
            if echoes and not is_early:  # the samples all say the same, and so may thousands more
                family.acquit(looks)
            return None
        family.stop_waiting(member)
        if is_like_most(looks, models):
            family.acquit(looks)
            return None
        norm, page, thin = self._norm(models), self._portrait(member.page), family.is_thin(looks)
        if norm.is_no_list(page) if looks.is_list else norm.is_notice(page, looks.landing, thin=thin):
            return self._condemn(family, member, "unlike", may_vary=True)
        if looks.is_list or page.is_json or not norm.is_odd(page, looks.landing):
            family.acquit(looks)
        elif len(models) < _FEWEST_MODELS:
            self._wait(family, member, is_suspect=False)
        elif self._is_odd_one_out(family, member, norm, final=final):
            return self._condemn(family, member, "unlike", may_vary=True)
        return None

    def _is_odd_one_out(self, family: Family, member: Member, norm: Norm, *, final: bool) -> bool:
        """Different records that are odd in the same way are a second kind of record."""
        page, looks = self._portrait(member.page), member.looks
        is_misplaced, is_elsewhere = norm.is_misplaced(page), norm.is_elsewhere(looks.landing)
        template = sorted(page.places if is_misplaced else norm.foreign(page))
        oddity = str(digest([template, norm.asks(page), is_elsewhere]))
        if oddity not in family.oddities:
            _make_room(family.oddities, _MOST_SEEN)
        first = family.oddities.setdefault(oddity, member.page)
        other = None if first in (member.page, _SECOND_KIND) else self._portrait(first)
        if first == _SECOND_KIND or (other and other.page.url != page.page.url and not other.echoes(page)):
            family.oddities[oddity] = _SECOND_KIND
            family.acquit(looks)
            return False
        if other and not norm.is_same_address(other.page.url, page.page.url):
            return True
        is_clear = family.is_thin(looks) or is_misplaced or (is_elsewhere and looks.filled < family.usual)
        if not (is_clear and family.could_be_notice(looks)) or norm.has_substance(page, looks.landing):
            return False
        if not (final or other):
            self._wait(family, member, is_suspect=True)
        return final or other is not None

    def _twin_cause(self, family: Family, member: Member) -> str | None:
        """Why the page is a stranger by being one that other addresses gave too."""
        looks, seen = member.looks, self.memory.seen
        if looks.is_list:
            return None
        twins = seen.get(looks.digest)
        if twins is None:
            _make_room(seen, _MOST_SEEN)
            seen[looks.digest] = [member.page]
            return None
        if len(twins) >= _MANY or (family.lookalikes > _MOST_LOOKALIKES and not family.is_thin(looks)):
            return None
        models, page = family.models(member), self._portrait(member.page)
        norm, others = self._norm(models), [self._portrait(each) for each in twins]
        if any(norm.is_same_address(page.page.url, each.page.url) for each in others):
            return None
        twins.append(member.page)
        family.lookalikes += len(twins) == 2
        if alike := [each for each in others if each.gist == page.gist]:
            self.wants = SAMPLES
        copies = 1 + sum(each.text == page.text for each in alike)
        if len(models) < _FEWEST_MODELS - 1:
            is_notice = copies >= _SEVERAL and 2 * looks.filled < looks.fields and not self.mixed
        elif self.mixed:
            is_notice = bool(alike) and norm.is_unframed(page)
        else:
            few = family.could_be_notice(looks)
            differ = family.lookalikes <= _SEVERAL and len(models) >= _FEWEST_MODELS and not page.is_json
            is_notice = bool(alike and few and not page.is_json and norm.foreign(page)) or (
                differ and copies >= (_SEVERAL if few else _MANY)
            )
        if not is_notice:
            return None
        self.memory.unmasked |= {each.page.url: "same" for each in alike}
        return self._condemn(family, member, "same")

    def _judge_early_pages(self, family: Family) -> None:
        for member in list(family.waiting):
            if member not in family.waiting:
                continue
            if cause := self._known_cause(member) or self._own_cause(family, member, final=True):
                family.stop_waiting(member)
                self.memory.unmasked[self._portrait(member.page).page.url] = cause

    def _wait(self, family: Family, member: Member, *, is_suspect: bool) -> None:
        if len(family.waiting) < _MOST_WAITING and member not in family.waiting:
            family.waiting.append(member)
            self.wants = SAMPLES if is_suspect else self.wants

    def _condemn(self, family: Family, member: Member, cause: str, *, may_vary: bool = False) -> str:
        memory = self.memory
        if mark := member.looks.digest:
            _make_room(memory.notices, _MOST_NOTICES)
            page = self._portrait(member.page)
            memory.notices[mark] = Notice(digest(page.gist), cause)
            if may_vary and not page.is_json:
                memory.moulds = [Mould(member.looks, page.build, cause), *memory.moulds][:_MOST_MOULDS]
            memory.seen.pop(mark, None)
            family.keep([each for each in family.samples if each.looks.digest != mark])
        return cause

    def _fail(self, visit: Visit, cause: str) -> None:
        assert visit.page is not None
        page = self._portrait(visit.page).page
        described = blocks.describe(page, str(_CAUSES[cause]))
        if visit.void:
            visit.error = described
        else:
            visit.fault, visit.rows = described, None
        visit.pause = 0.0 if blocks.is_headed_as_block(page) else None

    def _norm(self, models: list[Member]) -> Norm:
        return Norm([self._portrait(each.page) for each in models])

    def _draw(self, page: int) -> Portrait:
        return Portrait(self.run.pages.page(page), self._each, self._fields)


def _read(stored: Any) -> Memory:
    return msgspec.convert(stored or {}, Memory, str_keys=True)


def _make_room(table: dict[Any, Any], most: int) -> None:
    """Drop the older half of a table that is full."""
    for key in list(islice(table, most // 2)) if len(table) >= most else ():
        del table[key]
