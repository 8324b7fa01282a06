"""Reads scans and pictures, with RapidOCR for the words and OpenCV for the rules. In the extra `ocr`."""

import io
import math
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps
from rapidocr import RapidOCR

from windrow.language import tr
from windrow.tables.documents.content import Answer, Order, Page
from windrow.tables.documents.finding import find_tables
from windrow.tables.documents.ink import Box, Ink, Rule, Word, joined, lines_of

# Brackets of both widths look alike, and those around Chinese are nearly always wide.
_BRACKETED = re.compile(r"[(（]([^()（）]*[\u4e00-\u9fff][^()（）]*)[)）]")
_LONGEST_SIDE = 4000  # dots
_TEXT_POINTS = 11  # lengths are scaled so that text has this size, whatever the picture's resolution
_SURE = 0.8  # the mean score below which the text may be upside down


def read(order: Order) -> Answer:
    with open(order.path, "rb") as file:  # noqa: PTH123
        return Answer([read_picture(file.read(), order.first, frame=order.first - 1)], _frames(order))


def _frames(order: Order) -> int:
    """A TIFF may hold many pages."""
    try:
        with Image.open(order.path) as picture:
            return int(getattr(picture, "n_frames", 1)) if picture.format == "TIFF" else 1
    except (OSError, Image.DecompressionBombError):
        return 1


def read_picture(data: bytes, number: int, frame: int = 0) -> Page:
    try:
        with Image.open(io.BytesIO(data)) as opened:
            opened.seek(frame)
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, Image.DecompressionBombError):
        cause = tr("the picture is damaged, too large or of a rare kind.", "图片已损坏、过大或格式少见。")
        return Page(number, fault=cause)
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return read_page(Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture), number)


def read_page(picture: Any, number: int) -> Page:
    # Red stamps are pale in the red channel, but so is red text, so they are only weakened.
    colours = np.asarray(picture.convert("RGB"))
    grey = _straightened(cv2.addWeighted(colours[:, :, 0], 0.6, colours[:, :, 1], 0.4, 0))
    boxes = _text_boxes(grey)
    if sum(box.bottom - box.top for box in boxes) > sum(box.right - box.left for box in boxes):
        grey = np.ascontiguousarray(np.rot90(grey, -1))
        boxes = _text_boxes(grey)
    if not boxes:
        return Page(number)
    if (
        _score(grey, boxes) < _SURE
        and _score(turned := np.ascontiguousarray(grey[::-1, ::-1]), _text_boxes(turned)) > _SURE
    ):
        grey, boxes = turned, _text_boxes(turned)
    size = 0.75 * float(np.median([box.bottom - box.top for box in boxes]))
    ink = _ink(grey, boxes, size)
    text = "\n".join(joined(line).text for line in lines_of(ink.words))
    return Page(number, text, *find_tables(ink))


@cache
def _engine() -> Any:
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.text_score": 0,  # or a word that is hard to read would be left out
            "Det.limit_type": "max",
            "Det.limit_side_len": 2000,
            "EngineConfig.onnxruntime.intra_op_num_threads": 2,
        }
    )


def _dark(grey: Any) -> Any:
    return cv2.adaptiveThreshold(grey, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 25, 12)


