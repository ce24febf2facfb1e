import gzip
import json

import pytest
from jobxml import lua, processor, ref
from structured import copy, json_lines, read, read_error, rejects, write_all

COLUMNS = "id:int, full_name, pay:decimal"
ROWS = [{"id": 1, "full_name": 'Zoë "]}', "pay": "1.50"}, {"id": 2, "full_name": "\\", "pay": None}]
A, B = r'{"id":1,"full_name":"Zoë \"]}","pay":1.50}', r'{"id":2,"full_name":"\\","pay":null}'
PRETTY = [text.replace(',"', ',\n  "').replace('{"', '{\n  "')[:-1] + "\n}" for text in (A, B)]


def json_in(file="in.json", **properties):
    return ref("reader", "jsonReader", file=file, **properties)


def json_out(file="out.jsonl", **properties):
    return ref("writer", "jsonWriter", file=file, **properties)


def lua_items(*items):
    return lua(
        "reader", f"local items, n = {{{', '.join(items)}}}, 0 function readItem() n = n + 1 return items[n] end"
    )


def test_files_as_people_save_them(sharing_yard):
    files = [
        f"{A}\n{B}\n",
        f"\ufeff{A}\r\n\r\n \r\n  {B} ",
        f"{A}\r{B}\r",
        f"{A}\n{B}".encode("utf-16"),
        f"[{A},{B}]".encode("utf-32"),
        f"[{A},{B}]",
        f"\n [\r\n{A} ,\r\n{B},\r\n]\r\n\r\n",
        "[" + ",\n".join(PRETTY) + "]",
        "\n".join(PRETTY),
        f"{A}{B}",
        r'{"PAY":"1.50","x":[{}],"Full Name":"Zo\u00eb \"]}","Id":" 1"}' + '\n{"fullName":"\\\\","id":2.0}',
        '[1,"Zoë \\"]}",150e-2]\n[2e0,"\\\\",""]\n',
    ]
    write_all(sharing_yard, ".json", [*files, "", " \n", "[]", "[\n]\n"])
    assert read(sharing_yard, json_in("in*.json", columns=COLUMNS)) == ROWS * len(files)


def test_values_pass_through_unchanged(sharing_yard):
    text = (
        '{"z":9223372036854775807,"a":12345678901234567890.10,"t":"\\u0000\\n\\"é😀 and more than one window of it"}\n'
        '{"nested":{"b":[1,[],{"c":null}],"a":{}},"empty":"","no":false,"tiny":1e-300}\n[1,2]\n"text"\n-0.50\n{}\n'
    )
    sharing_yard.write("in.json", text)
    copy(sharing_yard, json_in(), json_out())
    assert sharing_yard.read("out.jsonl") == text


def test_columns_give_types(sharing_yard):
    long = "1" * 50
    sharing_yard.write(
        "in.json", f'{{"a":{long},"b":true,"c":[1],"d":[1],"e":"1.234,5","f":"NA","g":"2.1.2027","h":1.5}}'
    )
    columns = "a, b, c, d:text, e:decimal, f:int, g:date(%d.%m.%Y), h:decimal, i"
    items = read(sharing_yard, json_in(columns=columns, null="NA", decimal_separator=","))
    values = [long, "true", [1], "[1]", "1234.5", None, "2027-01-02", "1.5", None]
    assert items == [dict(zip("abcdefghi", values, strict=True))]


def test_a_bad_line_costs_only_itself(sharing_yard):
    bad = ['{"id":1', "007", '{"id":1,"id":2}', '{"ID":1,"Id":2}', '{"other":1}', "null", "[1,2]", "[" * 101]
    wrong = ['{"id":"x"}', '{"id":[1]}', '{"id":9223372036854775808}']
    sharing_yard.write("in.json", "".join(f'{line}\n{{"id":{n}}}\n' for n, line in enumerate(bad + wrong)))
    assert read(sharing_yard, json_in(columns="id:int"), skip=True) == [{"id": n} for n in range(len(bad + wrong))]
    assert rejects(sharing_yard) == [
        (2 * n + 1, "batch.data.parse" if line in bad else "batch.data.value", line)
        for n, line in enumerate(bad + wrong)
    ]


