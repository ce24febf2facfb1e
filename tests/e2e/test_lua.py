"""What Lua scripts see: values, records, contexts, errors, modules and stopping."""

import pytest
from jobxml import batchlet, chunk, element, listeners, lua, ref, step
from yard import wait_for

PEOPLE = "id,name,base\n1,Ada,1000.10\n2,Ben,\n3,Cy,-0.50\n"
TYPED = "id:int, name, base:decimal"


def task(source, *others, **attributes):
    return step(batchlet(source), *others, **attributes)


def csv_step(source, columns=TYPED, size=10, writer=None, listener=None):
    """Reads in.csv and, unless given a writer, writes out.csv. `source` is the processor's whole script."""
    reader = ref("reader", "csvReader", file="in.csv", columns=columns)
    writer = lua("writer", writer) if writer else ref("writer", "csvWriter", file="out.csv")
    listening = listeners(lua("listener", listener)) if listener else ""
    return step(listening, chunk(reader, lua("processor", source), writer, item_count=size))


def each_row(source):
    return f"function processItem(row) {source} return row end"


def convert(yard, source, text=PEOPLE, **options):
    yard.write("in.csv", text)
    yard.job(csv_step(source, **options))
    yard.run()
    return yard.read("out.csv")


def exit_status(yard, body):
    yard.job(body)
    return yard.run()["steps"][-1]["exitStatus"]


def failure(yard, body):
    yard.job(body)
    error = yard.run(code=1)["steps"][-1]["error"]
    return error["class"], error["message"]


def evaluate(yard, expressions):
    """Gives each expression's text, or the class and message of what it raises. One job does them all."""
    functions = ",\n".join(f"function() local it = {expression}; return it end" for expression in expressions)
    yard.write(
        "evaluate.lua",
        f"""local D, date, timestamp = batch.decimal, batch.date, batch.timestamp
        function process()
          local out = io.open("values.txt", "w")
          for _, expression in ipairs({{{functions}}}) do out:write(tostring((select(2, pcall(expression)))), "\\0") end
        end""",
    )
    yard.job(step(ref("batchlet", "evaluate")))
    yard.run()
    return dict(zip(expressions, yard.read("values.txt").split("\0")[:-1], strict=True))


