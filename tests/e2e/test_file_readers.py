"""What all file readers share, and lineReader. Random lists, plans and restarts are in tests/unit/test_file_list.c."""

import gzip

import pytest
from jobxml import auto_mapper, chunk, classes, listeners, lua, processor, ref, step
from yard import wait_for

LAYOUTS = pytest.mark.parametrize("partition", ["", auto_mapper(3)], ids=["whole", "partitioned"])


@pytest.fixture
def yard(quick_yard):
    return quick_yard


def copy(yard, *others, file="in/*", reader="csvReader", out="out.csv", partition="", **values):
    source, target = ref("reader", reader, file=file, **values), ref("writer", "csvWriter", file=out)
    yard.job(step(chunk(source, *others[:1], target, *others[1:], item_count=2), partition))


def failure(yard):
    return yard.run(code=1)["error"]


@LAYOUTS
def test_a_glob_reads_each_file_in_its_own_way_in_name_order(yard, partition):
    yard.write("in [new]/B", "\ufeffn,t\r\n1,é\r\nTotal")
    yard.write("in [new]/a10.gz", gzip.compress(b"T;N\nb;2\n") + gzip.compress(b"c;3\nTotal\n") + bytes(9))
    yard.write("in [new]/a2", gzip.compress("n,t\n4,d\nTotal\n\n".encode("utf-16")))
    yard.write("in [new]/empty", "")
    yard.write("in [new]/.hidden", "n,t\n5,e\nTotal\n")
    yard.write("in [new]/folder/x", "n,t\n6,f\nTotal\n")
    copy(yard, file="in [new]/*", columns="n:int, t", skip_last_lines=1, partition=partition)
    yard.run()
    assert yard.read("out.csv") == "n,t\n1,é\n2,b\n3,c\n4,d\n"


def test_an_existing_name_wins_over_a_glob(yard):
    yard.write("a[1].csv", "n\nown\n")
    yard.write("a1.csv", "n\nmatched\n")
    copy(yard, file="a[1].csv")
    yard.run()
    assert yard.read("out.csv") == "n\nown\n"


@LAYOUTS
@pytest.mark.parametrize("file", ["in/*.csv", "in.csv"])
def test_no_match_is_an_error_unless_it_is_allowed(yard, partition, file):
    copy(yard, file=file, partition=partition)
    error = failure(yard)
    assert error["class"] == "batch.io" and f'"{file}"' in error["message"]
    copy(yard, file=file, allow_empty="true", partition=partition)
    yard.run()
    assert yard.read("out.csv") == ""


def test_a_glob_may_not_match_the_output(yard):
    yard.write("in/a.csv", "n\n1\n")
    copy(yard, out="in/out.csv")
    assert "is matched by" in failure(yard)["message"]
    (yard.dir / "in/link.csv").symlink_to(yard.write("out.csv", "n\n2\n"))
    copy(yard)
    assert "is matched by" in yard.run("--new", code=1)["error"]["message"]


def test_staged_files_never_match(yard):
    yard.write("in/.a", "n\n1\n2\nx\n")
    copy(yard, file="in/.*", out="in/out.csv", columns="n:int")
    failure(yard)
    assert len(list(yard.dir.glob("in/.*"))) > 1
    yard.write("in/.a", "n\n1\n2\n3\n")
    yard.run()
    assert yard.read("in/out.csv") == "n\n1\n2\n3\n"


@LAYOUTS
def test_a_cut_file_gives_no_row_and_resumes_once_replaced(yard, partition):
    whole = gzip.compress(b"n\n3\n4\n5\n")
    yard.write("in/a", "n\n1\n2\n")
    yard.write("in/b.gz", whole[:-3])
    copy(yard, processor("print('saw', row.n)"), classes("skippable", "java.lang.Exception"), partition=partition)
    failed = yard.run(code=1)
    assert failed["error"]["class"] == "batch.io" and 'b.gz": its gzip stream is cut off' in failed["error"]["message"]
    assert "saw\t3" not in "".join(yard.log(failed))
    yard.write("in/b.gz", whole)
    yard.run()
    assert yard.read("out.csv") == "n\n1\n2\n3\n4\n5\n"


def test_a_plain_file_under_a_compressed_name_is_refused(yard):
    yard.write("in/a.zst", "n\n1\n")
    copy(yard)
    assert "not compressed with zstd, as its name says" in failure(yard)["message"]


