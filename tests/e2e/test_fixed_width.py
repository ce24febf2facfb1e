"""fixedReader and fixedWriter."""

import random

import pytest
from jobxml import auto_mapper, chunk, classes, element, listeners, processor, properties, reader_of, ref, step

REJECTS = listeners(ref("listener", "rejectListener", file="rejects.jsonl"))
SKIP = classes("skippable", "batch.data")
AS_CSV = ref("writer", "csvWriter", file="out.csv", header="false")

PLAIN = {"columns": "id:int, amount:decimal(2), name", "widths": "2, 5, 4"}
PACKED = {"columns": "n:packed(2), t", "widths": "3, 1", "encoding": "cp037"}
ZONED = {"columns": "n:zoned(1)", "widths": "3"}
INCLUDED = {
    "layout.H.columns": "kind, day:date(%Y%m%d)",
    "layout.H.widths": "1, 8",
    "layout.D.columns": "kind, n:int",
    "layout.D.widths": "1, 3",
}
APART = {"layout.H.columns": "bank", "layout.H.widths": "4", "layout.HX.columns": "n:int", "layout.HX.widths": "3"}


def fixed(tag, values, file):
    return element(tag, properties({"file": file, **values}), ref=f"fixed{tag.title()}")


def read(yard, stored, values, code=0):
    """Each record becomes a line of its fields."""
    yard.write("in.txt", stored)
    as_list = processor("local list = {}; for _, v in pairs(row) do list[#list + 1] = v end return list")
    yard.job(
        step(
            REJECTS, chunk(fixed("reader", values, "in.txt"), as_list if "layout" in str(values) else "", AS_CSV, SKIP)
        )
    )
    return yard.run("--new", code=code)["steps"][0]


def one(kind, width):
    return {"columns": f"n:{kind}", "widths": str(width)}


READ = {
    "as an editor leaves it": (
        "\ufeff0100123Al\r\n\r\n  \r0200005\n03-0010Zoë   \x1a",
        PLAIN,
        "1,1.23,Al\n2,0.05,\n3,-0.10,Zoë\n",
    ),
    "UTF-16": ("0100123Zoë \n".encode("utf-16"), PLAIN, "1,1.23,Zoë\n"),
    "blank fields": ("       Al  \n", PLAIN, ",,Al\n"),
    "padded short lines": ("01\n", {**PLAIN, "pad-short-lines": "true"}, "1,,\n"),
    "no trimming": (" a \n", {"columns": "t", "widths": "3", "trim": "false"}, " a \n"),
    "null, comments, titles": (
        "Title\n# x\n00000000\n20270304\nEnd\n",
        {**one("date(%Y%m%d)", 8), "null": "00000000", "comment": "#", "skip-lines": "1", "skip-last-lines": "1"},
        '""\n2027-03-04\n',
    ),
    "implied signs": ("+0123\n0123-\n-  12\n  12 \n 12.5\n", one("decimal(2)", 5), "1.23\n-1.23\n-0.12\n0.12\n12.50\n"),
    "plain signs": ("1,5- \n-  12\n+0012\n", {**one("decimal", 5), "decimal-separator": ","}, "-1.5\n-12\n12\n"),
    "38 digits": ("0" + "9" * 38, one("decimal(2)", 39), "9" * 36 + ".99\n"),
    "bytes of UTF-8": ("\ufeff山川1\n", {"columns": "t, n:int", "widths": "6,1", "unit": "bytes"}, "山川,1\n"),
    "bytes of Shift JIS": (
        "山ｱ 1\n".encode("sjis"),
        {"columns": "t, n:int", "widths": "4,1", "unit": "bytes", "encoding": "sjis"},
        "山ｱ,1\n",
    ),
    "trimmed, as wide in bytes": ("ë b\nA b\n", {"columns": "a, b", "widths": "2,2"}, "ë,b\nA,b\n"),
    "EBCDIC lines": (
        "0100123Zoë \x850200124Al\n".encode("cp037"),
        {**PLAIN, "encoding": "cp037"},
        "1,1.23,Zoë\n2,1.24,Al\n",
    ),
    "filler, and an end": (
        "0100123Al  xx0200124Bo  yy\r\n\x1a",
        {**PLAIN, "record-length": "13"},
        "1,1.23,Al\n2,1.24,Bo\n",
    ),
    "packed": (
        bytes.fromhex("12345cc1 00010dc2 00002fc3 404040c4 000000c5"),
        {**PACKED, "record-length": "4"},
        "123.45,A\n-0.10,B\n0.02,C\n,D\n,E\n",
    ),
    "packed like line ends": (bytes.fromhex("15250dc115 25150d0d25"), PACKED, "-152.50,A\n-251.50,\n"),
    "zoned EBCDIC": (
        bytes.fromhex("f1f2c3 f1f2d0 40f2f3 404040"),
        {**ZONED, "encoding": "cp273", "record-length": "3"},
        "12.3\n-12.0\n2.3\n",
    ),
    "zoned ASCII": ("12C\n12}\n123\n12s\n", ZONED, "12.3\n-12.0\n12.3\n-12.3\n"),
    "prefixes included": ("H20270304\nD007\n", INCLUDED, "H,2027-03-04\nD,7\n"),
    "prefixes apart": ("HX007\nHACME\nother\n", {**APART, "columns": "t", "widths": "5"}, "HX,7\nH,ACME\n,other\n"),
}


