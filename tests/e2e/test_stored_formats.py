"""What a release has stored goes on working, and a format that this one does not know is refused by name."""

import pytest
from stored_sample import BAD_ROW, PRINTED, ROWS, ROWS_IN_A_FILE, SAMPLES, SECRET, restore, sample_yard

ALL_SAMPLES = sorted(path.name for path in SAMPLES.iterdir() if path.is_dir())
FORMAT_300 = b"\x08\xac\x02"


@pytest.fixture
def stored(request, tmp_path):
    with sample_yard(tmp_path / "state") as yard:
        restore(yard, SAMPLES / getattr(request, "param", ALL_SAMPLES[-1]))
        yard.write("go", "")
        yield yard


def expected_rows():
    """Each partition has a third of the rows, and counts those that it has seen."""
    parts = [[n for n in range(first, first + ROWS // 3) if n != BAD_ROW] for first in range(0, ROWS, ROWS // 3)]
    return [(n, seen, len(SECRET)) for part in parts for seen, n in enumerate(part, 1)]


def check_resumes(yard, execution_id):
    steps = yard.json("restart", execution_id)["steps"]
    rows = expected_rows()
    job = yard.read("job.xml")
    lines = "".join(f"{n},1.50,{seen},{key}\n" for n, seen, key in rows)
    assert yard.read("out.csv") == "n,pay,seen,key\n" + lines + ("59 rows,88.50\n" if "trailer" in job else "")
    assert yard.sqlite("select n, seen, key from t order by n") == rows
    assert [reject["line"] for reject in yard.rejects()] == [BAD_ROW % (ROWS_IN_A_FILE if "*" in job else ROWS) + 2]
    assert yard.hidden_files() == []
    return steps


@pytest.mark.parametrize("stored", ALL_SAMPLES, indirect=True)
def test_a_sample_resumes(stored):
    assert not any(SECRET.encode() in file.read_bytes() for file in (stored.state / "appendonlydir").iterdir())
    assert stored.json("status", 1)["batchStatus"] == "FAILED"
    # Any more would show that stored work was done again.
    assert [step["metrics"]["readCount"] for step in check_resumes(stored, 1)] == [10, 10]


@pytest.mark.parametrize("stored", ALL_SAMPLES, indirect=True)
def test_a_sample_keeps_its_log(stored):
    log = stored.log({"executionId": 1})
    printed = range(1, PRINTED + 1) if "print" in stored.read("job.xml") else []
    assert [line.rstrip(".") for line in log if line.startswith("file ")] == [f"file {n}" for n in printed]
    assert sum("stuck" in line for line in log) == 2


def set_in_redis(yard, key, value):
    (changes,) = (yard.state / "appendonlydir").glob("*.incr.aof")
    with changes.open("ab") as file:
        file.write(b"*3\r\n" + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in (b"SET", key, value)))


@pytest.mark.parametrize("rest", [b"\x11" + bytes(8) + b"\x18\1\x20\1\x28\2", b"\xff?"], ids=["familiar", "foreign"])
def test_unknown_records_are_refused(stored, rest):
    set_in_redis(stored, b"batchyard:repository", FORMAT_300 + rest)
    refusal = stored.ctl("restart", 1, code=5).stderr
    assert "the records in Redis have format 300, and this release reads format 1" in refusal


@pytest.mark.parametrize("foreign", [False, True], ids=["familiar", "foreign"])
def test_an_unknown_checkpoint_is_refused_and_kept(stored, foreign):
    def put(checkpoint):
        stored.sqlite(f"update batch_checkpoint set checkpoint = x'{checkpoint.hex()}' where partition_number = 1")

    ((known,),) = stored.sqlite("select checkpoint from batch_checkpoint where partition_number = 1")
    put(FORMAT_300 + (b"\xff?" if foreign else known[2:]))
    before = stored.sqlite("select * from t")
    refusal = stored.ctl("restart", 1, code=1).stderr
    assert "the step's checkpoint has format 300, and this release reads format 1" in refusal
    assert stored.sqlite("select * from t") == before
    put(known)
    check_resumes(stored, 2)
