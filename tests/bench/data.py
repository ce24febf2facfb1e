"""The payroll input, and the answer that every contender must give for it."""

import csv
import hashlib
import io
import json
import random
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Decimal
from pathlib import Path

SEED = 20270101
BLOCK_ROWS = 100_000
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
class Payroll:
    path: Path
    digest: str  # SHA-256 of the right output file
    totals: list  # of the right table: rows, sum of ids, characters in names and in departments, cents in each amount


def payroll(folder, rows):
    """The input of that many rows, generated unless `folder` has it from this version of the generator."""
    version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
    path, answer_path = folder / f"payroll-{rows}.csv", folder / f"payroll-{rows}.json"
    answer = json.loads(answer_path.read_text()) if path.exists() and answer_path.exists() else {}
    if answer.get("version") != version:
        folder.mkdir(parents=True, exist_ok=True)
        answer_path.unlink(missing_ok=True)
        answer = {"version": version, **_generate(path, rows)}
        answer_path.write_text(json.dumps(answer))
    return Payroll(path, answer["digest"], answer["totals"])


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


def _generate(path, rows):
    rng = random.Random(SEED)
    people = [_person(rng) for _ in range(5000)]
    salaries = [_salary(rng) for _ in range(min(rows, SALARIES))]
    digest = hashlib.sha256(f"id,name,dept,{','.join(AMOUNTS)}\n".encode())
    totals = [0] * (4 + len(AMOUNTS))
    with path.open("wb") as file:
        file.write(b"id,name,dept,base\n")
        for first in range(1, rows + 1, BLOCK_ROWS):
            ids = range(first, min(first + BLOCK_ROWS, rows + 1))
            who, *lengths = zip(*rng.choices(people, k=len(ids)), strict=True)
            bases, results, *cents = zip(*rng.choices(salaries, k=len(ids)), strict=True)
            numbers = list(map(str, ids))
            file.write(_lines(numbers, who, bases))
            digest.update(_lines(numbers, who, results))
            block = (len(ids), *map(sum, (ids, *lengths, *cents)))
            totals = [total + more for total, more in zip(totals, block, strict=True)]
    return {"digest": digest.hexdigest(), "totals": totals}


def _lines(*columns):
    return ("\n".join(map(",".join, zip(*columns, strict=True))) + "\n").encode()
