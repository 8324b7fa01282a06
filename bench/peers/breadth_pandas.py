"""Runs pandas code for breadth.py: each line of input is a job as JSON, and gets a line of timings."""

import contextlib
import hashlib
import html
import json
import logging
import os
import sqlite3
import sys
import time
import urllib.parse
from functools import partial
from pathlib import Path

import pandas as pd
import pymongo
import rapidfuzz
from lxml import etree

TOOLS = {
    **{
        each.__name__: each
        for each in (contextlib, hashlib, html, json, logging, pymongo, rapidfuzz, sqlite3)
    },
    **{"Path": Path, "etree": etree, "pd": pd, "urllib": urllib},
    "read_csv": partial(pd.read_csv, engine="pyarrow", dtype=str),
}

for line in sys.stdin:
    job = json.loads(line)
    os.chdir(job["folder"])
    names = {**TOOLS, "url": job["url"]}
    marks, cpu = [time.perf_counter()], time.process_time()
    for code in job["parts"]:
        exec(code, names)
        marks.append(time.perf_counter())
    os.chdir(Path(__file__).parent)  # Windows cannot remove a folder that is in use
    print(json.dumps([marks[-1] - marks[0], time.process_time() - cpu, marks[2] - marks[1]]), flush=True)