@pytest.mark.parametrize(("stored", "values", "text"), READ.values(), ids=READ)
def test_records_are_read(sharing_yard, stored, values, text):
    read(sharing_yard, stored, values)
    assert (sharing_yard.read("out.csv"), sharing_yard.rejects()) == (text, [])


REJECTED = {
    "a cut number": ("01001\n", {**PLAIN, "pad-short-lines": "true"}, "parse", '"amount" is cut off'),
    "a missing number": ("01\n", PLAIN, "parse", "pad-short-lines"),
    "too long": ("0100123Alice\n", PLAIN, "parse", "expected 11 characters, found 12"),
    "bytes or characters": ("ë b\n", {"columns": "a, b", "widths": "2,2"}, "parse", '"unit"'),
    "half a character": ("ë\n", {"columns": "a, b", "widths": "1,1", "unit": "bytes"}, "parse", "in two"),
    "not UTF-8": (b"0100123Zo\xeb ", {**PLAIN, "record-length": "11"}, "parse", "encoding"),
    "a cut record": ("01001", {**PLAIN, "record-length": "11"}, "parse", "record-length"),
    "an unknown prefix": ("X007\n", INCLUDED, "parse", '"H", "D"'),
    "a letter": ("010012CAl\n", PLAIN, "value", "zoned(2)"),
    "a bare sign": ("-\n", one("decimal(2)", 1), "value", "not a number"),
    "39 digits": ("1" * 39, one("decimal(2)", 39), "value", "38 digits"),
    "a packed sign": (bytes.fromhex("123456c1"), PACKED, "value", "hex 12 34 56"),
    "a packed digit": (bytes.fromhex("1a345cc1"), PACKED, "value", "not a packed number"),
    "a zone": (bytes.fromhex("f1c2c3"), {**ZONED, "encoding": "cp037"}, "value", "not a zoned number"),
}


@pytest.mark.parametrize(("stored", "values", "kind", "cause"), REJECTED.values(), ids=REJECTED)
def test_a_bad_record_is_named(sharing_yard, stored, values, kind, cause):
    read(sharing_yard, stored, values)
    [reject] = sharing_yard.rejects()
    assert (reject["line"], reject["class"]) == (1, f"batch.data.{kind}") and cause in reject["message"]


def test_a_reject_in_ebcdic_is_readable(sharing_yard):
    read(sharing_yard, "xx00123Zoë ".encode("cp037"), {**PLAIN, "encoding": "cp037", "record-length": "11"})
    assert sharing_yard.rejects()[0]["record"] == "xx00123Zoë "


@pytest.mark.parametrize(
    ("stored", "values", "cause"),
    [("ab\ncd\nef\n", {"record-length": "2"}, "line end"), ("ab".encode("utf-16"), {"unit": "bytes"}, "UTF-16")],
)
def test_a_file_that_would_be_read_askew_fails(sharing_yard, stored, values, cause):
    failed = read(sharing_yard, stored, {"columns": "t", "widths": "2", **values}, code=1)
    assert cause in failed["error"]["message"]


WRITTEN = {
    "padding": ("{1, '1.5', 'Zoë'}, {-1, -2, ''}, {'', ''}", PLAIN, "0100150Zoë \n-1-0200    \n           \n"),
    "points": ("1.5, '-0.25', '0.001', 12", one("decimal", 5), "001.5\n-0.25\n0.001\n00012\n"),
    "floats": ("1e30, -1/0", one("float", 10), "000001e+30\n -Infinity\n"),
    "dates and bools": (
        "{'2027-03-04', true}",
        {"columns": "d:date(%d%m%y), b:bool", "widths": "7,5"},
        "040327 true \n",
    ),
    "bytes": ("'山'", {"columns": "t", "widths": "4", "unit": "bytes", "line-end": "CRLF"}, "山 \r\n"),
    "UTF-16": ("{1, 2, 'ë'}", {**PLAIN, "encoding": "UTF-16"}, "0100200ë   \n".encode("utf-16")),
    "packed": (
        "{'123.45', 'A'}, {-0.1, 'ä'}, {'', 'B'}",
        {**PACKED, "record-length": "5"},
        bytes.fromhex("12345cc140 00010d4340 404040c240"),
    ),
    "zoned EBCDIC": ("12.3, -12", {**ZONED, "encoding": "cp273", "record-length": "3"}, bytes.fromhex("f1f2c3 f1f2d0")),
    "zoned ASCII": ("12.3, -12", ZONED, "12C\n12}\n"),
    "header and trailer": (
        "{1, 2, 'Al'}",
        {**PLAIN, "record-length": "12", "header-line": "H", "trailer": "T{count:2}{sum.amount}"},
        "H           0100200Al   T012.00     ",
    ),
    "a packed trailer": (
        "{-2}",
        {**PACKED, "record-length": "4", "trailer": "T{sum.n:2:packed(2)}"},
        bytes.fromhex("00200d40 e3200d40"),
    ),
    "prefixes included": ("{kind = 'H', day = '2027-03-04'}, {'D', 7}", INCLUDED, "H20270304\nD007\n"),
    "sums of what a layout holds": (
        "{kind = 'H', n = 5}, {'D', 7}, {kind = 'D', n = 1}",
        {**INCLUDED, "trailer": "T{sum.n}"},
        "H        \nD007\nD001\nT8\n",
    ),
    "no record to sum": ("{kind = 'H'}", {**INCLUDED, "trailer": "T{sum.n}"}, "H        \nT0\n"),
    "prefixes apart": ("{layout = 'H', bank = 'AB'}, {layout = 'HX', n = 7}", APART, "HAB  \nHX007\n"),
}