VALUES = {
    'D("1.50") + 1': "2.50",
    '0.27 * D("100.10")': "27.0270",
    'D("2") * "1.5"': "3.0",
    "D(0.1 + 0.2)": "0.3",
    '-D("1.50")': "-1.50",
    'D("-1.50"):abs()': "1.50",
    'D("2.345"):round(2)': "2.34",
    'D("2.345"):round(2, "half-up")': "2.35",
    'D("-2.349"):round(2, "down")': "-2.34",
    "D(2):div(3, 4)": "0.6667",
    'D("-7.5") % 2': "0.5",
    'D("1.50"):places()': "2",
    'D("1.50") == 1.5': "true",
    'D("1.50") == nil or D("1.50") == "1.51" or D(0) == batch.null or D(0) == "" or D(0) == "n/a"': "false",
    'D("1.50") == "1.5" and "1.50" == D("1.50")': "true",
    'date(2024, 3, 9) == "2024-03-09" and "2024-03-09T00:00:00" == timestamp(2024, 3, 9)': "true",
    'date(2024, 3, 9) == "2024-03-10" or date(2024, 3, 9) == "" or date(2024, 3, 9) == "soon"': "false",
    'batch.text.upper("größe") .. batch.text.lower("ÅSA")': "GRÖSSEåsa",
    'batch.text.length("Zoë€") .. batch.text.length("")': "40",
    'batch.text.sub("Zoë€x", 3, 4) .. batch.text.sub("Zoë€x", -2) .. batch.text.sub("ëa", -9, 1)': "ë€€xë",
    'batch.text.sub("Zoë", 2, 0) .. batch.text.sub("Zoë", 4) .. batch.text.sub("Zoë", 3, 9)': "ë",
    'batch.text.padRight("Zoë", 5) .. batch.text.padLeft(D("1.50"), 6, "·") .. batch.text.padLeft(123, 2)': (
        "Zoë  ··1.50123"
    ),
    'batch.text.trim(" \\t a b\\r\\n") .. batch.text.trim("  ") .. batch.text.trim("à")': "a bà",
    'table.concat(batch.text.split(".a..b.", "."), "|") .. #batch.text.split("", ", ")': "|a||b|1",
    'D("0.1") < 1/3 and 2 >= D(2) and D(5) < math.huge': "true",
    "D(1) < 0/0 or D(1) >= 0/0": "false",
    '"a" .. D("1.50") .. 2': "a1.502",
    '("%6s|"):format(D("1.50"))': "  1.50|",
    'tonumber(D("-1.25")) * 2': "-2.5",
    'tonumber(D("1" .. ("0"):rep(30)))': "1e+30",
    'tonumber("ff", 16)': "255",
    "2^53 - 1": "9007199254740991",
    "batch.null == nil": "true",
    'date("2024-01-31"):addMonths(1)': "2024-02-29",
    "date(2024, 2, 29):addYears(-1)": "2023-02-28",
    'date("2023-12-05"):endOfMonth() + 1': "2024-01-01",
    'date("2024-03-09"):startOfMonth() - 1': "2024-02-29",
    'date("2024-03-01") - date("2023-03-01")': "366",
    'date("1969-12-28").weekday .. " " .. date("2024-12-31").yearday': "7 366",
    'date("2024-03-09"):format("%d.%m.%Y")': "09.03.2024",
    'date("2024-03-09") < "2024-03-10" and date(2024, 3, 9) == timestamp(2024, 3, 9)': "true",
    "timestamp(1970, 1, 1) - 1": "1969-12-31T23:59:59",
    'timestamp("1969-12-31T23:58:57.25").second': "57",
    'timestamp("9999-12-31T23:59:59.999999").microsecond': "999999",
    'timestamp("2024-03-09T01:00:00+02:00")': "2024-03-08T23:00:00Z",
    'timestamp("2024-03-09T01:00:30") - date("2024-03-09")': "3630",
    "math.abs(batch.today() - date(batch.now())) <= 1": "true",
}

FAULTS = {
    "D(1) / 2": ("batch.script", "d:div(divisor, places)"),
    "D(1) * (1/3)": ("batch.script", "15 digits"),
    "D(1) + nil": ("batch.script", "got nil"),
    "D(1) < {}": ("batch.script", "got a table"),
    "D(1).round(2)": ("batch.script", "d:round"),
    "D(1):round(39)": ("batch.script", "from 0 to 38"),
    'D(1):round(1, "up")': ("batch.script", "half-even"),
    "D(1):div(0, 2)": ("batch.data.value", "by zero"),
    'D("twelve")': ("batch.data.value", "twelve"),
    "D(1e30) * 1e30": ("batch.data.value", "more than 38 digits"),
    "date(2023, 2, 29)": ("batch.data.value", "no date 2023-02-29"),
    "date(9999, 12, 31) + 1": ("batch.data.value", "years 1 to 9999"),
    "date(2023, 2, 1) + 0.5": ("batch.script", "whole number"),
    "timestamp(2023, 2, 1, 24)": ("batch.data.value", "no time"),
    "batch.text.trim(nil)": ("batch.script", "got nil"),
    'batch.text.sub("a", 0.5)': ("batch.script", "whole number"),
    'batch.text.padLeft("a", 3, "xy")': ("batch.script", "one character"),
    'batch.text.split("a", "")': ("batch.script", "to split at"),
    'batch.text.upper("\\255")': ("batch.data.value", "not UTF-8"),
    'batch.sleep("long")': ("batch.script", "takes seconds"),
    "batch.raise()": ("batch.script", "takes a class"),
    'require("absent")': ("batch.script", "absent.lua"),
    "batch.copy({print})": ("batch.script", "holds a function"),
}


def test_expressions_have_their_values(yard):
    assert evaluate(yard, VALUES) == VALUES


def test_misuse_names_its_class_line_and_cause(yard):
    raised = evaluate(yard, FAULTS)
    for line, (expression, (error_class, cause)) in enumerate(FAULTS.items(), start=4):
        assert raised[expression].startswith(f"{error_class}: evaluate.lua:{line}: "), raised[expression]
        assert cause in raised[expression]


