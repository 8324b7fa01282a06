"""A JSON API that offers the same products under four kinds of paging."""

import json
import random
from typing import Any

from windrow.practice.pages import Reply, Request, Route, data

COUNT = 45
PER_PAGE = 10
_TEAS = ("龙井", "普洱", "铁观音", "毛尖", "白牡丹")


def product(number: int) -> dict[str, Any]:
    price = f"{random.Random(number).randint(20, 600)}.00"
    return {"id": number, "name": f"{_TEAS[number % len(_TEAS)]} {number:03}号", "price": price}


_PRODUCTS = [product(number) for number in range(1, COUNT + 1)]


def _part(start: int, size: int, among: list[dict[str, Any]] = _PRODUCTS) -> list[dict[str, Any]]:
    return among[start : start + size] if start >= 0 else []


def _by_page(request: Request) -> Reply:
    number, size = int(request.query.get("page", 1)), int(request.query.get("size", PER_PAGE))
    found = [each for each in _PRODUCTS if request.query.get("q", "") in each["name"]]
    return data({"total": len(found), "items": _part((number - 1) * size, size, found)})


def _by_offset(request: Request) -> Reply:
    offset, limit = int(request.query.get("offset", 0)), int(request.query.get("limit", PER_PAGE))
    return data({"total": COUNT, "items": _part(offset, limit)})


def _by_cursor(request: Request) -> Reply:
    start = int(request.query.get("cursor", "c0").removeprefix("c"), 16)
    end = start + PER_PAGE
    return data({"items": _part(start, PER_PAGE), "next_cursor": f"c{end:x}" if end < COUNT else None})


def _by_body(request: Request) -> Reply:
    if request.method != "POST":
        return data({"error": 'POST {"pageNo": 1, "pageSize": 10}'}, 405)
    asked = dict(json.loads(request.body))
    number, size = int(asked.get("pageNo", 1)), int(asked.get("pageSize", PER_PAGE))
    return data({"code": 0, "data": {"total": COUNT, "list": _part((number - 1) * size, size)}})


def prices_on(day: int) -> list[dict[str, Any]]:
    """Each day one product is sold out, and a fifth of them are on offer."""
    return [
        each | {"price": f"{float(each['price']) * 0.9:.2f}"} if each["id"] % 5 == day % 5 else each
        for each in _PRODUCTS
        if each["id"] % COUNT != day % COUNT
    ]


def _prices(request: Request) -> Reply:
    return data({"items": prices_on(int(request.query.get("day", 1)))})


ENTRANCES = [
    ("/api/products?page=1", "JSON 接口：页码 · a JSON API, by page number"),
    ("/api/products/slice?offset=0&limit=10", "JSON 接口：偏移量 · by offset"),
    ("/api/products/stream", "JSON 接口：游标 · by cursor"),
    ("/api/products/search", "JSON 接口：POST 请求体 · by POST body"),
    ("/api/prices?day=1", "JSON 接口：每天变动的价格 · prices that change by the day"),
]
ROUTES: list[Route] = [
    ("/api/products", _by_page),
    ("/api/products/slice", _by_offset),
    ("/api/products/stream", _by_cursor),
    ("/api/products/search", _by_body),
    ("/api/prices", _prices),
]