@pytest.mark.parametrize(("listed", "values", "stored"), WRITTEN.values(), ids=WRITTEN)
def test_items_are_written(sharing_yard, listed, values, stored):
    sharing_yard.job(step(chunk(reader_of(listed), fixed("writer", values, "out"))))
    sharing_yard.run("--new")
    assert (sharing_yard.dir / "out").read_bytes() == (stored.encode() if isinstance(stored, str) else stored)


REFUSED = {
    "wide numbers": ("{100, 1}, {-10, 1}, {1, 1000}, {1, -100}", PLAIN, "too wide"),
    "wide text": ("{1, 1, 'Alice'}, {1, 1, 'Zoëëë'}", PLAIN, "too wide"),
    "wide packed": ("{1000}", PACKED, "too wide"),
    "too many places": ("{1, '1.005'}", PLAIN, "rounded"),
    "a line end": ("{1, 1, 'a\\nb'}", PLAIN, "line end"),
    "outside the encoding": ("{1, '日'}", PACKED, "U+65E5"),
    "too many bytes": ("{1, 1, 'Zoë'}", {**PLAIN, "record-length": "11"}, '"unit"'),
    "no layout": ("{kind = 'X'}, {n = 1}", INCLUDED, "prefixes"),
    "another layout's prefix": ("{layout = 'H', bank = 'X1'}", APART, "no other's"),
}


@pytest.mark.parametrize(("listed", "values", "cause"), REFUSED.values(), ids=REFUSED)
def test_an_item_that_does_not_fit_is_refused(sharing_yard, listed, values, cause):
    sharing_yard.job(step(REJECTS, chunk(reader_of(listed), fixed("writer", values, "out"), SKIP)))
    sharing_yard.run("--new")
    assert sharing_yard.read("out") == ""
    assert all(
        reject["class"] == "batch.data.value" and cause in reject["message"] for reject in sharing_yard.rejects()
    )


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"columns": "a"}, '"widths" is missing'),
        ({"columns": "a", "widths": "1, 2"}, "2 widths for 1 columns"),
        ({"columns": "a", "widths": "1-4"}, '"1-4" is not a width'),
        ({**PLAIN, "record-length": "10"}, "needs records of 11"),
        ({**PLAIN, "unit": "words"}, '"words"'),
        ({**PLAIN, "unit": "bytes", "encoding": "UTF-16"}, "lines of characters"),
        ({**INCLUDED, "layout.T.width": "1"}, "layout.T.width"),
        ({"layout.H.columns": "bank", "layout.H.widths": "4"}, "widths-include-prefix"),
    ],
)
def test_a_bad_layout_is_refused_at_the_launch(sharing_yard, values, cause):
    sharing_yard.job(step(chunk(fixed("reader", values, "in.txt"), AS_CSV)))
    assert cause in sharing_yard.ctl("validate", "job.xml", code=2).stderr


@pytest.mark.parametrize("framing", [{"record-length": "60"}, {"line-end": "NL"}], ids=["records", "lines"])
def test_a_mainframe_file_reads_back_in_partitions(sharing_yard, framing):
    seeded = random.Random(5)

    def number(digits):
        size = seeded.randrange(1, 10 ** seeded.randint(1, digits))
        return f"{seeded.choice(['', '-'])}{size // 100}.{size % 100:02}"

    text = "".join(f"{number(19)},{number(9)},{number(11)},{number(10)},Zoë {n}\n" for n in range(2000))
    sharing_yard.write("in.csv", text)
    layout = {
        "columns": "p:packed(2), z:zoned(2), i:decimal(2), d:decimal, t",
        "widths": "10, 9, 12, 12, 9",
        "encoding": "IBM1140",
        **framing,
    }
    source = ref("reader", "csvReader", file="in.csv", header="false", columns="p, z, i, d, t")
    there = step(chunk(source, fixed("writer", layout, "out.gz")), id="there", next="s")
    layout.pop("line-end", None)
    sharing_yard.job(there, step(chunk(fixed("reader", layout, "out.gz"), AS_CSV), auto_mapper(7)))
    sharing_yard.run("--new")
    assert sharing_yard.read("out.csv") == text
