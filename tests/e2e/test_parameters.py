"""Parameters, settings and validators, and how they name an instance."""

import pytest
from jobxml import batchlet, element, lua, properties, ref, step
from yard import wait_for

ALREADY_COMPLETED = 6
FAIL_WHILE_BROKEN = "if io.open('broken') then error('on purpose') end "


def declare(*children, **declarations):
    listed = [element("parameter", name=name, **attributes) for name, attributes in declarations.items()]
    return element("parameters", *listed, *children)


def showing(expression):
    return step(batchlet(f"{FAIL_WHILE_BROKEN}return {expression}"))


def seen(execution):
    return execution["steps"][0]["exitStatus"]


def refusal(yard, *words):
    return yard.ctl("run", "job.xml", *words, code=2).stderr


def test_the_command_line_wins_over_files_and_later_files_over_earlier(yard):
    yard.job(showing("job.parameters.a .. job.parameters.b .. job.parameters.c"))
    yard.write("one.properties", "\ufeffa=1\r\nb=1\r\nc=Zo\\\r\n  ë\r\n")
    yard.write("two.properties", "a: 2\nb 2\n")
    done = yard.run("a=x=y, z ", "--params", "one.properties", "--params", "two.properties")
    assert seen(done) == "x=y, z 2Zoë"


def test_settings_reach_expressions_and_name_no_instance(yard):
    value = "#{systemProperties['a']}#{systemProperties['b']}#{systemProperties['C']}"
    yard.job(step(lua("batchlet", "function process() return properties.p end", p=value)))
    yard.write("site.properties", "a=file\nb=-file")
    yard.env["C"] = "-environment"
    assert seen(yard.run("-D", "a=typed", "-D", "@site.properties")) == "typed-file-environment"
    yard.ctl("run", "job.xml", "-D", "a=other", code=ALREADY_COMPLETED)


def test_typed_values_have_one_spelling(yard):
    types = {name: {"type": name} for name in ("bool", "date", "decimal", "int")}
    yard.job(declare(**types, region={"default": "eu"}, note={"identifying": "false"}), showing("nil"))
    done = yard.run("int=007", "bool=TRUE", "decimal=1.50", "date=2030-03-31")
    assert done["parameters"] == {"bool": "true", "date": "2030-03-31", "decimal": "1.50", "int": "7", "region": "eu"}
    again = ["date=2030-03-31", "decimal=1.5", "bool=true", "int=7", "region=eu", "note=again"]
    yard.ctl("run", "job.xml", *again, code=ALREADY_COMPLETED)


def test_no_spelling_of_a_path_makes_a_second_instance(yard):
    yard.job(declare(input={"type": "file"}), showing("job.parameters.input"))
    yard.write("data/deep/other", "")
    (yard.dir / "latest").symlink_to("data/march.csv")
    (yard.dir / "shortcut").symlink_to("data/deep")
    assert seen(yard.run("input=latest")) == "latest"
    yard.write("data/march.csv", "")
    for spelling in ("latest", "./data//march.csv", "shortcut/../march.csv", yard.dir / "data/march.csv"):
        yard.ctl("run", "job.xml", f"input={spelling}", code=ALREADY_COMPLETED)
    yard.run("input=march.csv")


def test_a_new_password_resumes_the_same_instance(yard):
    yard.job(declare(db={}, token={"secret": "true"}), showing("job.parameters.token:upper()"))
    yard.write("broken", "")
    failed = yard.run("db=postgresql://pay:old@db/hr", "token=first", code=1)
    yard.remove("broken")
    done = yard.run("db=postgresql://pay:new@db/hr", "token=second")
    assert (done["instanceId"], seen(done)) == (failed["instanceId"], "SECOND")
    assert done["parameters"] == {"db": "postgresql://pay:****@db/hr", "token": "****"}


def test_urls_that_differ_before_an_at_sign_name_two_instances(yard):
    yard.job(showing("nil"))
    first, second = (yard.run(f"db=postgresql://db:5432/{name}?user=me@x", f"at=ftp://a:b@{name}/@") for name in "xy")
    assert first["instanceId"] != second["instanceId"]
    assert second["parameters"]["db"] == "postgresql://db:5432/y?user=me@x"


def test_a_restart_keeps_parameters_but_those_that_the_job_has_dropped(yard):
    yard.job(declare(code={"type": "int", "pattern": r"\d{3}"}, day={}, old={}), showing("nil"))
    yard.write("broken", "")
    failed = yard.run("code=007", "day=mon", "old=1", code=1)
    yard.remove("broken")
    yard.job(declare(code={"type": "int", "pattern": r"\d{3}"}, day={}), showing("nil"))
    assert yard.json("restart", failed["executionId"], "day=tue")["parameters"] == {"code": "7", "day": "tue"}


def test_a_restart_cannot_repeat_the_work_of_another_instance(yard):
    yard.job(declare(input={"type": "file"}), showing("assert(io.open(job.parameters.input)):read()"))
    yard.write("march.csv", "march")
    yard.write("april.csv", "april")
    yard.run("input=march.csv")
    mistyped = yard.run("input=amrch.csv", code=1)["executionId"]
    assert "name instance 1" in yard.ctl("restart", mistyped, "input=./march.csv", code=4).stderr
    assert seen(yard.json("restart", mistyped, "input=april.csv")) == "april"


def test_undeclared_parameters_name_instances_for_a_restart_too(yard):
    yard.job(showing("assert(io.open(job.parameters.input)):read()"))
    yard.write("march.csv", "march")
    yard.run("input=march.csv")
    mistyped = yard.run("input=amrch.csv", code=1)["executionId"]
    assert "name instance 1" in yard.ctl("restart", mistyped, "input=march.csv", code=4).stderr
    wanted_anew = yard.run("--new", "input=amrch.csv", code=1)["executionId"]
    assert seen(yard.json("restart", wanted_anew, "input=march.csv")) == "march"


