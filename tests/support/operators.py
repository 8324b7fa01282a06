"""Drives one stateful step as the engine does, with odd batch sizes and restarts from checkpoints."""

import copy
import json
import tempfile
from datetime import datetime
from pathlib import Path
from random import Random
from types import SimpleNamespace

import polars as pl

from windrow.steps.options import Columns
from windrow.steps.registry import step_class
from windrow.tables import frames


def shaken(name, options, *tables, seed=0, batch=7, restarts=0.15):
    """The rows and the causes of failure. After a checkpoint, some work is done and then lost."""
    step, chance = step_class(name).model_validate(options), Random(seed)
    inputs = [Columns(tuple(frames.from_dicts(table).columns)) for table in tables]
    done = {"read": [0] * len(tables), "ended": [False] * len(tables), "seen": set(), "out": [], "causes": []}

    def first_seen(keys):
        return pl.Series([key not in done["seen"] and not done["seen"].add(key) for key in keys])

    def start(saved):
        # Only what stateful steps use of a Context.
        context = SimpleNamespace(
            scratch=folder,
            inputs=inputs,
            saved=json.loads(saved),
            started=datetime(2024, 3, 5),
            preview=False,
            remembers=False,
            warn=print,
            count=lambda *_: None,
            first_seen=first_seen,
        )
        return step.start(context)

    def advance():
        if (outcome := operator.pull()) is None:
            if (input := operator.wants(list(done["ended"]))) is None:
                return False
            first = done["read"][input]
            rows = frames.from_dicts(tables[input][first : first + chance.randint(1, batch)])
            if rows.is_empty():
                done["ended"][input] = True
                operator.end(input)
                return True
            done["read"][input] += rows.height
            outcome = operator.push(rows.with_row_index(frames.ROW, first + 1), input)
        done["out"] += [] if outcome.rows is None else [outcome.rows]
        done["causes"] += [] if outcome.failed is None else outcome.failed[frames.CAUSE].to_list()
        return True

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        operator = start("null")
        while advance():
            if chance.random() < restarts:
                saved, checkpoint = json.dumps(operator.save()), copy.deepcopy(done)
                advance(), advance()
                operator.close()
                done, operator = checkpoint, start(saved)
        operator.close()
    return frames.to_dicts(frames.concat(done["out"])), done["causes"]