RECORDS = {
    "no processItem passes items on": ("", PEOPLE),
    "new fields follow in the order set": (
        each_row("row.z = row.name .. '!'; row.a = row.base and row.base * 2; row.id = row.id / 2;"),
        "id,name,base,z,a\n0.5,Ada,1000.10,Ada!,2000.20\n1,Ben,,Ben!,\n1.5,Cy,-0.50,Cy!,-1.00\n",
    ),
    "a fresh table is in name order": (
        "function processItem(row) if row.id < 3 then return {z = row.id, a = row.base or batch.null} end end",
        "a,z\n1000.10,1\n,2\n",
    ),
    "pairs gives every field": (
        each_row("local s = ''; for k, v in pairs(row) do s = s .. k .. (v and '+' or '-') end; row.name = s;"),
        "id,name,base\n1,id+name+base+,1000.10\n2,id+name+base-,\n3,id+name+base+,-0.50\n",
    ),
    "tostring is readable": (
        "function processItem(row) return row.id == 2 and {s = tostring(row)} or nil end",
        's\n"{id = 2, name = ""Ben"", base = nil}"\n',
    ),
    "a table in a field changes in place": (
        each_row("row.name = {}; table.insert(row.name, row.id);"),
        "id,name,base\n1,[1],1000.10\n2,[2],\n3,[3],-0.50\n",
    ),
    "a record lasts through its chunk": (
        "function processItem(row) row.n = -row.id; local last = kept; kept = row; return last end",
        "id,name,base,n\n1,Ada,1000.10,-1\n2,Ben,,-2\n",
    ),
}


@pytest.mark.parametrize("case", RECORDS)
def test_records(yard, case):
    source, wanted = RECORDS[case]
    assert convert(yard, source) == wanted


def test_a_copy_outlives_its_chunk(yard):
    source = "function processItem(row) local last = kept; kept = row:copy(); kept.n = row.id; return last end"
    assert convert(yard, source, size=1) == "id,name,base,n\n1,Ada,1000.10,1\n2,Ben,,2\n"


def test_any_column_name_is_usable(yard):
    source = each_row("row.copy = batch.copy(row).values .. row['a b'] .. row.copy;")
    assert convert(yard, source, "copy,values,a b\n1,2,3\n", columns="") == "copy,values,a b\n231,2,3\n"


def test_long_integers_stay_exact(yard):
    ids = [2**63 - 1, -(2**63), 2**53 + 1, 1234567890123456, 7, 2**53 + 1]
    source = "seen = {}" + each_row(
        "row.up = row.id + 1; row.s = 'n' .. row.id; row.again = seen[row.id]; seen[row.id] = 1;"
    )
    rows = [f"{n},{n + 1},n{n},{'1' if n in ids[:i] else ''}" for i, n in enumerate(ids)]
    output = convert(yard, source, "\n".join(["id", *map(str, ids)]), columns="id:int")
    assert output.splitlines() == ["id,up,s,again", *rows]


@pytest.mark.parametrize("statements", [6, 60])
def test_a_processor_too_long_for_one_trace_is_still_right(yard, statements):
    source = each_row("row.sum = 0;" + "row.sum = row.sum + (row.base * 0.5):round(2);" * statements)
    output = convert(yard, source, "base\n" + "".join(f"{2 * n}.00\n" for n in range(3000)), columns="base:decimal")
    assert output.splitlines()[1:] == [f"{2 * n}.00,{n * statements}.00" for n in range(3000)]


def test_stored_strings_outlive_the_collector(yard):
    source = each_row("row.s = ('x'):rep(50) .. row.id; row.id = 0; collectgarbage();")
    output = convert(yard, source, "\n".join(["id", *map(str, range(100))]), columns="id:int", size=100)
    assert output.splitlines()[1:] == [f"0,{'x' * 50}{n}" for n in range(100)]


def test_listeners_and_writers_see_records(yard):
    yard.write("in.csv", PEOPLE)
    listener = "function afterRead(row) if row then row.n = row.id * 10 end end"
    writer = (
        "function writeItems(rows) for _, r in ipairs(rows) do step.exitStatus = (step.exitStatus or '') .. r.m end end"
    )
    body = csv_step(each_row("row.m = row.n + 1;"), listener=listener, writer=writer)
    assert exit_status(yard, body) == "112131"


