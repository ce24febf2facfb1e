"""mkdirBatchlet, removeBatchlet, moveBatchlet, zipBatchlet and unzipBatchlet."""

import io
import os
import stat
import tempfile
import zipfile
from pathlib import Path

import pytest
from jobxml import element, ref, step

LONG_AGO = 1_000_000_000


@pytest.fixture
def yard(sharing_yard):
    """Two levels down, so that a path which climbs still ends in the test's own folder."""
    sharing_yard.dir /= "outer/launch"
    sharing_yard.dir.mkdir(parents=True)
    return sharing_yard


@pytest.fixture
def elsewhere(yard):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        if os.stat(folder).st_dev == yard.dir.stat().st_dev:
            pytest.skip("needs a second file system")
        yield Path(folder)


def act(yard, name, *words, times=1, code=0, **values):
    """Runs one step for each time. `source` is the property "from"."""
    batchlet = ref("batchlet", f"{name}Batchlet", **{"from" if k == "source" else k: v for k, v in values.items()})
    yard.job(*(step(batchlet, id=f"s{n}", **({"next": f"s{n - 1}"} if n else {})) for n in reversed(range(times))))
    return yard.run("--new", *words, code=code)


def refusal(yard, name, *words, **values):
    return act(yard, name, *words, code=1, **values)["steps"][0]["error"]["message"]


def contents(folder):
    """Each file's text, each link's target, and None for each empty folder."""
    found = {}
    for path in folder.rglob("*"):
        name = str(path.relative_to(folder))
        if path.is_symlink():
            found[name] = path.readlink()
        elif path.is_file():
            found[name] = path.read_text()
        elif not any(path.iterdir()):
            found[name] = None
    return found


