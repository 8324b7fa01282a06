"""What a pager has met so far. It travels with the pager's tasks, so it outlasts a kill as they do."""

from msgspec import Struct, field

# The share of a rough count that must be found. A list that is capped ends on a full page.
_ROUGH_SHARE, _ROUGH_SHARE_IF_CAPPED = 0.5, 0.8


class Count(Struct, array_like=True):
    """What a site says of a list."""

    records: int | None = None
    pages: int | None = None
    rough: bool = False  # "about 200", "1000+"
    vague: bool = False  # nothing but its place says that it is this list's


class Trail(Struct, array_like=True):
    url: str = ""  # of the first page
    key: int = 0  # the same for the same list in any run
    pages: int = 0
    found: int = 0  # records, without those that the page before had too. With no `each`, pages
    has_records: bool = False
    # Records that the site counts and that are not lost: `each` leaves them out, or the list has moved.
    excused: int = 0
    size: int = 0  # the records on a full page
    latest: int = 0  # the records on the latest page
    count: Count = field(default_factory=Count)  # the lowest that the site has stated
    highest: int = 0  # of its counts of records
    fell: bool = False  # the count went down, so records moved up to pages that had been read
    marks: list[int] = []  # of the latest page's records
    front: list[int] = []  # of the first page's
    frame: list[str] = []  # the first page's outline
    closed: bool = False  # the first page ends with </html>
    redirected: bool = False  # the latest page was
    doubtful: int = 0  # the first page that had too few records
    failed: bool = False  # the reader refused one of its pages
    usual: tuple[int, str] | None = None  # `found` and `ending` when it was last read to its end
    ending: str = ""  # what came in place of a further page
    probing: bool = False  # the page before seemed to be the end
    partial: bool = False  # the flow asks for a part of the list only
    gap: str | None = None  # why records are missing, whatever the count says

    @property
    def ends_short(self) -> bool:
        """Whether the latest page has room for more, which is how a list ends by itself."""
        return self.latest < self.size

    @property
    def listed(self) -> int | None:
        """The site's count of records, unless the pages have shown it to be of something else."""
        records, seen = self.count.records, self.found + self.excused
        if records is None or not self.has_records:
            return None
        outgrown = (
            not self.count.rough and self.found > self.highest + (self.size - 1) // 2 + self.highest // 20
        )
        foreign = self.count.vague and self.ends_short and records > 2 * seen
        return None if outgrown or foreign else records

    @property
    def lacks_some(self) -> bool:
        """Whether the site's count says that there is more than has been read."""
        if self.partial:
            return False
        if (listed := self.listed) is None:
            return self.pages < (self.count.pages or 0)
        share = 1 if not self.count.rough else _ROUGH_SHARE if self.ends_short else _ROUGH_SHARE_IF_CAPPED
        return self.found + self.excused < share * listed

    @property
    def has_all(self) -> bool:
        """Whether the site's count says that nothing is left, so that what follows does not matter."""
        if self.listed is None:
            return self.pages == self.count.pages and not self.count.vague
        of_one_page = self.count.vague and self.highest <= self.size
        return self.found + self.excused >= self.highest and not (self.count.rough or of_one_page)