ROW_FAULTS = {
    "return row.bsae": 'no field "bsae"',
    "row[1] = 2": "a field's name is text",
    "row.f = print": 'field "f" holds a function',
    "row.me = row": "contains itself",
    "if kept then row.id = kept.id end kept = row": "row:copy()",
    "row.x = math.floor(row.base)": "tonumber(d)",
    "for _ = 1, 200 do row.name = {row.name} end": "more than 100 deep",
}


@pytest.mark.parametrize("source", ROW_FAULTS)
def test_misuse_of_a_record_is_named(yard, source):
    yard.write("in.csv", PEOPLE)
    error_class, message = failure(yard, csv_step(each_row(f"do {source} end"), size=1))
    assert error_class == "batch.script" and "job.xml:1: " in message and ROW_FAULTS[source] in message, message


ERRORS = {
    "\n\nlocal x = nil + 1": ("batch.script", "job.xml:3: attempt to perform arithmetic on a nil value"),
    "\nthen": ("batch.script", "job.xml:2: unexpected symbol near 'then'"),
    "\nassert(false, 'no')": ("batch.script", "job.xml:2: no"),
    "\nerror({message = 'no'})": ("batch.script", "job.xml:2: no"),
    "\nos.exit(0)": ("batch.script", "job.xml:2: a script may not call os.exit"),
    "\njob.name = 'x'": ("batch.script", "job.xml:2: job.name cannot be assigned"),
    "return {}": ("batch.script", "job.xml:1: in process: an exit status is text"),
    "local function f() return 1 + f() end f()": ("batch.script", "job.xml:1: "),
    "local function f() return (('x'):gsub('.', f)) end f()": ("batch.script", "job.xml:1: stack overflow"),
    "local function f() coroutine.wrap(f)() end f()": ("batch.script", "job.xml:1: stack overflow"),
    "local function f() assert(coroutine.resume(coroutine.create(f))) end f()": ("batch.script", "job.xml:1: "),
    "local x = ('x'):gsub()": ("batch.script", "job.xml:1: bad argument #1 to 'gsub'"),
    "error('a\\0b')": ("batch.script", "job.xml:1: a\\0b"),
    "error(setmetatable({}, {__tostring = function() return {} end}))": ("batch.script", "job.xml:1: a table"),
    "batch.sql('sqlite:a\\0b')": ("batch.script", "job.xml:1: batch.sql takes a database's URL"),
    "batch.today():format('%d\\0%m')": ("batch.script", 'job.xml:1: "%d\\0%m" is not a date format'),
    "step.persistent = {print}": ("batch.script", "step.persistent holds a function"),
    "batch.raise('pay.low', '100%s')": ("pay.low", "100%s"),
    "error(select(2, pcall(batch.raise, 'pay.low', 'again')))": ("pay.low", "again"),
}


@pytest.mark.parametrize("source", ERRORS)
def test_errors_have_a_class_and_a_place(yard, source):
    error_class, message = failure(yard, task(source))
    assert (error_class, message[: len(ERRORS[source][1])]) == ERRORS[source]


def test_a_listener_gets_an_error_object(yard):
    yard.write("in.csv", PEOPLE)
    listener = "function onProcessError(row, e) step.exitStatus = row.name .. ' ' .. e.class .. ' ' .. e end"
    yard.job(csv_step(each_row("if row.id == 2 then batch.raise('a.b', 'no') end"), listener=listener))
    status = yard.run(code=1)["steps"][0]["exitStatus"]
    assert status.startswith("Ben a.b a.b: ") and status.endswith("no")


def test_data_reaches_later_steps(yard):
    first = """job.persistent.all = {n = 1, list = {1.5, batch.null, 'x'}, [7] = true, d = batch.decimal('1.50')}
      job.persistent.all.n = 2; job.transient = {day = batch.date(2024, 2, 29)}; leaked = true"""
    second = """local all = job.persistent.all
      local seen = {all.n, #all.list, tostring(all[7]), all.d .. '', job.transient.day.day, tostring(leaked)}
      return table.concat(seen, ' ')"""
    assert exit_status(yard, task(first, id="a", next="b") + task(second, id="b")) == "2 3 true 1.50 29 nil"


