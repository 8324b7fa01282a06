"""What a step remembers of its pages, so as to know a stranger among them. The ledger stores it as JSON."""

from msgspec import Struct

from windrow.web.looks import Looks

SAMPLES = 8
# Sizes vary a little by chance, in bytes, and each closer look costs a parse.
_SIZE_SLACK = 16
# So many samples that say the same keep their places: on some sites, records differ only in numbers.
_KEPT_OF_CROWD = 3
_MOST_KINDS = 200
# Two crowds of healthy pages would push each other out for ever.
_MOST_SWAPS = 2 * SAMPLES


class Member(Struct, array_like=True):
    page: int  # where it is kept
    looks: Looks


class Family(Struct):
    """The pages of one step on one site."""

    samples: list[Member] = []  # those with the most values, all different
    waiting: list[Member] = []  # to be judged once more of their siblings have come
    kinds: dict[str, int] = {}  # of pages that were looked at and found good, with the smallest one's size
    oddities: dict[str, int] = {}  # the first page that had some foreign parts; -1 after a different one
    crowd: Looks | None = None  # of several samples that say the same
    swaps: int = 0  # how many samples have been taken beside a crowd
    lookalikes: int = 0  # how often different pages have given the same record
    usual: int = 0  # how many values a record has

    def offer(self, member: Member) -> bool:
        """Take the page as a sample if it is a better one, and tell whether it was."""
        looks, samples = member.looks, self.samples
        is_full = len(samples) == SAMPLES and looks.filled <= samples[-1].looks.filled
        if is_full and not (samples := self._without_one_of_crowd(looks)):
            return False
        if not looks.filled or (looks.digest and any(each.looks.digest == looks.digest for each in samples)):
            return False
        self.keep([*samples, member])
        if self.crowd:  # it may have vouched for its own kind
            self.kinds.clear()
            self.swaps += 1
        return True

    def keep(self, samples: list[Member]) -> None:
        self.samples = sorted(samples, key=lambda each: -each.looks.filled)[:SAMPLES]
        models = self.models(Member(-1, Looks(0, 0)))
        self.usual = models[len(models) // 2].looks.filled if models else 0

    def _without_one_of_crowd(self, looks: Looks) -> list[Member]:
        """The samples with room for a page, if it is as good as the crowd and not one of them. Else none."""
        crowd = self.crowd
        if crowd is None or self.swaps >= _MOST_SWAPS or looks.filled < crowd.filled or looks.is_near(crowd):
            return []
        alike = [each for each in self.samples if each.looks.is_near(crowd)]
        if len(alike) <= _KEPT_OF_CROWD:
            self.crowd = None
            return []
        return [each for each in self.samples if each is not alike[-1]]

    def models(self, member: Member) -> list[Member]:
        """The samples that this page is to be compared with."""
        return [
            each
            for each in self.samples
            if 2 * each.looks.filled > self.samples[0].looks.filled
            and each.page != member.page
            and (each.looks.is_list or each.looks.digest != member.looks.digest)
        ]

    def is_thin(self, looks: Looks) -> bool:
        """Whether it has at most half of the usual values."""
        return 2 * looks.filled <= self.usual

    def could_be_notice(self, looks: Looks) -> bool:
        """A notice has a heading and a text, but does not fill all the fields of a record."""
        return not looks.filled if looks.is_list else looks.filled <= 2 or looks.filled < self.usual

    def kind_of(self, looks: Looks) -> str:
        scale = looks.size.bit_length() if self.is_thin(looks) else ""
        return f"{looks.filled} {looks.inputs} {scale} {looks.shape} {looks.landing}"

    def needs_a_look(self, looks: Looks) -> bool:
        """Whether it lacks values or was redirected, and no page like it has been found good."""
        if not (self.could_be_notice(looks) or looks.filled < looks.fields or looks.landing):
            return False
        smallest = self.kinds.get(self.kind_of(looks))
        return smallest is None or looks.size + _SIZE_SLACK < smallest

    def stop_waiting(self, member: Member) -> None:
        self.waiting = [each for each in self.waiting if each.page != member.page]

    def acquit(self, looks: Looks) -> None:
        kind = self.kind_of(looks)
        if kind in self.kinds or len(self.kinds) < _MOST_KINDS:
            self.kinds[kind] = min(self.kinds.get(kind, looks.size), looks.size)


def is_like_most(looks: Looks, models: list[Member]) -> bool:
    """Whether the numbers alone show that a page is as its siblings are."""
    alike = [
        each.looks
        for each in models
        if (each.looks.filled, each.looks.inputs, each.looks.landing)
        == (looks.filled, looks.inputs, looks.landing)
    ]
    return 2 * len(alike) > len(models) and looks.size + _SIZE_SLACK >= min(each.size for each in alike)


class Notice(Struct, array_like=True):
    """A page that has been found to be a stranger."""

    gist: int
    cause: str  # a key of the causes' texts


class Mould(Struct, array_like=True):
    """A stranger that may come again with other values, such as a new request id."""

    looks: Looks
    build: int  # the digest of its headings and its parts
    cause: str


class Memory(Struct):
    families: dict[str, Family] = {}
    seen: dict[int, list[int]] = {}  # by the digest of the latest records, the pages that gave each
    notices: dict[int, Notice] = {}  # by the digest of the record that each passed for
    moulds: list[Mould] = []  # the latest first
    unmasked: dict[str, str] = {}  # by address, the strangers that were let through at first, and the cause
