"""How an output file is staged, checked and published."""

import os
import signal
import subprocess

import pytest
from jobxml import auto_mapper, batchlet, chunk, classes, listeners, lua, processor, ref, step
from yard import signal_all, wait_for

ROWS = 3000
PADDING = "x" * 2000  # so that a segment has several blocks
TEXT = "id,text\n" + "".join(f"{n},{PADDING}\n" for n in range(1, ROWS + 1))
FAIL_NEAR_THE_END = f"if row.id == {ROWS - 5} and job.executionId == 1 then batch.raise('test.fault', 'on purpose') end"


def copy_job(yard, file="out.csv", body="", partitions=0, rules=""):
    yard.write("in.csv", "id\n" + "".join(f"{n}\n" for n in range(1, ROWS + 1)))
    reader = ref("reader", "csvReader", file="in.csv", columns="id:int")
    pad = processor(f"{body} row.text = '{PADDING}'")
    mapper = auto_mapper(partitions) if partitions else ""
    yard.job(step(chunk(reader, pad, ref("writer", "csvWriter", file=file), rules), mapper))


def segments(yard):
    return [yard.dir / name for name in yard.hidden_files() if not name.endswith(".taken")]


def expect_text(yard, name="out.csv"):
    same = yard.read(name) == TEXT  # a diff of so much text would take minutes
    assert same


@pytest.mark.parametrize("partitions", [0, 3])
def test_the_old_file_stays_until_the_new_one_is_whole(yard, partitions):
    yard.write("out.csv", "old\n").chmod(0o640)
    copy_job(yard, body=FAIL_NEAR_THE_END, partitions=partitions)
    yard.run(code=1)
    assert yard.read("out.csv") == "old\n"
    assert {(yard.dir / name).stat().st_mode & 0o007 for name in yard.hidden_files()} == {0}
    assert yard.run()["steps"][0]["metrics"]["readCount"] < 20
    expect_text(yard)
    status = (yard.dir / "out.csv").stat()
    assert (status.st_mode & 0o777, status.st_nlink, yard.hidden_files()) == (0o640, 1, [])


def overwrite(path, offset):
    with path.open("r+b") as file:
        file.seek(offset, os.SEEK_SET if offset >= 0 else os.SEEK_END)
        file.write(b"!")


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "cut": lambda path: os.truncate(path, path.stat().st_size - 1),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "changed at the start": lambda path: overwrite(path, 3),
    "changed at the end": lambda path: overwrite(path, -3),
}


@pytest.mark.parametrize(("slots", "partition"), [(3, 0), (3, 1), (3, 2), (1, 2)])
@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_segment_is_computed_again(yard, damage, slots, partition):
    """With one slot, all three partitions have written to the one file."""
    copy_job(yard, body=FAIL_NEAR_THE_END, partitions=3)
    yard.run("--slots", slots, code=1)
    damage(segments(yard)[partition])
    expected = f"computing {3 // slots} partitions again"
    assert any(expected in line for line in yard.log(yard.run()))
    expect_text(yard)
    assert yard.hidden_files() == []


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damage_to_a_file_that_was_handed_on_shows_though_it_is_open(yard, damage):
    hold = "io.open('held', 'w'):close() while not io.open('go') do batch.sleep(0.01) end"
    copy_job(yard, body=f"if step.partition == 1 then {hold} end", partitions=3)
    execution = yard.submit("--slots", 1)
    wait_for(lambda: yard.exists("held"))
    damage(yard.dir / yard.hidden_files()[0])
    yard.write("go", "")
    yard.ctl("wait", execution)
    expect_text(yard)


def test_a_lone_segment_that_is_changed_at_once_is_computed_again(yard):
    spoil = """function afterStep()
                 if os.remove('armed') then os.execute('printf X | dd conv=notrunc of=$(echo .out.csv.*)') end
               end"""
    yard.write("in.csv", "id\n1\n")
    yard.write("armed", "")
    work = chunk(ref("reader", "csvReader", file="in.csv"), ref("writer", "csvWriter", file="out.csv"))
    yard.job(step(listeners(lua("listener", spoil)), work))
    assert any("computing 1 partitions again" in line for line in yard.log(yard.run()))
    assert yard.read("out.csv") == "id\n1\n"


def test_bytes_past_the_checkpoint_are_not_published(yard):
    copy_job(yard, body=FAIL_NEAR_THE_END, partitions=3)
    yard.run(code=1)
    for name in yard.hidden_files():
        with (yard.dir / name).open("a") as segment:
            segment.write("never committed\n")
    assert yard.run()["steps"][0]["metrics"]["readCount"] < 20
    expect_text(yard)


def test_a_frozen_publisher_holds_no_part_of_the_published_file(yard):
    copy_job(yard, body=FAIL_NEAR_THE_END, partitions=3)
    yard.start_cluster(workers=0)
    yard.start_worker("w1", "--slots", 3)
    yard.run(code=1)
    first, second, _ = segments(yard)
    # Opening a pipe waits, which holds the publisher in the middle of its join.
    second.rename(yard.dir / "kept")
    os.mkfifo(second)
    with first.open("rb") as extended:
        execution = yard.submit()
        wait_for(lambda: any("join" in name for name in yard.hidden_files()), "the join")
        frozen = yard.processes("w1")
        signal_all(frozen, signal.SIGSTOP)
        (yard.dir / "kept").rename(second)
        yard.start_worker("w2")
        yard.ctl("wait", execution)
        assert os.fstat(extended.fileno()).st_nlink == 0
    signal_all(frozen, signal.SIGCONT)
    wait_for(lambda: "w1" in yard.worker_names(), "the woken worker")
    expect_text(yard)
    assert yard.hidden_files() == []


NOTE_SEGMENT = "function afterStep() os.execute('ls -i .out.*.6-* >last') end"