def test_scripts_share_the_step_but_not_their_globals(yard):
    yard.write("in.csv", PEOPLE)
    listener = """
      function beforeStep() step.transient = {twice = function(n) return 2 * n end}; step.persistent = {} end
      function afterStep() step.exitStatus = table.concat(step.persistent, ',') .. tostring(own or loaded) end"""
    source = "_G.own = 1; loadstring('loaded = 1')()" + each_row(
        "table.insert(step.persistent, step.transient.twice(row.id) + own - loaded);"
    )
    assert exit_status(yard, csv_step(source, listener=listener, size=2)) == "2,4,6nil"


def test_a_partition_only_reads_job_persistent(yard):
    first = task("job.persistent = {rates = {tax = 27}, list = {1, 2}}", id="a", next="b")
    source = """for name, rate in pairs(job.persistent.rates) do assert(name == 'tax' and rate == 27) end
      assert(#job.persistent.list == 2 and batch.copy(job.persistent).rates.tax == 27)
      job.persistent.rates.tax = 0"""
    second = task(source, element("partition", element("plan", partitions=1)), id="b")
    assert "job.xml:4: job.persistent is read-only in a partition" in failure(yard, first + second)[1]


def test_a_job_listener_has_no_step(yard):
    source = "function afterJob() job.exitStatus = tostring(step.name or step.transient or step.metrics) end"
    yard.job(listeners(lua("listener", source)), task(""))
    assert yard.run()["exitStatus"] == "nil"


def test_a_reader_resumes_from_its_checkpoint(yard):
    reader = """function open(saved) at = saved or {n = 0} end
      function checkpointInfo() return at end
      function readItem()
        if at.n == 3 and io.open('broken') then error('on purpose') end
        at.n = at.n + 1
        return at.n <= 5 and {n = at.n, odd = at.n % 2 == 1 or batch.null} or nil
      end"""
    artifacts = lua("reader", reader) + lua("processor", each_row("row.n = row.odd and row.n or 0;"))
    yard.job(step(chunk(artifacts, ref("writer", "csvWriter", file="o"), item_count=2)))
    yard.write("broken", "")
    yard.run(code=1)
    yard.remove("broken")
    assert yard.run()["steps"][0]["metrics"]["readCount"] == 3
    assert yard.read("o") == "n,odd\n1,true\n0,\n3,true\n0,\n5,true\n"


def test_modules_run_for_each_instance(yard):
    yard.write("lib/init.lua", "return {count = require('lib.count'), name = step.name}")
    yard.write("lib/count.lua", "local n = 0\nreturn function() n = n + 1; return n end")
    source = "require('lib').count(); return require('lib').name .. require('lib').count() .. require('bit').bor(1, 2)"
    assert exit_status(yard, task(source, id="a", next="b") + task(source, id="b")) == "b23"


def test_every_partition_may_declare_the_same_c_types(yard):
    source = "require('ffi').cdef('struct pair { int a, b; };')"
    yard.job(task(source, element("partition", element("plan", partitions=6, threads=1))))
    yard.run()


def test_print_goes_to_the_log(yard):
    yard.job(task("print('100%s', nil, 'a\\0b', batch.decimal('1.50')); return 7"))
    execution = yard.run()
    assert execution["steps"][0]["exitStatus"] == "7"
    assert "100%s\tnil\ta\\0b\t1.50" in yard.log(execution)


def test_a_query_is_not_cut_short_at_a_nul(yard):
    yard.sqlite("create table t as select 1 n", "rates.db")
    source = r"return #batch.sql('sqlite:rates.db'):query('select n from t\0 where n = 2')"
    assert failure(yard, step(batchlet(source))) == ("batch.data.value", "job.xml:1: the query has a NUL character")


def test_look_ups_may_be_kept_and_their_errors_caught(yard):
    yard.sqlite("create table rates as select 1 id, 27 rate union select 3, 15", "rates.db")
    source = """local db = batch.sql('sqlite:rates.db')
      local first = db:query('select rate from rates order by id')[1]
      assert(select(2, pcall(db.query, db, 'select * from absent')).class == 'batch.sql')
      function processItem(row)
        return {rate = (db:query('select * from rates where id = ?', row.id)[1] or first).rate}
      end"""
    assert convert(yard, source, size=1) == "rate\n27\n27\n15\n"


