"""Scripts work short decimals out in floats, and leave the rest to C. Both must agree with Python, compiled or not."""

import decimal
import itertools
import random
from decimal import Decimal

import pytest
from jobxml import chunk, lua, ref, step

CASES = 2500
EXACT = decimal.Context(prec=200, rounding=decimal.ROUND_05UP)
EDGES = [0, 2**31, 2**32, 2**50, 2**51, 2**52, 2**53, 2**63, 2**64, 10**15, 10**38 - 3, 47453133, 94906266]


def held(value):
    """As a script has it: without a negative zero, and with 38 digits and places at most."""
    _, digits, exponent = value.as_tuple()
    if max(len(digits), -exponent) > 38:
        raise OverflowError
    return value if value else abs(value)


def rounded(value, places, rounding=decimal.ROUND_HALF_EVEN):
    return held(value.quantize(Decimal(1).scaleb(-places), rounding))


FORMULAS = {
    "a + b": lambda a, b, p: a + b,
    "a - b": lambda a, b, p: a - b,
    "a * b": lambda a, b, p: a * b,
    "-a": lambda a, b, p: -a,
    "a:round(p)": lambda a, b, p: rounded(a, p),
    "a:round(p, 'half-up')": lambda a, b, p: rounded(a, p, decimal.ROUND_HALF_UP),
    "a:round(p, 'down')": lambda a, b, p: rounded(a, p, decimal.ROUND_DOWN),
    "a:div(b, p)": lambda a, b, p: rounded(a / b, p),
    "(a * 0.27):round(2) + 1": lambda a, b, p: rounded(held(a * Decimal("0.27")), 2) + 1,
    "a:round(0) + 2147483647 + p": lambda a, b, p: held(rounded(a, 0) + 2147483647) + p,
    "(a - b) * p - a": lambda a, b, p: held(held(a - b) * p) - a,
    "a < b and 1 or a == b and 2 or 3": lambda a, b, p: Decimal(1 if a < b else 2 if a == b else 3),
    "a <= 0.5 and 1 or 2": lambda a, b, p: Decimal(1 if a <= Decimal("0.5") else 2),
    "tonumber(a) == tonumber(tostring(a)) and 1": lambda a, b, p: Decimal(1),
}


def draw(rng, tame):
    """Tame operands come first, so that traces are recorded for them and then meet the others."""
    if tame:
        return Decimal(rng.randrange(-(10**5), 10**5) * 5).scaleb(-rng.randrange(4))
    zeros = rng.randrange(16)
    near = rng.choice([rng.choice(EDGES), rng.choice(EDGES) // 10**zeros, rng.getrandbits(rng.randrange(1, 70))])
    if near < 10**30 and rng.random() < 0.4:
        near += 5 * 10**zeros - near % 10 ** (zeros + 1)
    scale = rng.choice([0, 2, zeros, zeros + 1, rng.randrange(39)])
    return held(Decimal((near + rng.randint(-2, 2)) * rng.choice([1, -1])).scaleb(-scale))


def expected(formula, case):
    try:
        return f"{held(formula(*case)):f}"
    except ArithmeticError:
        return "batch.data.value"


@pytest.mark.parametrize("compiler", ["on", "off"])
def test_decimals_are_as_pythons(sharing_yard, compiler):
    yard, rng = sharing_yard, random.Random(1)
    with decimal.localcontext(EXACT):
        cases = []
        for number in range(CASES):
            a, b = draw(rng, number < 300), draw(rng, number < 300)
            cases.append((a, b, rng.choice([0, 2, rng.randrange(39), rng.randint(0, -a.as_tuple().exponent)])))
        wanted = [expected(formula, case) for formula in FORMULAS.values() for case in cases]
    rows = list(itertools.product(range(1, len(FORMULAS) + 1), cases))
    yard.write("in.csv", "f,a,b,p\n" + "".join(f"{f},{a:f},{b:f},{p}\n" for f, (a, b, p) in rows))
    formulas = ", ".join(f"function(a, b, p) return {text} end" for text in FORMULAS)
    script = f"""
        jit.{compiler}()
        local formulas, last = {{{formulas}}}
        function processItem(row)
          if row.f ~= last then last = row.f jit.flush() end
          local ok, result = pcall(formulas[row.f], row.a, row.b, row.p)
          if ok then row.a = result else row.a = result.class end
          return row
        end"""
    reader = ref("reader", "csvReader", file="in.csv", columns="f:int, a:decimal, b:decimal, p:int")
    writer = ref("writer", "csvWriter", file="out.csv", columns="a", header="false")
    yard.job(step(chunk(reader, lua("processor", script), writer, item_count=1000)))
    yard.run("--new")
    results = zip(rows, yard.read("out.csv").split(), wanted, strict=True)
    assert [(row, got, want) for row, got, want in results if got != want][:5] == []