def test_a_missing_secret_is_not_asked_for_on_the_command_line(yard):
    yard.job(declare(token={"secret": "true", "required": "true"}), showing("nil"))
    assert "Add token=<text> to a file, and name that with --params." in refusal(yard)


def test_all_bad_parameters_are_refused_at_once(yard):
    declared = declare(
        input={"type": "file", "required": "true"},
        limit={"type": "int"},
        month={"pattern": r"\d+|all"},
        pin={"type": "int", "secret": "true"},
    )
    yard.job(declared, showing("nil"))
    yard.write("site.properties", "# site\nlimit=ten\n")
    message = refusal(yard, "inptu=a.csv", "month=3rd", "pin=hunter2", "--params", "site.properties")
    assert 'the parameter "input" is required' in message
    assert 'Did you mean "input"?' in message
    assert 'site.properties:2: the parameter "limit" must be a whole number, not "ten"' in message
    assert 'the parameter "month" must match' in message
    assert 'the parameter "pin" must be a whole number' in message
    assert "hunter2" not in message


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["\ufeff", ""], ids=["marked", "bare"])
def test_a_property_file_may_be_utf_16(yard, encoding, mark):
    yard.job(showing("nil"))
    yard.write("p.properties", f"{mark}a=Zoë 😀\r\nb=2\r\n".encode(encoding))
    assert yard.run("--params", "p.properties")["parameters"] == {"a": "Zoë 😀", "b": "2"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "p.properties: cannot read it: No such file"),
        ("a=1\nb=2".encode("utf-16")[:-1], "p.properties:2: this is not UTF-16 text"),
        ("".join(f"p{n}=1\n" for n in range(1001)), "at most 1000 parameters"),
        ("a=" + "x" * 2**20, 'the parameter "a" is larger than 1 MiB'),
    ],
    ids=["missing", "cut-utf-16", "too-many", "too-large"],
)
def test_a_bad_property_file_is_refused(yard, content, message):
    yard.job(showing("nil"))
    if content:
        yard.write("p.properties", content)
    assert message in refusal(yard, "--params", "p.properties")


def test_a_validator_refuses_before_anything_is_recorded(yard):
    yard.write("months.lua", "return {open = '2030-03'}")
    yard.write(
        "monthIsOpen.lua",
        """function validate(parameters)
             print("checking " .. parameters.key)
             if parameters.month ~= require("months").open then
               batch.raise("pay.month", "closed to " .. parameters.key)
             end
           end""",
    )
    yard.job(declare(ref("validator", "monthIsOpen"), month={}, key={"secret": "true"}), showing("nil"))
    refused = yard.ctl("--json", "run", "job.xml", "month=2030-02", "key=hunter2", code=2)
    assert "checking ****" in refused.stderr and "closed to ****" in refused.stderr
    assert (refused.stdout, yard.json("executions")) == ("", [])
    assert yard.run("month=2030-03", "key=hunter2")["batchStatus"] == "COMPLETED"


def test_a_validator_that_dies_refuses(yard):
    yard.job(
        declare(
            lua("validator", "function validate() require('ffi').cdef('void _exit(int)') require('ffi').C._exit(7) end")
        ),
        showing("nil"),
    )
    assert "the process that ran the job's validators" in refusal(yard)


def test_secrets_of_several_lines_or_within_others_are_masked_whole(yard):
    secrets = {"a": "hunter", "b": "hunter2-and-more", "key": "first line\r\n  second line\n"}
    declared = declare(**{name: {"secret": "true"} for name in secrets})
    yard.job(declared, step(batchlet("print(job.parameters.b) print(job.parameters.key)")))
    log = yard.log(yard.run(*(f"{name}={value}" for name, value in secrets.items())))
    assert "".join(log).split() and set("".join(log)) <= set("* \r")


def test_a_secret_printed_between_tasks_is_masked_in_the_workers_log(yard):
    late = "os.execute('(until [ -e go ]; do sleep 0.01; done; echo late ' .. job.parameters.token .. ') &')"
    unserved = properties({"batch.workers": "absent"})
    yard.job(
        declare(token={"secret": "true"}), step(batchlet(late), id="first", next="s"), step(unserved, batchlet(""))
    )
    execution = yard.submit("token=hunter2")
    wait_for(lambda: len(yard.json("status", execution)["steps"]) == 2, "the second step")
    yard.write("go", "")
    yard.await_log("state/local", "late ")
    assert "late ****" in yard.read("state/local.log")


def test_a_parameter_may_not_be_given_two_values(yard):
    yard.job(step(batchlet("")))
    assert '"input" is given twice' in yard.ctl("run", "job.xml", "input=a", "in=b", "input=b", code=2).stderr


def test_no_spelling_of_a_sqlite_file_is_another_instance(yard):
    yard.job('<parameters><parameter name="db" default="sqlite:out.db"/></parameters>', step(batchlet("")))
    yard.run()
    for spelling in ("./out.db", yard.dir / "out.db"):
        yard.ctl("run", "job.xml", f"db=sqlite:{spelling}", code=6)
    yard.run("db=sqlite:other.db")


def test_masking_changes_what_is_shown_and_not_the_way_through_the_job(yard):
    declared = '<parameters><parameter name="pin" secret="true"/><parameter name="db"/></parameters>'
    yard.job(declared, step(batchlet("return 'RC7391'"), '<fail on="RC7391"/>'))
    done = yard.ctl("--json", "run", "job.xml", "pin=7391", "db=postgresql://u:7391/abc@h/d", code=1)
    assert "RC****" in done.stdout
    assert "7391" not in done.stdout + done.stderr and "abc" not in done.stdout