def test_a_bad_record_of_an_array_has_its_line(sharing_yard):
    sharing_yard.write("in.json", b'[{"id":1},\r\n{\r\n"id":"x"},\r{"id":1,"id":1},\n\n{"id":"\xe9"}, {"id":2}]')
    assert read(sharing_yard, json_in(columns="id:int"), skip=True) == [{"id": 1}, {"id": 2}]
    assert rejects(sharing_yard) == [
        (2, "batch.data.value", '{\r\n"id":"x"}'),
        (4, "batch.data.parse", '{"id":1,"id":1}'),
        (6, "batch.data.parse", '{"id":"\ufffd"}'),
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"{A}\n{B[:-3]}", 2, "ends before the record"),
        (f"[{A},\n{B[:-3]}", 2, "ends before the record"),
        (f"[{A},\n{B}", 2, "ends before the array"),
        (f"[{A},\n", 2, "ends before the array"),
        (f"[{A}\n{B}]", 2, 'neither "," nor "]"'),
        (f"[{A},\n{B[:-1]},\n{A},\n{A}", 2, "of its line 2"),
        (f'[{A},\n{{"id":x}}]', 2, "not valid JSON"),
        (f"[{A},\n{B}]\n[]", 3, "more follows"),
        ("\n".join(PRETTY)[:-1], 6, "ends before the record"),
    ],
    ids=range(9),
)
def test_a_cut_or_damaged_file_is_never_skipped(sharing_yard, text, line, cause):
    sharing_yard.write("in.json", text)
    error = read_error(sharing_yard, json_in())
    assert (error["class"], error["line"]) == ("batch.io", line)
    assert cause in error["message"]


def test_an_array_inside_an_object(sharing_yard):
    text = f'{{"id": 7, "meta": {{"rows": []}}, "result": {{"rows": [{A},\n{B}], "n": 2}}, "next": null}}'
    sharing_yard.write("in.json", text)
    assert '"element" to "result.rows"' in read_error(sharing_yard, json_in(columns=COLUMNS))["message"]
    assert 'no key "row"' in read_error(sharing_yard, json_in(columns=COLUMNS, element="result.row"))["message"]
    assert "no array" in read_error(sharing_yard, json_in(columns=COLUMNS, element="id"))["message"]
    reader = json_in(columns=COLUMNS, element="result.rows")
    sharing_yard.write("in.json", text[:-1])
    assert "cut off" in read_error(sharing_yard, reader, size=1)["message"]
    sharing_yard.write("in.json", text)
    assert read(sharing_yard, reader, skip=True) == ROWS


@pytest.mark.parametrize("partitions", [None, 5])
@pytest.mark.parametrize("form", ["[{}]", "{}"], ids=["array", "sequence"])
def test_a_mended_record_lets_the_step_resume(sharing_yard, form, partitions):
    rows = [{"id": n, "note": "}],{" * (n % 40)} for n in range(3000)]
    text = form.format(("," if "[" in form else "\r\n").join(json.dumps(row, indent=1) for row in rows))
    reader = json_in(columns="id:int, note")
    sharing_yard.write("in.json", text.replace(": 2000,", ': "two thousand",'))
    error = copy(sharing_yard, reader, json_out(), partitions=partitions, size=100, code=1)["error"]
    assert error["line"] == text[: text.index(": 2000,")].count("\n")
    sharing_yard.write("in.json", text)
    assert copy(sharing_yard, reader, json_out(), partitions=partitions, size=100)["metrics"]["readCount"] <= 1300
    assert json_lines(sharing_yard, "out.jsonl") == rows


def test_keys_that_are_data(sharing_yard):
    rows = [{"id": n, f"key {n}": "NA"} for n in range(60000)]
    sharing_yard.write("in.json", "\n".join(map(json.dumps, rows)))
    assert read(sharing_yard, json_in(columns="ID:int"), size=1000) == [{"ID": n} for n in range(60000)]


def test_the_name_chooses_an_array(sharing_yard):
    sharing_yard.write("in.json", f"{A}\n{B}\n")
    copy(sharing_yard, json_in(), json_out("OUT.JSON.gz", trailer='{"count":{count}}'), partitions=3)
    assert gzip.decompress((sharing_yard.dir / "OUT.JSON.gz").read_bytes()).decode() == f'[{A},\n{B},\n{{"count":2}}]\n'


def test_no_rows_make_an_empty_array(sharing_yard):
    sharing_yard.write("in.json", A)
    error = copy(sharing_yard, json_in(), json_out("out.json", trailer="TOTAL {count}"), code=1)["error"]
    assert error["class"] == "batch.config"
    copy(sharing_yard, json_in(), json_out("out.json"), processor("return nil"))
    assert sharing_yard.read("out.json") == "[]\n"


def test_the_writers_columns(sharing_yard):
    items = lua_items('{zip = 7, n = "8", day = "2027-01-02", x = 1}', '{zip = "\\255"}')
    copy(
        sharing_yard,
        items,
        json_out(columns='zip:text, n:int, day:date, "a ""long"" name, longer than most are"'),
        skip=True,
    )
    last = '"a \\"long\\" name, longer than most are"'
    assert sharing_yard.read("out.jsonl") == f'{{"zip":"7","n":8,"day":"2027-01-02",{last}:null}}\n'
    assert 'column "zip": the text is not UTF-8' in json_lines(sharing_yard, "rejects.jsonl")[0]["message"]


def test_a_first_record_is_no_wrapper_for_having_fuller_ones_inside(sharing_yard):
    sharing_yard.write("in.json", '{"id": 1, "parts": [{"id": 7, "size": 2}]}\n{"id": 2, "size": 3}\n')
    assert read(sharing_yard, json_in(columns="id:int, size:int")) == [{"id": 1, "size": None}, {"id": 2, "size": 3}]
