"""The REST API and /metrics. Web.call() checks each answer against the OpenAPI file."""

import http.client
import json
import re
import shutil
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import jobxml as x
import pytest
from web import DESCRIPTION, Web, resolved
from yard import PATIENCE, ROOT, wait_for

GATED = "while not (halt or io.open(job.parameters.gate)) do batch.sleep(0.01) end end function stop() halt = true"
DECLARED = x.element(
    "parameters",
    x.element("parameter", name="n", type="int", required="true", description="A number."),
    x.element("parameter", name="db", default="postgresql://ann:hunter2@db/pay"),
    x.element("parameter", name="key", secret="true", default="swordfish"),
)
JOBS = {
    "plain": [x.step(x.batchlet("print(job.parameters.say or 'hello')"))],
    "gated": [x.step(x.batchlet(GATED))],
    "single": [x.properties({"batch.concurrency": 1}), x.step(x.batchlet(GATED))],
    "declared": [DECLARED, x.step(x.batchlet("print(job.parameters.key) error(job.parameters.key)"))],
    "two": [x.step(x.batchlet("print('a')"), id="a", next="b"), x.step(x.batchlet("error('b')"), id="b")],
}


def deploy(yard, **jobs):
    for name, children in jobs.items():
        yard.write(f"{name}.xml", x.job(*children, id=name))
    yard.ctl("deploy", *(f"{name}.xml" for name in jobs))


@pytest.fixture(scope="module")
def home(shared_local_mode):
    deploy(shared_local_mode, **JOBS)
    return shared_local_mode


@pytest.fixture(scope="module")
def web(home):
    with Web(home, "--host", "batch.example") as started:
        yield started


def gauges(web):
    lines = [line.rsplit(" ", 1) for line in web.get("/metrics").splitlines() if not line.startswith("#")]
    return {name.removeprefix("batchyard_"): float(value) for name, value in lines}


def promtool(*words, **options):
    done = subprocess.run(["promtool", *words], capture_output=True, text=True, timeout=PATIENCE, **options)
    assert done.returncode == 0, done.stdout + done.stderr


# The description


def test_the_description_and_the_table_of_routes_agree():
    table = re.findall(r'\{"(\w+)", "(\S+)", \w+, "(.*)"\}', (ROOT / "batchctl/web/routes.c").read_text())
    described = {}
    for path, operations in DESCRIPTION["paths"].items():
        for method, operation in operations.items():
            query = [each["name"] for each in map(resolved, operation.get("parameters", [])) if each["in"] == "query"]
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            described[method.upper(), path] = {*query, *body.get("schema", {}).get("properties", {})}
    assert described == {
        ("GET", "/healthz"): set(),
        **{(verb, path): set(names.split()) for verb, path, names in table},
    }


def test_every_operation_answers_as_described_and_as_json_does(yard):
    yard.start_cluster(workers=1, lease="30s")
    deploy(yard, **JOBS)
    with Web(yard) as web:
        first = web.launch("gated", gate="open")
        web.post(f"/api/executions/{first}/stop")
        assert web.wait(first)["batchStatus"] == "STOPPED"
        yard.write("open", "")
        second = web.post(f"/api/executions/{first}/restart", status=201)["executionId"]
        assert web.wait(second)["batchStatus"] == "COMPLETED"
        failed = web.wait(web.launch("two"))["executionId"]
        assert web.post(f"/api/executions/{failed}/abandon")["batchStatus"] == "ABANDONED"
        same = {
            "jobs": "jobs",
            "jobs/two/graph": "graph two",
            "jobs/two/graph?dot=true": "graph two --dot",
            "jobs/gated/instances": "instances gated",
            "jobs/gated/executions?status=stopped": "executions gated --status STOPPED",
            "instances": "instances",
            "executions?limit=1&offset=1": "executions --limit 1 --offset 1",
            "executions?limit=0": "executions --limit 0",
            f"executions/{failed}": f"status {failed}",
            f"executions/{failed}/logs": f"logs {failed}",
            "workers": "workers",
            "artifacts": "artifacts",
            "artifacts/csvReader": "artifacts csvReader",
        }
        for path, command in same.items():
            assert web.get(f"/api/{path}") == yard.json(*command.split()), path
        assert web.get("/api/instances/1")["executionIds"] == [first, second]
        assert web.get("/api/jobs/two")["lastStatus"] == "ABANDONED"
        assert web.get("/api/jobs/two/outline") == web.get(f"/api/executions/{failed}/outline")
        assert web.get("/api/openapi.json") == DESCRIPTION
        for path in ("jobs/declared/parameters", "overview", "session", f"executions/{failed}/activity"):
            web.get(f"/api/{path}")
        assert web.get("/healthz") == "ok\n"

        success = gauges(web)['job_last_success_timestamp_seconds{job_name="gated"}']
        assert web.post("/api/purge", {"olderThan": "0s"}) == {"instances": 2, "executions": 3}
        assert gauges(web)['job_last_success_timestamp_seconds{job_name="gated"}'] == success > 0
        assert web.post("/api/workers/w1/drain")["draining"]
        web.post("/api/workers/w%2F2/drain", status=404)
        operations = [each for path in DESCRIPTION["paths"].values() for each in path.values()]
        assert web.succeeded == {operation["operationId"] for operation in operations}


