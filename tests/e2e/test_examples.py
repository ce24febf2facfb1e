"""Follows each example's README."""

import json
import shutil
import subprocess

import pytest
from yard import BIN, ROOT, wait_for

PAYSLIPS = [
    ("1", "5000.00", "1350.00", "750.00", "4400.00"),
    ("2", "3210.50", "866.84", "481.58", "2825.24"),
    ("3", "4499.99", "1215.00", "675.00", "3959.99"),
    ("4", "7250.10", "1957.53", "1087.52", "6380.09"),
    ("5", "1999.50", "539.86", "299.92", "1759.56"),
]
MONTH_END = ("run", "month-end.xml", "--params", "month-end.properties")


def enter(yard, example):
    """Copies the example, less what somebody's own runs of it have left there."""
    leftovers = shutil.ignore_patterns("*.so", "*.db*", "exports")
    shutil.copytree(ROOT / "examples" / example, yard.dir, ignore=leftovers, dirs_exist_ok=True)


def payslips(yard):
    return yard.sqlite("select cast(id as text), base, tax, bonus, net from payroll order by id", "payroll.db")


def test_payroll_into_sqlite_pays_once_however_the_path_is_spelled(yard):
    enter(yard, "payroll")
    yard.ctl("run", "payroll.xml", "input=salaries.csv")
    (yard.dir / "link.csv").symlink_to("salaries.csv")
    for path in ("salaries.csv", "./salaries.csv", "state/../salaries.csv", "link.csv", yard.dir / "salaries.csv"):
        yard.ctl("run", "payroll.xml", f"input={path}", code=6)
    assert payslips(yard) == PAYSLIPS


def test_payroll_after_a_run_from_another_folder_takes_new(yard):
    shutil.copytree(ROOT / "examples/payroll", yard.dir / "sub", ignore=shutil.ignore_patterns("*.db*"))
    yard.ctl("run", "sub/payroll.xml", "input=sub/salaries.csv")
    again = yard.command("run", "payroll.xml", "input=salaries.csv")
    codes = [subprocess.call(again + more, cwd=yard.dir / "sub", env=yard.env) for more in ([], ["--new"])]
    assert (codes, payslips(yard)) == ([6, 0], PAYSLIPS)
    assert yard.sqlite("select count(*) from payroll", "sub/payroll.db") == [(5,)]


def test_payroll_into_postgres(yard, postgres):
    enter(yard, "payroll")
    postgres.sql("drop table if exists payroll")
    yard.ctl("run", "payroll.xml", "input=salaries.csv", f"db={postgres.url}")
    assert postgres.sql("select * from payroll order by id") == PAYSLIPS


@pytest.mark.parametrize("bad, error_class", [("n/a", "batch.data.value"), ("", "payroll.incomplete")])
def test_payroll_resumes_once_a_row_is_mended(yard, bad, error_class):
    enter(yard, "payroll")
    good = "id,base\n" + "".join(f"{number},100.00\n" for number in range(1, 3001))
    yard.write("in.csv", good.replace("\n2500,100.00", f"\n2500,{bad}"))
    error = yard.json("run", "payroll.xml", "input=in.csv", code=1)["error"]
    assert (error["class"], error["line"]) == (error_class, 2501)
    paid = {int(slip[0]) for slip in payslips(yard)}
    assert paid >= set(range(1, 1001)) and 2500 not in paid
    yard.write("in.csv", good)
    yard.ctl("run", "payroll.xml", "input=./in.csv")
    assert payslips(yard) == [(str(number), "100.00", "27.00", "15.00", "88.00") for number in range(1, 3001)]


def exports(yard):
    return {path.name: path.read_text().split() for path in (yard.dir / "exports").iterdir()}


