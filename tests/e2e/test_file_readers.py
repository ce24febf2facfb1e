"""What all file readers share, and lineReader. Random lists, plans and restarts are in tests/unit/test_file_list.c."""

import gzip

import pytest
from jobxml import auto_mapper, chunk, classes, processor, ref, step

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