# Who is answered


def test_all_but_the_shell_and_the_probe_needs_the_token(web):
    for path, operations in DESCRIPTION["paths"].items():
        for method in operations.keys() if path != "/healthz" else []:
            answer = web.call(method.upper(), re.sub(r"\{\w+\}", "1", path), headers={"Authorization": None})
            assert (answer.status, answer.headers["WWW-Authenticate"].split()[0]) == (401, "Bearer")
    for wrong in ("Bearer", "Bearer ", f"Bearer {web.token[:-1]}", f"Bearer {web.token}0", web.token):
        assert web.call("GET", "/api/jobs", headers={"Authorization": wrong}).status == 401
    for path in (f"/api/jobs?token={web.token}", "/../openapi.json", "//api//jobs/", "/tsconfig.json"):
        assert web.call("GET", path, headers={"Authorization": None}).status == 401
    for path in ("/", "/main.js", "/healthz"):
        answer = web.call("GET", path, headers={"Authorization": None})
        assert answer.status == 200
        assert "default-src 'none'; script-src 'self';" in answer.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "Batch.Example", "Origin": "https://batch.example"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "localhost:1@other.example"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Host": ""}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_foreign_hosts_and_other_sites_are_refused(web, headers, status):
    assert [web.call("GET", path, headers=headers).status for path in ("/", "/api/jobs")] == [status, status]


def test_a_link_from_another_site_opens_only_the_shell(web):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert [web.call("GET", path, headers=link).status for path in ("/", "/api/jobs")] == [200, 403]


def test_a_given_token_is_neither_printed_nor_seen_by_jobs(home, web):
    deploy(home, nosy=[x.step(x.batchlet("return os.getenv('BATCH_TOKEN') or 'unset'"))])
    with Web(home, token="sesame") as other:
        assert other.url == f"http://127.0.0.1:{other.port}/"
        assert other.wait(other.launch("nosy"))["steps"][0]["exitStatus"] == "unset"
        assert other.call("GET", "/api/jobs", headers={"Authorization": f"Bearer {web.token}"}).status == 401


@pytest.mark.parametrize(("address", "complaint"), [("nowhere", "takes an address and a port"), (None, "in use")])
def test_an_address_that_cannot_be_used_is_named(home, web, address, complaint):
    assert complaint in home.ctl("web", "--listen", address or web.port, code=2).stderr


# Requests

LAUNCH = "/api/jobs/plain/executions"