@LAYOUTS
def test_files_that_are_done_must_stay_as_they_were(yard, partition):
    for name in "abcdef":
        yard.write(f"in/{name}", f"n\n{'x' if name == 'f' else ord(name)}\n0\n")
    copy(yard, columns="n:int", partition=partition)
    assert failure(yard)["file"] == "in/f"
    yard.write("in/f", "n\n1\n")
    yard.write("in/a1", "n\n1\n")
    assert '"in/a1" is new' in failure(yard)["message"]
    yard.remove("in/a1")
    yard.remove("in/a")
    assert '"in/a" is no longer' in failure(yard)["message"]
    yard.write("in/a", "n\n79\n0\n")
    assert '"in/a" has changed' in failure(yard)["message"]
    yard.write("in/a", "n\n97\n0\n")
    yard.write("in/g", "n\n2\n")
    yard.run()
    assert yard.read("out.csv").replace("\n", " ") == "n 97 0 98 0 99 0 100 0 101 0 1 2 "


@LAYOUTS
@pytest.mark.parametrize("keep, wanted", [("false", "[ a]\n[é]\n[b]\n"), ("true", "[ a]\n[]\n[é]\n[ ]\n[b]\n")])
def test_lines_are_items(yard, partition, keep, wanted):
    yard.write("in/a", "\ufefftitle\r\n a\r\n\ré\n \nb\nend")
    values = {"skip_lines": 1, "skip_last_lines": 1, "keep_blank_lines": keep, "partition": partition}
    copy(yard, processor("return '[' .. row .. ']'"), reader="lineReader", **values)
    yard.run()
    assert yard.read("out.csv") == wanted


def test_a_line_outside_the_encoding_names_its_place(yard):
    yard.write("in/a", b"a\nb\n\xe9\n")
    copy(yard, reader="lineReader")
    error = failure(yard)
    assert (error["class"], error["file"], error["line"]) == ("batch.data.parse", "in/a", 3)
    copy(yard, reader="lineReader", encoding="cp1252")
    yard.run()
    assert yard.read("out.csv") == "a\nb\né\n"


def zstd_frame(window_log, *blocks):
    """Each block is its kind, the size of its text, and its bytes."""
    heads = [(size << 3 | kind << 1 | (n + 1 == len(blocks))) for n, (kind, size, _) in enumerate(blocks)]
    body = b"".join(head.to_bytes(3, "little") + block[2] for head, block in zip(heads, blocks, strict=True))
    return b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3]) + body


def test_a_zstd_window_has_a_limit_and_is_not_called_damage(yard):
    yard.write("in/a.zst", zstd_frame(28, (0, 4, b"n\n1\n")))
    copy(yard)
    message = failure(yard)["message"]
    assert "128 MiB" in message and "damaged" not in message
    yard.write("in/a.zst", zstd_frame(27, (0, 4, b"n\n1\n")))
    yard.run()
    assert yard.read("out.csv") == "n\n1\n"


@pytest.mark.parametrize(
    ("names", "values", "partition"),
    [("z", {}, ""), ("az", {}, ""), ("z", {"skip_last_lines": 1}, auto_mapper(2))],
    ids=["opening", "reading", "splitting"],
)
def test_a_stop_does_not_wait_for_the_check_of_a_compressed_file(yard, names, values, partition):
    """It has 200 GB of text, and is cut off, so a check that came to its end would fail the step."""
    huge = zstd_frame(17, *[(1, 1 << 17, b"\n")] * 1000) * 1600
    for name in names:
        yard.write(f"in/{name}", huge[:-1] if name == "z" else "a\n")
    work = chunk(ref("reader", "lineReader", file="in/*", **values), ref("writer", "lineWriter", file="out"))
    yard.job(step(listeners(lua("listener", "function beforeStep() io.open('begun', 'w') end")), work, partition))
    execution = yard.submit()
    wait_for(lambda: yard.exists("begun"), "the step")
    yard.ctl("stop", execution)
    yard.ctl("wait", execution, code=3)


def test_a_line_end_in_an_item_must_be_asked_for(yard):
    yard.write("in/a", 'n\none\n"two\r\nthree\nfour"\n')
    writer = ref("writer", "lineWriter", file="out", line_end="CRLF", multi_line="#{systemProperties['multi']}")
    yard.job(step(chunk(ref("reader", "csvReader", file="in/a"), processor("return row.n"), writer, item_count=1)))
    error = failure(yard)
    assert (error["class"], error["line"]) == ("batch.data.value", 3) and '"multi-line"' in error["message"]
    yard.run("-D", "multi=true")
    assert yard.read("out") == "one\r\ntwo\r\nthree\r\nfour\r\n"


