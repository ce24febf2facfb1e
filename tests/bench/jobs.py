"""The job XML that Batchyard is given, with the files that it needs."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from cases import CORES
from jobxml import auto_mapper, batchlet, chunk, classes, element, job, listeners, lua, processor, ref, step

HERE = Path(__file__).resolve().parent
NET_PAY = """
  row.tax = (row.base * 0.27):round(2)
  row.bonus = (row.base * 0.15):round(2)
  row.net = row.base + row.bonus - row.tax
"""
# Each of these comes to payroll's answer by another way.
STRINGS = """
  row.dept = string.format("%03d", tonumber(row.dept))
  if row.name:lower():find("  ", 1, true) then row.name = row.name:gsub(" +", " ") end
  row.name = row.name:sub(1, 1):upper() .. row.name:sub(2)
"""
TABLES = """
local rates = {}
for dept = 0, 39 do
  rates[string.format("%03d", dept)] = {tax = batch.decimal("0.27"), bonus = batch.decimal("0.15")}
end
function processItem(row)
  local rate = rates[row.dept]
  local tax, bonus = (row.base * rate.tax):round(2), (row.base * rate.bonus):round(2)
  return {id = row.id, name = row.name, dept = row.dept, base = row.base, tax = tax, bonus = bonus,
          net = row.base + bonus - tax}
end
"""
LOOKUPS = """
local db = batch.sql("sqlite:rates.db")
function processItem(row)
  row.tax = (row.base * db:query("select tax from rates where dept = ?", row.dept)[1].tax):round(2)
  row.bonus = (row.base * 0.15):round(2)
  row.net = row.base + row.bonus - row.tax
  return row
end
"""
LISTENER = """
local seen = 0
function afterRead(row) seen = seen + 1 end
function afterProcess(row, result) seen = seen + result.id end
function afterWrite(rows) seen = seen + #rows end
"""
GROUPS = """
  local sum = row[1].amount
  for n = 2, #row do sum = sum + row[n].amount end
  return {customer = row[1].customer, amount = sum}
"""


def job_xml(trial, build):
    """`build` is the folder that has batchyard.h."""
    work = trial.work
    if work.has_rows:
        steps = [_chunk_step(trial, build)]
    elif work.kind == "partitions":
        steps = [step(batchlet(""), element("partition", element("plan", partitions=work.size, threads=CORES)))]
    else:
        steps = [step(batchlet(""), id=f"s{n}", next=f"s{n + 1}") for n in range(1, work.size)]
        steps.append(step(batchlet(""), id=f"s{work.size}"))
    return job(*steps, id="bench")


def _chunk_step(trial, build):
    work = trial.work
    heard = [lua("listener", LISTENER)] if work.logic == "listeners" else []
    parts = [trial.source.reader, _processor(trial, build), trial.target.writer]
    if work.source == "flawed":
        heard.append(ref("listener", "rejectListener", file="rejects.jsonl"))
        parts.append(classes("skippable", "batch.data"))
    return step(listeners(*heard), chunk(*parts, item_count=work.item_count), auto_mapper() if work.parallel else "")


def _processor(trial, build):
    match trial.work.logic:
        case "copy":
            return ""
        case "strings":
            return processor(STRINGS + NET_PAY)
        case "tables":
            return lua("processor", TABLES)
        case "groups":
            return processor(GROUPS)
        case "command":
            return ref("processor", "commandProcessor", command="cat")
        case "lookups":
            with closing(sqlite3.connect(trial.folder / "rates.db")) as db, db:
                db.execute("CREATE TABLE rates (dept TEXT PRIMARY KEY, tax REAL)")
                db.executemany("INSERT INTO rates VALUES (?, 0.27)", [(f"{dept:03}",) for dept in range(40)])
            return lua("processor", LOOKUPS)
        case "plugin":
            flags = ["-O2", "-shared", "-fPIC", f"-I{build / 'include'}"]
            subprocess.run(["cc", *flags, HERE / "plugin/net_pay.c", "-o", trial.folder / "netPay.so"], check=True)
            return ref("processor", "netPay")
    # SQLite holds exact amounts as text.
    return processor(("row.base = batch.decimal(row.base)" if trial.work.source.startswith("sqlite") else "") + NET_PAY)