@pytest.mark.parametrize(
    ("target", "body", "status", "complaint"),
    [
        ("GET /api/executions/999999", None, 404, "there is no execution 999999"),
        ("GET /api/executions/999999/outline", None, 404, "there is no execution 999999"),
        ("GET /api/executions/x/logs", None, 404, 'the id "x"'),
        ("GET /api/instances/999999", None, 404, "there is no instance"),
        ("GET /api/executions?job=nope", None, 404, 'no job "nope"'),
        ("GET /api/jobs/nope", None, 404, 'no job "nope"'),
        ("GET /api/artifacts/csvRaeder", None, 404, "csvReader"),
        ("GET /api/nothing", None, 404, "no such path"),
        ("GET /api/executions?status=DONE", None, 400, "not a batch status"),
        ("GET /api/executions?state=FAILED", None, 400, "It takes job, status"),
        ("GET /api/executions?limit=-1", None, 400, "whole number"),
        ("GET /api/executions?limit=1&limit=2", None, 400, "given twice"),
        ("GET /api/executions?job=plain%00x", None, 400, "malformed"),
        ("GET /api/jobs/plain%00x", None, 400, "malformed"),
        ("GET /api/executions/1/wait?timeout=soon", None, 400, "soon"),
        ("GET /api/executions/1/stop", None, 405, "only POST"),
        ("DELETE " + LAUNCH, None, 405, "only GET, POST"),
        ("POST /api/purge", None, 400, "needs an age"),
        ("POST /api/jobs/plain.xml/executions", None, 404, "no job is deployed"),
        ("POST /api/jobs/.%2Fplain.xml/executions", None, 404, 'deployed as "./plain.xml"'),
        ("POST /api/jobs/declared/executions", None, 400, '"n" is required'),
        ("POST /api/jobs/declared/executions", {"parameters": {"n": 1.5}}, 400, "must be a whole number"),
        ("POST " + LAUNCH, "{", 400, "not valid JSON"),
        ("POST " + LAUNCH, "[" * 9999, 400, "nested more than"),
        ("POST " + LAUNCH, [], 400, "must be a JSON object"),
        ("POST " + LAUNCH, {"params": {}}, 400, "It takes parameters"),
        ("POST " + LAUNCH, {"parameters": ["a=1"]}, 400, "must be an object"),
        ("POST " + LAUNCH, {"parameters": {"a": None}}, 400, '"a" must be a string'),
        ("POST " + LAUNCH, {"parameters": {"a": "x\0y"}}, 400, "NUL"),
        ("POST " + LAUNCH, {"parameters": {"a=b": "c"}}, 400, "a name cannot"),
        ("POST " + LAUNCH, {"parameters": {f"p{n}": n for n in range(1001)}}, 400, "at most 1000"),
        ("POST " + LAUNCH, {"settings": {"@plain.xml": ""}}, 400, "a name cannot"),
        ("POST " + LAUNCH, {"new": "yes"}, 400, "true or false"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_is_told_why(web, target, body, status, complaint):
    answer = web.call(*target.split(), body)
    assert (answer.status, complaint in answer.body["error"]["message"]) == (status, True), answer.body


@pytest.mark.parametrize("body", [None, b"", b"\n", b"null", b"{}", b'{"parameters": null}'])
@pytest.mark.parametrize("path", ["api/jobs/plain/executions", "/api/jobs/plain/executions/"])
def test_the_printed_address_and_a_bare_post_are_enough(web, path, body):
    address, _, token = web.url.partition("#token=")
    headers = {"Authorization": f"Bearer {token}"}
    request = urllib.request.Request(f"{address}{path}?new=true", body, headers, method="POST")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=PATIENCE) as answer:
        assert (answer.status, json.load(answer)["parameters"]) == (201, {})


def test_a_job_is_listed_under_the_name_that_launches_it(web, home):
    home.write("alias.xml", x.job(*JOBS["plain"], id="real"))
    home.ctl("deploy", "alias.xml")
    web.wait(web.launch("alias"))
    for path in ("jobs/{}", "jobs/{}/executions", "jobs/{}/instances", "executions?job={}", "overview?job={}"):
        assert web.get("/api/" + path.format("alias")) == web.get("/api/" + path.format("real"))
    assert [each["jobName"] for each in home.json("executions", "alias")] == ["real"]


def test_a_large_body_is_refused_however_it_comes(web):
    megabyte = b" " * 2**20
    assert web.call("POST", LAUNCH, iter([megabyte] * 5)).status == 413
    assert web.call("POST", LAUNCH, headers={"Content-Length": str(2**40)}).status == 413


def test_a_launch_follows_the_rules_of_instances(web, home):
    body = {"parameters": {"say": "één\n<two>", "rate": 1.5, "on": True}}
    answer = web.call("POST", LAUNCH, body)
    assert answer.body["parameters"] == {"on": "true", "rate": "1.5", "say": "één\n<two>"}
    assert home.log(web.get(answer.headers["Location"] + "/wait")) == ["één", "<two>"]
    assert web.post(LAUNCH, body, 409)["error"]["class"] == "batch.completed"
    assert web.post(LAUNCH, {**body, "new": True}, 201)["instanceId"] != answer.body["instanceId"]
    assert [web.post(LAUNCH, {"next": "batch"}, 201)["parameters"]["batch"] for _ in range(2)] == ["1", "2"]
    for verb in ("stop", "restart"):
        web.post(f"{answer.headers['Location']}/{verb}", status=409)


def test_a_restart_skips_and_reruns_steps(web):
    restart = f"/api/executions/{web.wait(web.launch('two'))['executionId']}/restart"
    web.post(restart, {"skipSteps": "b"}, 400)
    web.post(restart, {"skipSteps": ["c"]}, 400)
    ended = web.wait(web.post(restart, {"skipSteps": ["b"], "rerunSteps": ["a"]}, 201)["executionId"])
    assert (ended["batchStatus"], [step["stepName"] for step in ended["steps"]]) == ("COMPLETED", ["a"])


def test_secrets_are_masked(web):
    launched = web.wait(web.launch("declared", n=1, key="xyzzy"))["executionId"]
    shown = [web.get(f"/api/executions/{launched}{part}") for part in ("", "/logs", "/outline")]
    assert not re.search("xyzzy|swordfish|hunter2", str(shown))
    defaults = [parameter["defaultValue"] for parameter in web.get("/api/jobs/declared/parameters")]
    assert defaults == [None, "postgresql://ann:****@db/pay", "****"]


def test_waiting_holds_up_nothing_else(web, home):
    waited = web.launch("gated", gate="later")
    with ThreadPoolExecutor(5) as threads:
        waits = [threads.submit(web.wait, waited) for _ in range(5)]
        with closing(http.client.HTTPConnection("127.0.0.1", web.port)) as unfinished:
            unfinished.request("POST", LAUNCH, "{", {"Authorization": f"Bearer {web.token}", "Content-Length": "2"})
            assert web.get(f"/api/executions/{waited}/wait?timeout=10ms", 202)["endTime"] is None
            assert web.wait(web.launch("plain", say="meanwhile"))["batchStatus"] == "COMPLETED"
        home.write("later", "")
        assert [wait.result()["batchStatus"] for wait in waits] == ["COMPLETED"] * 5


# What the console is shown


def test_the_activity_has_totals_over_time_and_the_latest_rejects(web, home):
    home.write("in.csv", "n\n" + "".join(f"{n}\n" if n % 2 else f"bad{n}-xyzzy{'.' * 2000}\n" for n in range(200)))
    reader, writer = x.ref("reader", "csvReader", file="in.csv", columns="n:int"), x.lua("writer", "")
    chunk = x.chunk(reader, writer, x.classes("skippable", "batch.data"), item_count=1)
    deploy(home, rejecting=[DECLARED, x.step(chunk)])
    ended = web.wait(web.launch("rejecting", n=1, key="xyzzy"))
    [activity] = web.get(f"/api/executions/{ended['executionId']}/activity")
    counts = [sample["writeCount"] for sample in activity["samples"]]
    assert (counts[0], counts[-1], sorted(counts)) == (0, 100, counts)
    assert [reject["line"] for reject in activity["rejects"]] == list(range(102, 202, 2))
    last = activity["rejects"][-1]
    assert (last["file"], last["class"], last["record"][:12]) == ("in.csv", "batch.data.value", "bad198-****.")
    assert len(last["record"]) < 1010 and "xyzzy" not in str(activity)


def test_partitions_that_share_a_skip_limit_show_every_reject(web, home):
    home.write("parts.csv", "n\n" + "".join("bad\n" if n % 50 == 25 else f"{n:03}\n" for n in range(200)))
    reader, writer = x.ref("reader", "csvReader", file="parts.csv", columns="n:int"), x.lua("writer", "")
    chunk = x.chunk(reader, writer, x.classes("skippable", "batch.data"), skip_limit=10)
    deploy(home, sharing=[x.step(chunk, x.auto_mapper(2))])
    [activity] = web.get(f"/api/executions/{web.wait(web.launch('sharing'))['executionId']}/activity")
    assert sorted(reject["line"] for reject in activity["rejects"]) == [27, 77, 127, 177]


def test_an_outline_shows_no_password(web, home):
    url = "postgresql://ann:hunter2@db/pay"
    declared = x.element("parameters", x.element("parameter", name="db", pattern=url))
    deploy(home, literal=[declared, x.step(x.batchlet(""), x.element("end", on=url, exit_status=url))])
    shown = [web.get(f"/api/jobs/literal/{part}") for part in ("outline", "graph", "graph?dot=true")]
    assert "hunter2" not in str(shown)


def test_the_queue_and_the_gauges_say_what_waits(yard):
    yard.env["BATCH_SLOTS"] = "2"
    wide = x.step(x.batchlet(GATED), '<partition><plan partitions="9" threads="4"/></partition>')
    deploy(yard, wide=[wide], single=JOBS["single"], two=JOBS["two"])
    with Web(yard) as web:
        web.wait(web.launch("two"))
        launched = [web.launch(job, gate="open", n=n) for n, job in enumerate(["wide", "single", "single"])]
        queue = [(each["executionId"], each["tasks"], each["waitingFor"]) for each in web.get("/api/overview")["queue"]]
        turn = 'its turn, since the batch.concurrency of "single" is 1'
        assert queue == [(launched[0], 2, "a free slot"), (launched[1], 1, "a free slot"), (launched[2], 0, turn)]
        assert [each["waitingFor"] for each in web.get("/api/executions")] == [turn, "a free slot", None, None]
        [step] = web.get(f"/api/executions/{launched[0]}?brief=true")["steps"]
        assert [(each["partition"], each["endTime"]) for each in step["partitions"]] == [(0, None), (1, None)]
        wanted = {"workers": 1, "slots": 2, "tasks_running": 2, "tasks_queued": 3, 'executions{status="STARTED"}': 2}
        wanted['job_last_status{job_name="two",status="FAILED"}'] = 1
        wanted['job_last_success_timestamp_seconds{job_name="two"}'] = 0
        assert gauges(web).items() >= wanted.items()

        metrics = web.get("/metrics")
        promtool("check", "metrics", input=metrics)
        alerts = (ROOT / "deploy/prometheus/alerts.yml").read_text()
        assert all(f"# TYPE {name} " in metrics for name in re.findall(r"batchyard_\w+", alerts))
        yard.write("open", "")
        [step] = web.wait(launched[0])["steps"]
        assert all(step["startTime"] <= p["startTime"] <= p["endTime"] <= step["endTime"] for p in step["partitions"])


def test_the_example_alerts_fire_when_they_should(tmp_path):
    folder = shutil.copytree(ROOT / "deploy/prometheus", tmp_path / "prometheus")
    (folder / "token").write_text("sesame")
    promtool("check", "config", "prometheus.yml", cwd=folder)
    promtool("test", "rules", "alerts.test.yml", cwd=folder)


# Local mode and clusters


def test_local_mode_is_started_again(yard):
    deploy(yard, plain=JOBS["plain"])
    yard.ctl("down")
    with Web(yard, "--slots", "7") as web:
        first = web.wait(web.launch("plain"))
        yard.ctl("down")
        assert web.get(f"/api/executions/{first['executionId']}") == first
        assert [worker["slots"] for worker in web.get("/api/workers")] == [7]


def test_a_wait_rides_out_a_restart_of_the_coordinator(yard):
    yard.start_cluster(workers=1, lease="30s")
    deploy(yard, gated=JOBS["gated"])
    with Web(yard) as web, ThreadPoolExecutor(1) as thread:
        launched = web.launch("gated", gate="open")
        waiting = thread.submit(web.wait, launched)
        wait_for(lambda: gauges(web)["tasks_running"])
        yard.kill("coordinator")
        assert web.get("/healthz") == "ok\n"
        assert "no coordinator" in web.get("/metrics", 503)["error"]["message"]
        yard.start("coordinator")
        yard.write("open", "")
        assert waiting.result()["batchStatus"] == "COMPLETED"


def test_a_viewers_key_may_look_at_all_and_change_nothing(yard):
    yard.start_cluster(workers=1, lease="30s")
    deploy(yard, two=JOBS["two"])
    yard.ctl("run", "two", code=1)
    yard.use_key("keys/viewer.key")
    with Web(yard) as web:
        for path, operations in DESCRIPTION["paths"].items():
            target = path.format(id=1, name="csvReader" if "artifacts" in path else "two")
            for method in operations:
                assert web.call(method.upper(), target).status == {"get": 200, "post": 403}[method], target
        assert web.get("/api/session")["readOnly"]
    yard.use_key("keys/worker.key")
    assert "viewer.key" in yard.ctl("web", "--listen", "0", code=4).stderr