@pytest.mark.parametrize("text", ["\u00a0", " \t", "\x1a"])
def test_a_row_that_looks_blank_reads_back(yard, text):
    yard.write("in/a", f'n\n"{text}"\n')
    copy(yard)
    yard.run()
    assert yard.read("out.csv") == yard.read("in/a")


@pytest.mark.parametrize("encoding", ["ASCII//IGNORE", "ASCII//TRANSLIT"])
def test_no_encoding_drops_or_replaces_characters(yard, encoding):
    writer = ref("writer", "lineWriter", file="out", encoding=encoding)
    yard.job(step(chunk(ref("reader", "listReader", items="Zoë"), writer)))
    assert encoding in failure(yard)["message"]


@pytest.mark.parametrize(("stored", "named"), [("UTF-16BE", "UTF-16"), ("UTF-16LE", "UTF-16BE")])
def test_the_other_byte_order_is_not_an_empty_table(yard, stored, named):
    yard.write("in/a", "n\r\n1\r\n".encode(stored))
    copy(yard, encoding=named)
    assert "other order" in failure(yard)["message"]
    copy(yard, encoding=stored)
    yard.run()
    assert yard.read("out.csv") == "n\n1\n"


@pytest.mark.parametrize(("end", "encoding"), [("\r", "UTF-8"), ("\x85", "IBM037")], ids=["CR", "NL"])
def test_lines_are_not_read_askew_by_a_record_length(yard, end, encoding):
    yard.write("in/a", f"ab{end}cd{end}".encode(encoding))
    copy(yard, reader="fixedReader", columns="t", widths=2, record_length=2, encoding=encoding)
    assert "in/a:2: the record holds a line end" in failure(yard)["message"]


@pytest.mark.parametrize(
    ("writer", "values"),
    [("csvWriter", {}), ("jsonWriter", {}), ("xmlWriter", {"element": "row"}), ("fixedWriter", {"widths": "1, 1"})],
)
def test_a_writers_column_in_another_spelling_is_not_left_empty(yard, writer, values):
    yard.write("in/a", "n,Base Pay\n1,2\n")
    target = ref("writer", writer, file="out", columns="n, base_pay", **values)
    yard.job(step(chunk(ref("reader", "csvReader", file="in/a"), target)))
    assert 'no field "base_pay", but has "Base Pay"' in failure(yard)["message"]


@pytest.mark.parametrize(
    ("file", "hint"),
    [
        ("in/price.csv", 'Did you mean "prices.csv"'),
        ("other/x", "where the job was launched"),
        ("in", "end the name with /*"),
        ("in/**/*.csv", "** is the same as *"),
    ],
)
def test_a_file_that_is_not_there_gets_a_hint(yard, file, hint):
    yard.write("in/prices.csv", "")
    copy(yard, file=file)
    assert hint in failure(yard)["message"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('{"id": 1, "To": {"city": "Bonn", "zip": {"code": 53}}}\n{"id": 2, "To": null}', {"reader": "jsonReader"}),
        (
            '<r><i id="1"><To><city>Bonn</city><zip code="53"/></To></i><i id="2"><To/></i></r>',
            {"reader": "xmlReader", "element": "i"},
        ),
    ],
    ids=["json", "xml"],
)
def test_a_columns_name_may_lead_to_a_nested_field(yard, text, values):
    yard.write("in/a", text)
    copy(yard, columns="@id:int, to.city, to/zip/@code:int", **values)
    yard.run()
    assert yard.read("out.csv") == "@id,to.city,to/zip/@code\n1,Bonn,53\n2,,\n"


def test_a_field_of_that_very_name_wins_over_a_path_and_a_list_is_refused(yard):
    yard.write("in/a", '{"a.b": 1, "a": {"b": 2}}\n{"a": [{"b": 3}]}\n{"a": {"b": 4}}')
    copy(yard, "", classes("skippable", "batch.data.value"), reader="jsonReader", columns="a.b")
    assert yard.run()["steps"][0]["metrics"]["readSkipCount"] == 1
    assert yard.read("out.csv") == "a.b\n1\n4\n"


@pytest.mark.parametrize(("writer", "values"), [("csvWriter", {}), ("lineWriter", {"line_end": "NL"})])
def test_ebcdics_own_line_end_does_not_divide_a_row(yard, writer, values):
    target = ref("writer", writer, file="out", encoding="IBM037", **values)
    yard.job(step(chunk(ref("reader", "listReader", items="a\x85b"), target)))
    assert failure(yard)["class"] == "batch.data.value"