@pytest.mark.parametrize(
    "writer",
    [
        ref("writer", "csvWriter", file="out.csv", trailer="{count} rows,{sum.id}"),
        ref("writer", "jsonWriter", file="out.json"),
        ref("writer", "xmlWriter", file="out.xml", element="row", encoding="UTF-16"),
    ],
    ids=["csv", "json", "xml"],
)
def test_partitions_in_a_row_write_the_output_in_place(yard, writer):
    """Some partitions write nothing, and each is rolled back before its first commit."""
    yard.write("in.csv", "id\n" + "".join(f"{n}\n" for n in range(100, 170)))
    reader = ref("reader", "csvReader", file="in.csv", columns="id:int")
    flaky = processor(
        "if not tried then tried = true; error('once') end if row.id > 115 and row.id < 145 then return end"
    )
    work = chunk(reader, flaky, writer, classes("retryable", "batch.script"), item_count=3)
    yard.job(step(work))
    yard.run("--slots", 1)
    (output,) = yard.dir.glob("out.*")
    whole = output.read_bytes()
    yard.job(step(listeners(lua("listener", NOTE_SEGMENT)), work, auto_mapper(7)))
    yard.run("--slots", 1, "--new")
    assert (output.read_bytes(), output.stat().st_ino) == (whole, int(yard.read("last").split()[0]))
    assert (output.stat().st_nlink, yard.hidden_files()) == (1, [])


def test_retries_share_one_segment(yard):
    flaky = "seen = seen or {}; if row.id % 100 == 0 and not seen[row.id] then seen[row.id] = true; error('once') end "
    copy_job(yard, body=flaky + FAIL_NEAR_THE_END, rules=classes("retryable", "batch.script"))
    assert yard.run(code=1)["steps"][0]["metrics"]["rollbackCount"] >= 29
    assert len(yard.hidden_files()) == 1
    yard.run()
    expect_text(yard)


def test_a_new_file_follows_the_umask_in_new_folders(yard):
    name = "a/b/" + "ë" * 125 + ".csv"
    copy_job(yard, name)
    before = os.umask(0o027)
    try:
        yard.run()
    finally:
        os.umask(before)
    expect_text(yard, name)
    assert [path.stat().st_mode & 0o777 for path in (yard.dir / "a/b").iterdir()] == [0o640]


@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_is_followed(yard, dangling):
    if not dangling:
        yard.write("real/target.csv", "old\n")
    (yard.dir / "out.csv").symlink_to("real/target.csv")
    copy_job(yard)
    yard.run()
    assert (yard.dir / "out.csv").is_symlink()
    expect_text(yard, "real/target.csv")


@pytest.mark.parametrize(
    ("file", "cause"),
    [("folder", "is a folder"), ("new/", "is a folder"), ("pipe", "pipe"), ("job.xml/out.csv", "Not a directory")],
)
def test_what_cannot_be_a_file_is_refused_before_any_row(yard, file, cause):
    (yard.dir / "folder").mkdir()
    os.mkfifo(yard.dir / "pipe")
    copy_job(yard, file)
    [failed] = yard.run(code=1)["steps"]
    assert cause in failed["error"]["message"] and file in failed["error"]["message"]
    assert failed["metrics"]["readCount"] == 0


def test_the_input_is_not_overwritten_through_a_link(yard):
    (yard.dir / "out.csv").symlink_to("in.csv")
    copy_job(yard)
    assert "same file" in yard.run(code=1)["steps"][0]["error"]["message"]


def test_a_step_that_stages_nothing_lets_go_of_its_files(yard):
    rejects = listeners(ref("listener", "rejectListener", file="rejects.jsonl"))
    copy = chunk(ref("reader", "csvReader", file="in.csv"), ref("writer", "csvWriter", file="out.csv"))
    yard.write("in.csv", "id\n1\n")
    yard.job(step(rejects, batchlet(""), id="first", next="s"), step(rejects, copy))
    # Only a worker that has not just spoken is sure to be asked for a batchlet's files.
    yard.run()
    yard.run("--new")


def test_chunks_that_could_not_be_synced_are_counted_once(yard):
    count = "step.persistent = (step.persistent or 0) + 1; step.exitStatus = tostring(step.persistent) "
    limit = "if row.id == 100 and job.executionId == 1 then os.execute('prlimit --fsize=3000000 --pid $PPID') end"
    copy_job(yard, body=count + limit)
    [failed], [resumed] = yard.run(code=1)["steps"], yard.run()["steps"]
    assert "File too large" in failed["error"]["message"]
    assert failed["metrics"]["writeCount"] + resumed["metrics"]["writeCount"] == ROWS
    assert resumed["exitStatus"] == str(ROWS)
    expect_text(yard)


@pytest.fixture
def small_disk(yard):
    """Returns a function that sets the size of the folder "disk"."""
    disk = yard.dir / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", disk], capture_output=True).returncode != 0:
        pytest.skip("mounting is not allowed")
    yield lambda size: subprocess.run(["mount", "-o", f"remount,size={size}", disk], check=True)
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize(("partitions", "size"), [(0, "3m"), (3, "7m")], ids=["while writing", "while joining"])
def test_a_full_disk_fails_the_step_and_loses_nothing(yard, small_disk, partitions, size):
    small_disk(size)
    copy_job(yard, "disk/out.csv", partitions=partitions, rules=classes("skippable", "java.lang.Exception"))
    error = yard.run(code=1)["steps"][0]["error"]
    assert error["class"] == "batch.io" and "No space left" in error["message"]
    assert not yard.exists("disk/out.csv")
    small_disk("20m")
    yard.run()
    expect_text(yard, "disk/out.csv")
    assert os.listdir(yard.dir / "disk") == ["out.csv"]