def fill(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.mkdir()
        elif isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_text(content)


SAMPLE = {"a.txt": "one", ".hidden": "", "żółć/日本語.txt": "two" * 99999, "żółć/up": Path("../a.txt"), "x/empty": None}


def archive(*entries, method=zipfile.ZIP_STORED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as made:
        for name, content in entries:
            info = zipfile.ZipInfo(name)
            info.external_attr = (stat.S_IFLNK if isinstance(content, Path) else stat.S_IFREG | 0o644) << 16
            made.writestr(info, str(content), method)
    return data.getvalue()


def test_mkdir(yard):
    act(yard, "mkdir", path="a/b c/", times=2)
    assert contents(yard.dir / "a") == {"b c": None}
    assert refusal(yard, "mkdir", path="job.xml") == 'cannot make the folder "job.xml": Not a directory'


def test_remove_follows_no_link(yard):
    fill(yard.dir, {"kept/f": "1", "gone/sub/link": Path("../../kept"), "gone/f": "2", "link": Path("kept")})
    assert '"link" is a link' in refusal(yard, "remove", path="link/f")
    act(yard, "remove", path="link/./", times=2)
    act(yard, "remove", path="gone")
    assert contents(yard.dir).keys() == {"job.xml", "kept/f"}


@pytest.mark.parametrize("path", [".", "../*", "sub/../.."])
def test_remove_spares_the_launch_folder(yard, path):
    fill(yard.dir, {"sub/f": "1", "../beside": "2"})
    assert "launched from within it" in refusal(yard, "remove", path=path)
    assert contents(yard.dir.parent).keys() == {"launch/job.xml", "launch/sub/f", "beside"}


def test_remove_takes_a_glob_from_the_job_alone(yard):
    fill(yard.dir / "d", {"a.tmp": "", "*.tmp": "", "*b.tmp": "", "c.txt": "", ".e": ""})
    act(yard, "remove", "v=*", path="d/#{jobParameters['v']}*.tmp")
    act(yard, "remove", "v=*", path="d/#{jobParameters['v']}")
    act(yard, "remove", path="d/.*")
    assert contents(yard.dir / "d").keys() == {"a.tmp", "c.txt"}


def test_remove_only_what_is_old(yard):
    fill(yard.dir / "d", {"old": "", "new": "", "mixed/old": "", "mixed/new": "", "all/old": "", "fresh": None})
    for name in ("old", "mixed/old", "mixed", "all/old", "all", "."):
        os.utime(yard.dir / "d" / name, (LONG_AGO, LONG_AGO))
    assert "not a duration" in refusal(yard, "remove", path="d", older_than="30")
    assert 'files removed from "d": 3' in yard.log(act(yard, "remove", path="d", older_than="30d"))
    assert contents(yard.dir / "d").keys() == {"new", "mixed/new", "fresh"}


@pytest.mark.parametrize(("to", "name"), [("d/new/b.csv", "new/b.csv"), ("d/new/", "new/a.csv"), ("d", "a.csv")])
def test_move_a_file_and_again(yard, to, name):
    fill(yard.dir, {"a.csv": "1", "d": None})
    act(yard, "move", source="a.csv", to=to, times=2)
    assert (contents(yard.dir / "d"), yard.exists("a.csv")) == ({name: "1"}, False)


def test_move_does_not_take_an_earlier_runs_file_for_its_own(yard):
    fill(yard.dir, {"d/a.csv": "old"})
    assert "not moved there by this run" in refusal(yard, "move", "day=1", source="a.csv", to="d/a.csv")
    fill(yard.dir, {"a.csv": "1"})
    for _ in range(2):
        act(yard, "move", "day=1", source="a.csv", to="d/a.csv")
    assert "not moved there by this run" in refusal(yard, "move", "day=2", source="a.csv", to="d/a.csv")


def test_a_move_is_done_for_its_own_instance_however_late(yard):
    fill(yard.dir, {"a": Path("nowhere")})
    yard.job(step(ref("batchlet", "moveBatchlet", **{"from": "a", "to": "d/b"}), element("fail", on="*"), id="s"))
    failed = yard.run("--new", code=1)
    (receipt,) = (yard.dir / "d").glob(".*")
    receipt.write_text(f"{receipt.read_text().rpartition(' ')[0]} {LONG_AGO}")
    again = yard.json("restart", failed["executionId"], "--rerun-step", "s", code=1)
    assert again["steps"][0]["batchStatus"] == "COMPLETED"
    assert "does not exist" in yard.run("--new", code=1)["steps"][0]["error"]["message"]


def test_move_loses_nothing_unasked(yard):
    files = {"a": "1", "b": "2", "twin": "1", "link": Path("a")}
    fill(yard.dir / "d", files)
    assert "exists, and differs" in refusal(yard, "move", source="d/a", to="d/b", overwrite="false")
    assert "the same file" in refusal(yard, "move", source="d/link", to="d/a")
    assert "does not exist" in refusal(yard, "move", source="typo.csv", to="d")
    assert contents(yard.dir / "d") == files
    act(yard, "move", source="d/twin", to="d/a", overwrite="false")
    act(yard, "move", source="d/a", to="d/b")
    assert contents(yard.dir / "d") == {"b": "1", "link": Path("a")}


@pytest.mark.parametrize(
    ("source", "to", "name"), [("in/p.csv", "d/", "p.csv"), ("in/*.csv", "d", "p.csv"), ("in/p.csv", "d/old", "old")]
)
def test_an_archive_keeps_each_nights_file(yard, source, to, name):
    for night, overwrite in ("1", ""), ("2", ""), ("2", ""), ("3", ""), ("4", "true"):
        fill(yard.dir, {"in/p.csv": night})
        log = yard.log(act(yard, "move", source=source, to=to, overwrite=overwrite))
        assert any('end "to" with a slash' in line for line in log) == (name == "old" and not overwrite)
    assert contents(yard.dir / "d") == {f"{name}.~1~": "1", f"{name}.~2~": "2", name: "4"}


def test_move_what_a_glob_matches_and_again(yard):
    fill(yard.dir / "in", {"a.csv": "1", "b.txt": "2", "n/x.csv": "3", "s/x.csv": "4", "done/old.csv": "5"})
    act(yard, "move", source="in/*/*.csv", to="in/done", times=2)
    act(yard, "move", source="in/*.csv", to="in/done", times=2)
    assert contents(yard.dir / "in/done") == {"a.csv": "1", "n/x.csv": "3", "s/x.csv": "4", "old.csv": "5"}
    act(yard, "move", source="in/*", to="in/done/rest")
    assert (os.listdir(yard.dir / "in"), yard.read("in/done/rest/b.txt")) == (["done"], "2")
    assert "does not exist" in refusal(yard, "move", "name=*", source="in/#{jobParameters['name']}", to="out/")


def test_move_by_glob_to_another_file_system(yard, elsewhere):
    fill(yard.dir / "d", {"a.csv": "1", "b.csv": "2"})
    act(yard, "move", source="d/*.csv", to=elsewhere / "e", times=2)
    assert (contents(elsewhere / "e"), os.listdir(yard.dir / "d")) == ({"a.csv": "1", "b.csv": "2"}, [])


def test_zip_and_unzip_by_glob(yard):
    fill(yard.dir / "d", {"a.csv": "1", "a.txt": "2", "all/b": "3", "also": None, "z": "4"})
    act(yard, "zip", source="d/a*", to="d/a.zip", times=2)
    act(yard, "unzip", source="d/*.zip", to="e")
    assert contents(yard.dir / "e") == {"a.csv": "1", "a.txt": "2", "all/b": "3", "also": None}
    assert "nothing matches" in refusal(yard, "zip", source="d/*.xml", to="x.zip")
    assert "matches 3 archives" in refusal(yard, "unzip", source="d/a.*", to="e")
    assert "another format's name" in refusal(yard, "zip", source="d", to="d.tar.gz")


def test_move_to_another_file_system(yard, elsewhere):
    fill(yard.dir / "d", SAMPLE)
    os.utime(yard.dir / "d/a.txt", (LONG_AGO, LONG_AGO))
    (yard.dir / "d/a.txt").chmod(0o750)
    act(yard, "move", source="d", to=elsewhere / "e", times=2)
    status = (elsewhere / "e/a.txt").stat()
    assert (contents(elsewhere / "e"), status.st_mtime, stat.S_IMODE(status.st_mode)) == (SAMPLE, LONG_AGO, 0o750)
    assert (os.listdir(yard.dir), os.listdir(elsewhere)) == (["job.xml"], ["e"])


def test_a_move_to_another_file_system_that_fails_leaves_the_source(yard, elsewhere):
    fill(yard.dir / "d", SAMPLE)
    fill(elsewhere, {"d/taken": "1"})
    assert "not empty" in refusal(yard, "move", source="d", to=elsewhere)
    os.mkfifo(yard.dir / "d/z")
    assert "no file, folder or link" in refusal(yard, "move", source="d", to=elsewhere)
    yard.remove("d/z")
    assert (contents(yard.dir / "d"), contents(elsewhere)) == (SAMPLE, {"d/taken": "1"})


@pytest.mark.parametrize("files", [SAMPLE, {}])
def test_zip_and_unzip_twice(yard, files):
    fill(yard.dir, {"d": None})
    fill(yard.dir / "d", files)
    act(yard, "zip", source="d", to="d/all.zip", times=2)
    with zipfile.ZipFile(yard.dir / "d/all.zip") as made:
        assert (made.testzip(), {name.rstrip("/") for name in made.namelist()}) == (None, files.keys())
    act(yard, "unzip", source="d/all.zip", to="new/e", times=2)
    assert contents(yard.dir / "new/e") == files


def test_a_zip_that_fails_leaves_the_old_one(yard):
    fill(yard.dir, {"d/a.txt": "1"})
    act(yard, "zip", source="d/a.txt", to="out/a.zip")
    os.mkfifo(yard.dir / "d/pipe")
    assert "no file, folder or link" in refusal(yard, "zip", source="d", to="out/a.zip")
    assert "No such file" in refusal(yard, "zip", source="typo", to="out/a.zip")
    assert "same file" in refusal(yard, "zip", source="out/a.zip", to="out/a.zip")
    with zipfile.ZipFile(yard.dir / "out/a.zip") as made:
        assert (made.namelist(), os.listdir(yard.dir / "out")) == (["a.txt"], ["a.zip"])


GOOD = ("good", "fine")
WHOLE = archive(GOOD, ("b", "payload"))
BAD_ARCHIVES = {
    "climbs": (archive(GOOD, ("a/../../out", "x")), "would leave the folder"),
    "climbs-on-windows": (archive(GOOD, ("a/..\\..\\out", "x")), "would leave the folder"),
    "link-out": (archive(GOOD, ("a/l", Path("../.."))), "link that would leave"),
    "link-by-a-link": (archive(("a/up", Path("..")), ("l", Path("a/up/.."))), "link that would leave"),
    "through-its-link": (archive(("l", Path("a")), ("l/f", "x")), "clashes"),
    "through-our-link": (archive(GOOD, ("ours/f", "x")), "is a link"),
    "twice": (archive(GOOD, ("./good", "x")), "clashes"),
    "cut": (WHOLE[:-30], "cut short"),
    "flipped": (WHOLE.replace(b"payload", b"paYload"), 'the entry "b" is damaged'),
    "large": (archive(("a", "0" * 600), ("b", "0" * 600), method=zipfile.ZIP_DEFLATED), "more than 1000 bytes"),
}


@pytest.mark.parametrize("case", BAD_ARCHIVES)
def test_a_bad_archive_unpacks_nothing(yard, case):
    data, cause = BAD_ARCHIVES[case]
    yard.write("a.zip", data)
    fill(yard.dir, {"d/ours": Path("..")})
    assert cause in refusal(yard, "unzip", source="a.zip", to="d", max_size=1000)
    assert (sorted(os.listdir(yard.dir)), os.listdir(yard.dir / "d")) == (["a.zip", "d", "job.xml"], ["ours"])


def test_unzip_refuses_an_absolute_name(yard):
    yard.write("a.zip", archive((str(yard.dir / "out"), "x")))
    assert "would leave the folder" in refusal(yard, "unzip", source="a.zip", to="d")
    assert not yard.exists("out")


@pytest.mark.parametrize(("encoding", "name"), [("", "Zoë"), ("cp866", "Зоя")])
def test_unzip_reads_names_from_before_unicode(yard, encoding, name):
    yard.write("a.zip", archive(("@@@", "x")).replace(b"@@@", name.encode(encoding or "cp437")))
    act(yard, "unzip", source="a.zip", to="d", encoding=encoding)
    assert contents(yard.dir / "d") == {name: "x"}
