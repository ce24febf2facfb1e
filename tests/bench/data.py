"""An input as CSV, and the answer that every contender must give for it."""

import csv
import hashlib
import io
import json
import random
import shutil
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Decimal
from functools import partial
from pathlib import Path

import shapes

SEED = 20270101
BLOCK_ROWS = 100_000
SHAPE_BLOCK_ROWS = 5000
# Rows draw on a pool of salaries, so that the slow, exact arithmetic is done once for each and not once a row.
SALARIES = 100_000
GIVEN_NAMES = (
    "Ada",
    "Ben",
    "Chen",
    "Dara",
    "Eli",
    "Farah",
    "Gus",
    "Hana",
    "Ivan",
    "Jo",
    "Ken",
    "Lucia",
    "Maria",
    "Zoë",
)
SURNAMES = ("Andersen", "Baker", "Castillo", "Dubois", "Ito", "Johnson", "Kowalski", "Müller", "Okafor", "Petrova")
AMOUNTS = ("base", "tax", "bonus", "net")


@dataclass(frozen=True)
class Dataset:
    shape: str
    rows: int
    path: Path
    answer: Path  # the right output, as CSV
    columns: str
    digest: str  # the answer's SHA-256
    totals: list  # of payroll's answer: rows, sum of ids, characters in names and in departments, cents in each amount


def dataset(parent, shape, rows):
    """It is generated unless `parent` has it from this version of the generators."""
    generators = (Path(__file__).with_name(name).read_bytes() for name in ("data.py", "shapes.py", "sources.py"))
    folder = parent / hashlib.sha256(b"".join(generators)).hexdigest()[:12]
    if not folder.exists():
        shutil.rmtree(parent, ignore_errors=True)
        folder.mkdir(parents=True)
    path, answer, facts = (folder / f"{shape}-{rows}{end}" for end in (".csv", "-answer.csv", ".facts"))
    if not facts.exists():
        with path.open("wb") as input_file, answer.open("wb") as answer_file:
            generate = _payroll if shape == "payroll" else partial(_repeat, getattr(shapes, shape))
            columns, totals = generate(input_file, answer_file, rows)
        with answer.open("rb") as file:
            facts.write_text(json.dumps([columns, hashlib.file_digest(file, "sha256").hexdigest(), totals]))
    return Dataset(shape, rows, path, answer, *json.loads(facts.read_text()))


def _repeat(shape, input_file, answer_file, rows):
    blocks, rest = divmod(rows, SHAPE_BLOCK_ROWS)
    columns, *whole = shape(random.Random(SEED), SHAPE_BLOCK_ROWS)
    _, *last = shape(random.Random(SEED), rest)
    for file, (header, block), (_, tail) in zip((input_file, answer_file), whole, last, strict=True):
        file.writelines([header.encode(), *[block.encode()] * blocks, tail.encode()])
    return columns, []


def _person(rng):
    """A name and a department: their CSV text, and the length of each."""
    given, surname = rng.choice(GIVEN_NAMES), rng.choice(SURNAMES)
    forms = (f"{given} {surname}", f"{surname}, {given}", f'{given} "{given[0]}{surname[0]}" {surname}')
    (name,) = rng.choices(forms, weights=(88, 10, 2))
    dept = f"{rng.randrange(40):03}"
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow([name, dept])
    return text.getvalue(), len(name), len(dept)


def _salary(rng):
    """A salary: its text in the input, its text in the output, and the cents in each amount."""
    base = Decimal(rng.randrange(1000, 2_000_000)).scaleb(-2)
    tax, bonus = ((base * Decimal(rate)).quantize(Decimal("0.01"), ROUND_HALF_EVEN) for rate in ("0.27", "0.15"))
    amounts = (base, tax, bonus, base + bonus - tax)
    return str(base), ",".join(map(str, amounts)), *(int(amount * 100) for amount in amounts)


def _payroll(input_file, answer_file, rows):
    rng = random.Random(SEED)
    people = [_person(rng) for _ in range(5000)]
    salaries = [_salary(rng) for _ in range(min(rows, SALARIES))]
    totals = [0] * (4 + len(AMOUNTS))
    input_file.write(b"id,name,dept,base\n")
    answer_file.write(f"id,name,dept,{','.join(AMOUNTS)}\n".encode())
    for first in range(1, rows + 1, BLOCK_ROWS):
        ids = range(first, min(first + BLOCK_ROWS, rows + 1))
        who, *lengths = zip(*rng.choices(people, k=len(ids)), strict=True)
        bases, results, *cents = zip(*rng.choices(salaries, k=len(ids)), strict=True)
        numbers = list(map(str, ids))
        input_file.write(_lines(numbers, who, bases))
        answer_file.write(_lines(numbers, who, results))
        block = (len(ids), *map(sum, (ids, *lengths, *cents)))
        totals = [total + more for total, more in zip(totals, block, strict=True)]
    return "id:int, name, dept, base:decimal", totals


def _lines(*columns):
    return ("\n".join(map(",".join, zip(*columns, strict=True))) + "\n").encode()
