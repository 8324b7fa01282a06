"""The rules, shading, drawings and pictures of a PDF page."""

import ctypes
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from windrow.tables.documents.ink import Box, Rule

_THIN = 3.5  # points; a filled shape that is thinner is a line
_LEVEL = 0.8  # how far a straight line's ends may differ
_BAND = 16  # the height of the strips by which shading is looked up
_DEEPEST_FORM = 12
_WHITE = (255, 255, 255)
Point = tuple[float, float]
Colour = tuple[int, ...]


class Shapes:
    def __init__(self, page: pdfium.PdfPage, upright: pdfium.PdfMatrix, box: Box) -> None:
        self.across: list[Rule] = []
        self.down: list[Rule] = []
        self.drawings: list[Box] = []
        self.pictures: list[Box] = []
        self._page = box
        self._shades: list[tuple[Box, Colour]] = []
        self._floats = [ctypes.c_float() for _ in range(4)]
        self._channels = [ctypes.c_uint() for _ in range(4)]
        self._walk(page.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, upright, 0)
        self._outline_shades()

    def _walk(
        self,
        holder: Any,
        count: Callable[..., int],
        get: Callable[..., Any],
        to: pdfium.PdfMatrix,
        depth: int,
    ) -> None:
        for index in range(count(holder)):
            shape = get(holder, index)
            kind = raw.FPDFPageObj_GetType(shape)
            if kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(shape, to)
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                if not self._add_if_thin(box := self._bounds(shape, to)):
                    self.pictures.append(box)
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
                inner = _matrix(shape).multiply(to)
                self._walk(shape, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, inner, depth + 1)

    def _bounds(self, shape: Any, to: pdfium.PdfMatrix) -> Box:
        raw.FPDFPageObj_GetBounds(shape, *self._floats)
        left, bottom, right, top = (each.value for each in self._floats)
        return self._around([to.on_point(left, bottom), to.on_point(right, top)])

    def _around(self, points: list[Point]) -> Box:
        """Cut to the page."""
        xs, ys = zip(*points, strict=True)
        page = self._page
        return Box(
            max(min(xs), page.left),
            max(min(ys), page.top),
            min(max(xs), page.right),
            min(max(ys), page.bottom),
        )

    def _add_if_thin(self, box: Box) -> bool:
        left, top, right, bottom = box
        width, height = right - left, bottom - top
        if min(width, height) > _THIN:
            return False
        if min(width, height) >= 0:
            if width >= height:
                self.across.append(Rule((top + bottom) / 2, left, right))
            if height >= width:
                self.down.append(Rule((left + right) / 2, top, bottom))
        return True

    def _add_path(self, path: Any, to: pdfium.PdfMatrix) -> None:
        if self._add_if_thin(self._bounds(path, to)):
            return
        filled, stroked = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, filled, stroked)
        raw.FPDFPageObj_GetFillColor(path, *self._channels)
        *colour, opacity = (each.value for each in self._channels)
        for points, curved in self._pieces(path, _matrix(path).multiply(to)):
            box = self._around(points)
            if self._add_if_thin(box):
                continue
            sides = [self._around([start, end]) for start, end in pairwise(points)]
            straight = [
                side for side in sides if min(side.right - side.left, side.bottom - side.top) <= _LEVEL
            ]
            slanting = sum(side.area for side in sides) - sum(side.area for side in straight)
            # A box with round corners is still a box.
            if slanting > 0.02 * box.area or (curved and box.area < 400):
                self.drawings.append(box)
            elif stroked.value:
                for side in straight:
                    self._add_if_thin(side)
            elif filled.value and opacity:
                self._shades.append((box, tuple(colour)))

    def _pieces(self, path: Any, to: pdfium.PdfMatrix) -> list[tuple[list[Point], bool]]:
        """The points of each unbroken piece, and whether it has a curve."""
        pieces: list[list[Point]] = []
        curved = set()
        x, y = self._floats[:2]
        for index in range(raw.FPDFPath_CountSegments(path)):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            kind = raw.FPDFPathSegment_GetType(segment)
            if kind == raw.FPDF_SEGMENT_MOVETO or not pieces:
                pieces.append([])
            elif kind == raw.FPDF_SEGMENT_BEZIERTO:
                curved.add(len(pieces) - 1)
            pieces[-1].append(to.on_point(x.value, y.value))
            if raw.FPDFPathSegment_GetClose(segment):
                pieces[-1].append(pieces[-1][0])
        return [(points, index in curved) for index, points in enumerate(pieces) if len(points) > 1]

    def _outline_shades(self) -> None:
        """A shaded box's edge is a rule only where the colour changes: Word shades each line of a cell."""
        strips: defaultdict[int, list[tuple[Box, Colour]]] = defaultdict(list)
        for box, colour in reversed(self._shades):
            for strip in range(int(box.top // _BAND), int(box.bottom // _BAND) + 1):
                strips[strip].append((box, colour))

        def seen(x: float, y: float) -> Colour:
            return next((colour for box, colour in strips[int(y // _BAND)] if box.holds(x, y)), _WHITE)

        for (left, top, right, bottom), colour in self._shades:
            if colour == _WHITE or Box(left, top, right, bottom).area > 0.8 * self._page.area:
                continue
            x, y = (left + right) / 2, (top + bottom) / 2
            self.across += (
                Rule(at, left, right) for at in (top, bottom) if seen(x, at - 0.4) != seen(x, at + 0.4)
            )
            self.down += (
                Rule(at, top, bottom) for at in (left, right) if seen(at - 0.4, y) != seen(at + 0.4, y)
            )


def _matrix(shape: Any) -> pdfium.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(shape, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)
