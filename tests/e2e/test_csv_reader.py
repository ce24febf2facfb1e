"""csvReader inside a job. What it makes of each kind of file is in tests/unit/test_csv_table.c."""

import lzma
import os

import pytest
from jobxml import chunk, classes, listeners, ref, step

CLEAN = "sku,qty,price,due\n007,4,1.50,2027-03-04\nZoë,1200,0.25,2027-12-01\n"
COLUMNS = "sku, qty:int, price:decimal, due:date"


def copy(yard, skip=False, **reader):
    """A job that copies in.csv to out.csv, two rows a chunk."""
    rejects = listeners(ref("listener", "rejectListener", file="rejects.jsonl")) if skip else ""
    artifacts = ref("reader", "csvReader", file="in.csv", **reader), ref("writer", "csvWriter", file="out.csv")
    yard.job(step(rejects, chunk(*artifacts, classes("skippable", "batch.data") if skip else "", item_count=2)))


def failure(yard):
    error = yard.run(code=1)["steps"][0]["error"]
    assert not yard.exists("out.csv")
    return error


def test_files_as_people_save_them_give_the_clean_result(yard):
    copy(yard, columns=COLUMNS)
    for saved in [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\rSKU ; Qty;Price;Due;\r007;4;1,50;4 Mar 2027;\r;;;;\rZoë;1.2E+03;0,25;2027/12/01;",
        'Stock,,\n\n"due","note","price","qty","sku"\n2027-03-04,, 1.50 ,4,007\n\n20271201,"a\nb",.25,1200,Zoë\n',
    ]:
        yard.write("in.csv", saved)
        yard.run("--new")
        assert yard.read("out.csv") == CLEAN, saved
        yard.remove("out.csv")


def test_the_log_counts_what_is_passed_over(yard):
    yard.write("in.csv", "Stock\nsku\n\na\n\nb\n\n")
    copy(yard, columns="sku")
    log = "\n".join(yard.log(yard.run()))
    assert log.count("in.csv: passed over 1 row above the header in line 2") == 1
    assert log.count("in.csv: passed over 3 blank rows") == 1


def test_a_bad_value_names_its_place_and_resumes_once_mended(yard):
    text = 'n,t\n1,"a\nb"\n2,c\n3,d\n4,e\n'
    yard.write("in.csv", text.replace("4", "four"))
    copy(yard, columns="n:int, t")
    error = failure(yard)
    assert [error[key] for key in ("class", "file", "line", "record")] == ["batch.data.value", "in.csv", 6, "four,e"]
    assert error["message"].startswith('in.csv:6: column "n": "four" is not a whole number')
    yard.write("in.csv", text)
    assert yard.run()["steps"][0]["metrics"]["readCount"] == 2
    assert yard.read("out.csv") == text


@pytest.mark.parametrize(
    "last_row, name, value, wanted",
    [(b"\xe9;3", "encoding", "cp1252", "é,3"), (b"c;1.234", "decimal-separator", ",", "c,1234")],
)
def test_the_property_that_an_error_names_settles_it(yard, last_row, name, value, wanted):
    yard.write("in.csv", b"t;n\na;1\nb;2\n" + last_row)
    copy(yard, columns="t, n:decimal")
    assert f'"{name}"' in failure(yard)["message"]
    copy(yard, columns="t, n:decimal", **{name: value})
    assert yard.run()["steps"][0]["metrics"]["readCount"] == 1
    assert yard.read("out.csv") == f"t,n\na,1\nb,2\n{wanted}\n"


def test_a_changed_committed_row_is_refused_until_it_is_put_back(yard):
    yard.write("in.csv", "n\n1\n2\nx\n")
    copy(yard, columns="n:int")
    failure(yard)
    yard.write("in.csv", "n\n9\n2\n3\n")
    message = failure(yard)["message"]
    assert '"in.csv" has changed' in message and "after removing any rows that went to a database" in message
    yard.write("in.csv", "n\n1\n2\n3\n")
    yard.run()
    assert yard.read("out.csv") == "n\n1\n2\n3\n"


def test_skipped_rows_keep_their_lines_and_text(yard):
    yard.write("in.csv", b'n,t\r\n1,a\r\n2\r\nx,"b\nc"\r\n3,\xff\r\n4,d\r\n5,"e\r\n')
    copy(yard, skip=True, columns="n:int, t")
    yard.run()
    assert yard.read("out.csv") == "n,t\n1,a\n4,d\n"
    rejects = yard.rejects()
    assert [(reject["line"], reject["record"], reject["class"]) for reject in rejects] == [
        (3, "2", "batch.data.parse"),
        (4, 'x,"b\nc"', "batch.data.value"),
        (6, "3,\ufffd", "batch.data.parse"),
        (8, '5,"e', "batch.data.parse"),
    ]


def test_an_input_that_links_to_the_output_is_refused(yard):
    (yard.dir / "in.csv").symlink_to(yard.write("out.csv", "N\n1\n"))
    copy(yard, columns="n")
    assert "out.csv" in yard.run(code=1)["steps"][0]["error"]["message"]
    assert yard.read("out.csv") == "N\n1\n"


def test_no_rule_skips_a_quote_that_swallows_rows(yard):
    yard.write("in.csv", 'n,t\n1,"a\n2,b\n')
    copy(yard, skip=True)
    error = failure(yard)
    assert (error["class"], error["line"]) == ("batch.data.parse", 2)


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda path: None, "No such file"),
        (os.mkdir, "it is a folder"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.write_bytes(lzma.compress(b"n\n1\n")), "xz"),
    ],
    ids=["missing", "folder", "pipe", "xz"],
)
def test_an_input_that_cannot_be_read_says_why(yard, make, cause):
    make(yard.dir / "in.csv")
    copy(yard, skip=True)
    error = failure(yard)
    assert error["class"] == "batch.io"
    assert 'cannot read "in.csv"' in error["message"] and cause in error["message"]