def test_customers_exports_three_ranges_and_removes_what_has_expired(yard):
    enter(yard, "customers")
    for name in ("2030-03-23-part0.txt", "2030-03-24-part0.txt", "notes.txt"):
        yard.write(f"exports/{name}", "")
    done = yard.json("run", "customers.xml", "day=2030-03-31", "retention.days=7")
    assert exports(yard) == {
        "2030-03-24-part0.txt": [],
        "notes.txt": [],
        "2030-03-31-part0.txt": ["1;customer1@example.com", "2;customer2@example.com", "4;customer4@example.net"],
        "2030-03-31-part1.txt": ["5;customer5@example.com", "7;customer7@example.org", "8;customer8@example.com"],
        "2030-03-31-part2.txt": ["9;customer9@example.net", "12;customer12@example.org"],
    }
    export, cleanup = done["steps"]
    assert [export["metrics"][f"{name}Count"] for name in ("filter", "readSkip", "processSkip")] == [2, 1, 1]
    assert cleanup["exitStatus"] == "REMOVED 1"
    assert set(yard.log(done)) >= {
        "exporting the customers of 2030-03-31",
        "read customer 12",
        "could not read: line 10 is not id;status;email",
        "left out customer 3, who is closed",
        'could not process customer 6: "customer6.example.com" is not an email address',
        "partition 0 wrote a list of 2",
        "partition 0 finished chunk 2",
        "exported 8 of 11 customers",
    }


def test_customers_cleanup_stops_and_resumes(yard):
    enter(yard, "customers")
    yard.ctl("run", "customers.xml", "day=2030-03-31")
    launch = ("customers.xml", "day=2030-05-31")
    slow = yard.json("submit", *launch, "pause=600")["executionId"]
    wait_for(lambda: not yard.exists("exports/2030-03-31-part0.txt"), "the first removal")
    yard.ctl("stop", slow)
    assert yard.json("wait", slow, code=3)["steps"][-1]["exitStatus"] == "REMOVED 1"
    resumed = yard.json("run", *launch, "pause=0")
    assert [(step["stepName"], step["exitStatus"]) for step in resumed["steps"]] == [("cleanup", "REMOVED 2")]
    assert sorted(exports(yard)) == [f"2030-05-31-part{number}.txt" for number in range(3)]


@pytest.mark.parametrize(
    "month, more, total", [("2024-02", [], "800.00"), ("2024-01", [], "0.00"), ("2024-03", ["tolerance=20"], "4576.35")]
)
def test_month_end_closes_when_the_books_agree(yard, month, more, total):
    enter(yard, "month-end")
    closed = yard.json(*MONTH_END, f"month={month}", *more)
    assert (closed["exitStatus"], yard.log(closed)) == ("BALANCED", [f"closed {month} at {total}"])


def test_month_end_stops_until_a_difference_is_explained(yard):
    enter(yard, "month-end")
    assert yard.json(*MONTH_END, "month=2024-03", code=3)["exitStatus"] == "OFF BY 12.50"
    assert yard.read("2024-03-bank.csv").splitlines()[:2] == ["booked,text,amount", "2024-03-01,Rent,-1500.00"]
    repeated = yard.json(*MONTH_END, "month=2024-03", code=3)
    assert repeated["exitStatus"] == "NEEDS A REASON"

    closed = yard.json("restart", repeated["executionId"], "reason=account fee")
    assert [step["stepName"] for step in closed["steps"]] == ["write-off", "close"]
    assert yard.log(closed) == ["wrote off 12.50: account fee", "closed 2024-03 at 4576.35"]
    yard.ctl(*MONTH_END, "month=2024-03", code=6)


def test_month_end_refuses_a_month_that_is_not_over(yard):
    enter(yard, "month-end")
    assert "2999-02 cannot be closed until after 2999-02-28" in yard.ctl(*MONTH_END, "month=2999-02", code=2).stderr
    assert yard.json("executions") == []


def test_plugin_builds_cleanly_and_checks_accounts(yard):
    enter(yard, "plugin")
    environment = {"PATH": yard.env["PATH"], "PKG_CONFIG_PATH": BIN.parent}
    built = subprocess.run(["make"], cwd=yard.dir, env=environment, capture_output=True, text=True)
    assert (built.returncode, built.stderr) == (0, "")
    yard.ctl("run", "accounts.xml", "input=accounts.csv")
    assert yard.read("checked.csv").split() == [
        "id,account,country",
        "1,DE89370400440532013000,DE",
        "2,GB82WEST12345698765432,GB",
        "4,NL91ABNA0417164300,NL",
    ]
    reject = json.loads(yard.read("rejects.jsonl"))
    assert (reject["line"], reject["class"], reject["record"]) == (4, "iban.invalid", "3,DE89 3704 0044 0532 0131 00")
