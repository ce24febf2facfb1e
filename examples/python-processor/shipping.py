"""Adds the shipping cost to each order. Batchyard sends a line of JSON for each, and gets one back."""

import json
import sys
from decimal import Decimal

Order = dict[str, int | str | Decimal]

BASE_FEE = Decimal("3.90")
PER_KILOGRAM = {"DE": Decimal("0.80"), "FR": Decimal("1.45"), "US": Decimal("6.20")}


class NoTariffError(Exception):
    pass


def process(order: Order) -> Order | None:
    """Returns None for an order with nothing to ship."""
    country, weight = str(order["country"]), Decimal(order["weight"])
    if not weight:
        return None
    if country not in PER_KILOGRAM:
        raise NoTariffError(f"there is no tariff for {country}")
    shipping = (BASE_FEE + weight * PER_KILOGRAM[country]).quantize(Decimal("0.01"))
    return {**order, "shipping": shipping, "total": Decimal(order["value"]) + shipping}


def encode(order: Order) -> str:
    """The json module cannot write a Decimal as a number, and a float would lose digits."""
    fields = (f"{json.dumps(k)}: {v if isinstance(v, Decimal) else json.dumps(v)}" for k, v in order.items())
    return "{" + ", ".join(fields) + "}"


def answer(line: str) -> str:
    try:
        order = process(json.loads(line, parse_float=Decimal))
    except NoTariffError as error:
        return json.dumps({"$error": {"class": "shipping.no-tariff", "message": str(error)}})
    return "null" if order is None else encode(order)


def main() -> None:
    print(f"tariffs for {len(PER_KILOGRAM)} countries", file=sys.stderr)
    for line in sys.stdin:
        print(answer(line), flush=True)


if __name__ == "__main__":
    main()
