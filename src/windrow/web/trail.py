"""What a pager has met so far. It travels with the pager's tasks, so it outlasts a kill as they do."""

from msgspec import Struct, field

from windrow.language import Text

TOLD_OF_MORE = Text("the site says that more follows, but gives no more", "网站表示还有更多记录，却没有给出")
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
    shown: int = 0  # the highest page number that its pager has shown
    flag: list[str] = []  # the path of the JSON field that says whether more follows
    more: bool = False  # by that field, on the latest page
    parts: list[str] = []  # of the first page's records
    pinned: int = 0  # of `found`, those that stand on every page
    surplus: int = 0  # records that the first page has beyond a full one, which may be pinned there
    rows: int = 0  # that its pages have given, repeats and all
    refused: int = 0  # later pages that the reader refused
    looks_left: int = 0  # empty pages still to be opened before a next link is known to be endless
    wording: list[int] | None = None  # of the first page's text outside its records, if it has no exact count

    @property
    def ends_short(self) -> bool:
        """Whether the latest page has room for more, which is how a list ends by itself."""
        return self.latest < self.size

    @property
    def least_pages(self) -> int:
        """How many pages the site has stated or shown."""
        return max(self.count.pages or 0, self.shown)

    @property
    def counted(self) -> int:
        """Of `found`, those that the site's count is about. Pinned ones are, if that makes it exact."""
        if self.found > self.highest:
            return self.found - self.pinned - self.surplus
        exact = self.found + self.excused >= (self.count.records or 0) and self.pages >= self.least_pages
        return self.found if exact else self.found - self.pinned

    @property
    def listed(self) -> int | None:
        """The site's count of records, unless the pages have shown it to be of something else."""
        records, seen = self.count.records, self.found + self.excused
        if records is None or not self.has_records:
            return None
        outgrown = (
            not self.count.rough and self.counted > self.highest + (self.size - 1) // 2 + self.highest // 20
        )
        foreign = self.count.vague and self.ends_short and records > 2 * seen
        return None if outgrown or foreign else records

    @property
    def lacks_records(self) -> bool:
        """Whether fewer have been read than the site counts."""
        share = 1 if not self.count.rough else _ROUGH_SHARE if self.ends_short else _ROUGH_SHARE_IF_CAPPED
        return self.counted + self.excused < share * (self.listed or 0)

    @property
    def lacks_pages(self) -> bool:
        """Whether the site has stated or shown a later page. An exact count of records outweighs that."""
        if self.listed is None:
            return self.pages < self.least_pages
        return self.count.rough and self.pages < self.shown

    @property
    def is_told_of_more(self) -> bool:
        """Whether the latest page says that more follows. Some always do, even on a first short page."""
        return self.more and not (self.has_all or (self.latest and self.ends_short and not self.doubtful))

    @property
    def lacks_some(self) -> bool:
        """Whether the site says that there is more than has been read."""
        return not self.partial and (self.lacks_records or self.lacks_pages or self.is_told_of_more)

    @property
    def has_all(self) -> bool:
        """Whether the site's count says that nothing is left, so that what follows does not matter."""
        if self.listed is None:
            return self.pages == self.count.pages and not self.count.vague
        of_one_page = self.count.vague and self.highest <= self.size
        # After a full page, pinned records may just happen to fill the count.
        sure = self.counted if self.ends_short else self.found - self.pinned - self.surplus
        return sure + self.excused >= self.highest and not (self.count.rough or of_one_page)
