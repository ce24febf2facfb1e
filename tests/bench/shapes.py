"""Data other than payroll. Each shape gives its columns, then a header and rows of the input, and of the answer."""

import csv
import io
from datetime import date, datetime, timedelta
from decimal import Decimal

WORDS = ("invoice", "naïve", "請求書", "счёт", '"urgent"', "paid,", "Straße", "🙂", "reminder", "of", "the", "end.\n")
WIDE_TYPES = ("int", "text", "decimal", "text")


def _text_of(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _unchanged(columns, rows):
    header, text = _text_of([[column.partition(":")[0] for column in columns]]), _text_of(rows)
    return ", ".join(columns), (header, text), (header, text)


def _amount(rng):
    return Decimal(rng.randrange(-50_000, 5_000_000)).scaleb(-2)


def narrow(rng, count):
    rows = [(rng.randrange(10**6), rng.choice("ABCDEFGH"), rng.randrange(100)) for _ in range(count)]
    return _unchanged(["id:int", "code", "qty:int"], rows)


def wide(rng, count):
    make = {
        "int": lambda: rng.randrange(10**5),
        "text": lambda: f"v{rng.randrange(999)}",
        "decimal": lambda: _amount(rng),
    }
    types = WIDE_TYPES * 50
    rows = [[make[kind]() for kind in types] for _ in range(count)]
    return _unchanged([f"c{n}:{kind}" for n, kind in enumerate(types)], rows)


def text(rng, count):
    rows = [(n, " ".join(rng.choices(WORDS, k=rng.randrange(20, 120))) + "!") for n in range(count)]
    return _unchanged(["id:int", "note"], rows)


def dates(rng, count):
    def row(number):
        day = date(1990, 1, 1) + timedelta(rng.randrange(15_000))
        moment = datetime(2020, 1, 1) + timedelta(seconds=rng.randrange(10**8))
        return number, day, day.strftime("%d.%m.%Y"), moment.isoformat()

    return _unchanged(["id:int", "born:date", "hired:date(%d.%m.%Y)", "seen:timestamp"], map(row, range(count)))


def lines(rng, count):
    block = "".join(f"https://example.org/{rng.randrange(10**12)}/file-{n}.pdf\n" for n in range(count))
    return "", ("", block), ("", block)


def groups(rng, count):
    """One to nine orders for each customer, and their sum."""
    orders, sums = [], []
    while len(orders) < count:
        amounts = [_amount(rng) for _ in range(min(rng.randrange(1, 10), count - len(orders)))]
        orders += [(len(sums), amount) for amount in amounts]
        sums.append((len(sums), sum(amounts)))
    header = "customer,amount\n"
    return "customer:int, amount:decimal", (header, _text_of(orders)), (header, _text_of(sums))