def test_a_batchlet_that_keeps_asking_does_not_grow(yard):
    yard.env["ASAN_OPTIONS"] = yard.env.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
    yard.sqlite("create table t as select 1 n", "rates.db")
    source = """local function pages() return io.open('/proc/self/statm'):read('*a'):match(' (%d+)') end
      local function ask(count)
        for _ = 1, count do assert(batch.sql('sqlite:rates.db'):query('select zeroblob(?) b', 50000)[1].b) end
      end
      ask(200); local before = pages(); ask(2000); return pages() - before"""
    assert int(exit_status(yard, task(source))) < 2000


WAITS = {
    "busy": "while not done do end",
    "calculating": "local d = batch.decimal(0); while not done do assert(d + 1 - d == 1) end",
    "coroutine": "coroutine.wrap(function() while not done do end end)()",
    "asleep": "batch.sleep(600)",
}


@pytest.mark.parametrize("wait", WAITS)
def test_stop_reaches_a_batchlet_once(yard, wait):
    source = f"""function process() io.open('in', 'w'):close(); {WAITS[wait]}; batch.sleep(0.01); return done end
      function stop() done = (done or 0) + tonumber(batch.decimal(7) - 6); error('only logged') end"""
    yard.job(step(lua("batchlet", source)))
    execution = yard.submit()
    wait_for(lambda: yard.exists("in"))
    yard.ctl("stop", execution)
    assert yard.json("wait", execution, code=3)["steps"][0]["exitStatus"] == "1"
    assert "only logged" in yard.ctl("logs", execution).stdout


def test_a_processor_is_compiled_after_any_other_script(yard):
    """Only compiled code does without allocating, for each item, a row and several decimals."""
    yard.write("in.csv", "id,name,base\n" + "".join(f"{n},Ada,{n}.25\n" for n in range(20_000)))
    nesting = lua("processor", each_row("row.name = {row.id}; row.id = row.name[1];"))
    earlier = chunk(ref("reader", "csvReader", file="in.csv"), nesting, lua("writer", "-- nothing"), item_count=1000)
    source = each_row("row.tax = (row.base * 0.27):round(2); row.net = row.base - row.tax;")
    listener = """kilobytes = {}
      function beforeChunk() collectgarbage('stop'); before = collectgarbage('count') end
      function afterChunk() table.insert(kilobytes, collectgarbage('count') - before) end
      function afterStep() collectgarbage('restart'); step.exitStatus = math.min(unpack(kilobytes, 1, 10)) end"""
    body = step(earlier, id="a", next="s") + csv_step(source, listener=listener, size=2000)
    assert float(exit_status(yard, body)) < 20


def test_the_compiler_never_gives_up_inside_a_call_that_gives_a_boolean(quick_yard):
    """Decimals make such calls, and LuaJIT crashes if it runs out of snapshots in one."""
    source = f"""
        local ffi = require("ffi")
        ffi.cdef('bool is_set(int) asm("abs");')
        local is_set, n, index, flags = ffi.C.is_set, 0, ffi.new("int[1]", 1), {{1}}
        local function count() {"if is_set(flags[index[0]]) then n = n + 1 end " * 10} end
        local function count_all() {"count() " * 400} end
        function process() for _ = 1, 300 do count_all() end return tostring(n) end"""
    quick_yard.job(step(lua("batchlet", source)))
    assert quick_yard.run()["steps"][0]["exitStatus"] == "1200000"


def test_a_chunk_that_a_writers_file_has_no_room_for_is_not_committed(quick_yard):
    writer = lua("writer", "function writeItems(items) file = file or io.open('/dev/full', 'w') file:write('x') end")
    quick_yard.job(step(chunk(ref("reader", "listReader", items="a"), writer)))
    (failed,) = quick_yard.run(code=1)["steps"]
    assert (failed["error"]["class"], failed["metrics"]["writeCount"]) == ("batch.io", 0)
