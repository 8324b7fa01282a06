"""What a step remembers of its pages, so as to know a stranger among them. The ledger stores it as JSON."""

from msgspec import Struct

from windrow.web.looks import Looks

SAMPLES = 8
# Sizes vary a little by chance, and each closer look costs a parse.
_SIZE_SLACK = 1.1


class Member(Struct, array_like=True):
    page: int  # where it is kept
    looks: Looks


class Family(Struct):
    """The pages of one step on one site."""

    samples: list[Member] = []  # those with the most values, all different
    waiting: list[Member] = []  # to be judged once more of their siblings have come
    kinds: set[str] = set()  # of pages that have been looked at and found good
    smallest: int = 2**62  # the size of the smallest of those
    oddities: dict[
        str, int
    ] = {}  # the digest of the first record that had some foreign parts; 0 after a second
    lookalikes: int = 0  # how often different pages have given the same record
    usual: int = 0  # how many values a record has

    def offer(self, member: Member) -> bool:
        """Take the page as a sample if it is a better one, and tell whether it was."""
        looks, samples = member.looks, self.samples
        if len(samples) == SAMPLES and looks.filled <= samples[-1].looks.filled:
            return False
        if not looks.filled or (looks.digest and any(each.looks.digest == looks.digest for each in samples)):
            return False
        self.samples = sorted([*samples, member], key=lambda each: -each.looks.filled)[:SAMPLES]
        models = self.models(Member(-1, Looks(0, 0)))
        self.usual = models[len(models) // 2].looks.filled
        return True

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
        return f"{looks.filled} {looks.inputs} {looks.size.bit_length() if self.is_thin(looks) else ''}"

    def is_new_kind(self, looks: Looks) -> bool:
        return _SIZE_SLACK * looks.size < self.smallest or self.kind_of(looks) not in self.kinds

    def stop_waiting(self, member: Member) -> None:
        self.waiting = [each for each in self.waiting if each.page != member.page]

    def acquit(self, looks: Looks) -> None:
        self.kinds.add(self.kind_of(looks))
        self.smallest = min(self.smallest, looks.size)


def is_like_most(looks: Looks, models: list[Member]) -> bool:
    """Whether the numbers alone show that a page is as its siblings are."""
    alike = [
        each.looks
        for each in models
        if (each.looks.filled, each.looks.inputs) == (looks.filled, looks.inputs)
    ]
    return 2 * len(alike) > len(models) and _SIZE_SLACK * looks.size >= min(each.size for each in alike)


class Notice(Struct, array_like=True):
    """A page that has been found to be a stranger."""

    gist: int
    cause: str  # a key of the causes' texts


class Memory(Struct):
    families: dict[str, Family] = {}
    seen: dict[int, list[int]] = {}  # by the digest of the latest records, the pages that gave each
    notices: dict[int, Notice] = {}  # by the digest of the record that each passed for
    unmasked: dict[str, str] = {}  # by address, the strangers that were let through at first, and the cause