def _straightened(grey: Any) -> Any:
    """Turned by the few degrees at which its dark dots pile up most in rows and columns."""
    ys, xs = np.nonzero(_dark(grey))
    if not len(xs):
        return grey
    step = len(xs) // 60_000 + 1
    ys, xs = ys[::step], xs[::step]

    def sharpness(degrees: float) -> float:
        slope = math.tan(math.radians(degrees))
        piles = (np.bincount((each - each.min()).astype(int)) for each in (ys - xs * slope, xs + ys * slope))
        return sum(float(np.square(pile).sum()) for pile in piles)

    angle = max(sorted((n / 20 for n in range(-100, 101)), key=abs), key=sharpness)
    height, width = grey.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1)
    return cv2.warpAffine(grey, turn, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _text_boxes(grey: Any) -> list[Box]:
    found = _engine()(grey, use_det=True, use_cls=False, use_rec=False)
    corners = getattr(found, "boxes", None)
    return (
        []
        if corners is None
        else [Box(*each.min(axis=0).tolist(), *each.max(axis=0).tolist()) for each in corners]
    )


def _recognise(grey: Any, box: Box) -> tuple[str, float]:
    cut = grey[max(0, int(box.top)) : int(box.bottom) + 1, max(0, int(box.left)) : int(box.right) + 1]
    found = _engine()(cut, use_det=False, use_cls=False, use_rec=True) if cut.size else None
    return (found.txts[0].strip(), found.scores[0]) if found and getattr(found, "txts", None) else ("", 0.0)


def _score(grey: Any, boxes: list[Box]) -> float:
    widest = sorted(boxes, key=lambda box: box.left - box.right)[:6]
    return float(np.mean([_recognise(grey, box)[1] for box in widest] or [0]))


def _ink(grey: Any, boxes: list[Box], size: float) -> Ink:
    dark = _dark(grey)
    across_mask, across = _rules(dark, int(2.5 * size))
    down_mask, down = _rules(np.ascontiguousarray(dark.T), int(1.45 * size))
    # A rule would be read as a 1, or join the words on its two sides.
    ruled = cv2.dilate(across_mask | down_mask.T, np.ones((3, 3), np.uint8)) > 0
    clean = np.where(ruled, cv2.medianBlur(grey, 2 * int(size) + 1), grey)
    marks = (dark > 0) & ~ruled
    scale = _TEXT_POINTS / size
    words = []
    for box in _marks_of_text(marks, boxes, down, across, size):
        pad = 0.2 * size
        middle, half = (box.top + box.bottom) / 2, max(box.bottom - box.top, size) / 2
        text, _ = _recognise(
            clean, Box(box.left - pad, middle - half - pad, box.right + pad, middle + half + pad)
        )
        if text:
            top, bottom = middle * scale - _TEXT_POINTS / 2, middle * scale + _TEXT_POINTS / 2
            words.append(
                Word(
                    _BRACKETED.sub(r"（\1）", text),
                    box.left * scale,
                    box.right * scale,
                    top,
                    bottom,
                    _TEXT_POINTS,
                )
            )
    across, down = ([Rule(*(n * scale for n in rule)) for rule in rules] for rules in (across, down))
    return Ink(Box(0, 0, grey.shape[1] * scale, grey.shape[0] * scale), words, across, down, [])


def _rules(dark: Any, shortest: int) -> tuple[Any, list[Rule]]:
    """Thin dark runs from left to right."""
    mask = cv2.morphologyEx(dark, cv2.MORPH_OPEN, np.ones((1, shortest | 1), np.uint8))
    _, labels, stats, centres = cv2.connectedComponentsWithStats(mask)
    thin = stats[:, cv2.CC_STAT_AREA] < 0.3 * shortest * stats[:, cv2.CC_STAT_WIDTH]
    thin[0] = False
    rules = [
        Rule(float(y), float(left), float(left + width))
        for (left, _, width, _, _), (_, y) in zip(stats[thin], centres[thin], strict=True)
    ]
    return thin[labels].astype(np.uint8) * 255, rules


def _marks_of_text(
    marks: Any, boxes: list[Box], down: list[Rule], across: list[Rule], size: float
) -> Iterator[Box]:
    """The boxes, cut at rules and wide gaps; then what they missed between rules, such as a lone digit."""
    missed = marks.copy()
    for box in boxes:
        top, left = max(0, int(box.top)), max(0, int(box.left))
        area = np.s_[top : int(box.bottom) + 1, left : int(box.right) + 1]
        inked = np.flatnonzero(marks[area].any(axis=0))
        walls = [rule.at - left for rule in down if rule.start < (box.top + box.bottom) / 2 < rule.end]
        cuts = (np.diff(inked) > 1.1 * size) | (np.diff(np.searchsorted(sorted(walls), inked)) > 0)
        for run in np.split(inked, np.flatnonzero(cuts) + 1) if len(inked) else ():
            rows = np.flatnonzero(marks[area][:, run[0] : run[-1] + 1].any(axis=1))
            if max(run[-1] - run[0], rows[-1] - rows[0]) > 0.3 * size:
                yield Box(
                    float(left + run[0]), float(top + rows[0]), float(left + run[-1]), float(top + rows[-1])
                )
        missed[area] = False
    blobs = cv2.morphologyEx(missed.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, int(size) | 1), np.uint8))
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(blobs)[2][1:].tolist():
        beside_text = any(box.top < top + height / 2 < box.bottom for box in boxes)
        if beside_text and 0.5 * size < height < 1.3 * size and (across or width < 3 * size):
            yield Box(left, top, left + width, top + height)
