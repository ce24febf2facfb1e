"""downloadProcessor, its example, and Lua's batch.http and batch.json."""

import base64
import json
import os
import re
import shutil
import ssl
import subprocess
import zipfile

import pytest
from jobxml import batchlet, chunk, classes, lua, processor, ref, step
from origin import Origin, answer, cut_in_headers, cut_off, stall, unmeasured
from yard import ROOT, wait_for

COLLECT = lua("writer", "function writeItems(items) for _, item in ipairs(items) do print('got ' .. item) end end")


@pytest.fixture
def yard(sharing_yard):
    sharing_yard.env["no_proxy"] = "*"
    return sharing_yard


@pytest.fixture
def origin():
    with Origin() as server:
        yield server


def downloads(yard, urls, *rules, timeout=""):
    reader = ref("reader", "listReader", items="\n".join(urls))
    yard.job(
        step(chunk(reader, ref("processor", "downloadProcessor", directory="d/e", timeout=timeout), COLLECT, *rules))
    )


def got(yard, execution):
    return [line.removeprefix("got ") for line in yard.log(execution) if line.startswith("got ")]


def test_each_url_has_a_plain_name_of_its_own_over_one_connection(yard, origin):
    paths = ["/a/x.txt", "/b/x.txt", "/b/x.txt?2", "/", "/..%2f..%2fout", "/%C3%A9%00", "/a%20%C3%A9/", "/" + "n" * 999]
    downloads(yard, [origin.url + path for path in [*paths, paths[0], "/sp ace"]])
    files = got(yard, yard.run("--new"))
    assert [yard.read(file) for file in files] == [*paths, paths[0], "/sp%20ace"]
    endings = [re.fullmatch("d/e/[0-9a-f]{24}(.*)", file)[1] for file in files[:8]]
    assert endings == [*["-x.txt"] * 3, "", "-.._.._out", "-_C3_A9_00", "-a_é", "-" + "n" * 100]
    assert len(os.listdir(yard.dir / "d/e")) == len(origin.requests) == 9
    assert len({request.port for request in origin.requests}) == 1


@pytest.mark.parametrize(
    ("plan", "error_class", "cause"),
    [
        ([answer(404)], "batch.http", "status 404"),
        ([answer(206, b"part")], "batch.http", "status 206"),
        ([answer(302)], "batch.http", "status 302"),
        ([answer(302, Location="file:///no/such/file")], "batch.http", "other than HTTP(S)"),
        ([answer(302, Location="/f")] * 11, "batch.http", "redirects"),
        ([answer(429)], "batch.transient.http", "status 429"),
        ([answer(503, b"later")], "batch.transient.http", "status 503"),
        ([cut_off], "batch.transient.connection", "4 bytes"),
        ([cut_in_headers], "batch.transient.connection", ""),
        ([unmeasured("reset")], "batch.transient.connection", "reset"),
        ([answer(202, b"soon")], "batch.http", "status 202"),
        ([stall], "batch.transient.timeout", "timeout of 0.1s"),
    ],
)
def test_a_download_that_fails_leaves_no_file_and_shows_no_password(yard, origin, plan, error_class, cause):
    origin.plans["/f"] = list(plan)
    downloads(yard, [origin.url.replace("//", "//me:sesame@") + "/f"], timeout="100ms" if stall in plan else "")
    execution = yard.run("--new", code=1)
    error = execution["steps"][0]["error"]
    assert (error["class"], cause in error["message"], os.listdir(yard.dir / "d/e")) == (error_class, True, [])
    assert "sesame" not in json.dumps([execution, yard.log(execution)])


def test_credentials_are_sent_redirects_followed_and_other_schemes_refused(yard, origin):
    origin.plans["/old"] = [answer(301, b"moved", Location="/new")]
    urls = [origin.url.replace("//", "//me:sesame@") + "/old", f"file://{yard.dir}/job.xml"]
    downloads(yard, urls, classes("skippable", "batch.http"))
    assert [yard.read(file) for file in got(yard, yard.run("--new"))] == ["/new"]
    assert origin.requests[0].headers["Authorization"] == "Basic " + base64.b64encode(b"me:sesame").decode()


@pytest.fixture
def tls(yard):
    key, certificate = yard.dir / "key.pem", yard.dir / "certificate.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=origin -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls


def test_an_answer_with_no_length_is_whole_only_if_tls_is_closed(yard, tls):
    yard.env["SSL_CERT_FILE"] = str(yard.dir / "certificate.pem")
    with Origin(tls) as origin:
        origin.plans["/f"] = [unmeasured("close"), unmeasured("alert")]
        downloads(yard, [origin.url + "/before", origin.url + "/f"])
        assert yard.run("--new", code=1)["error"]["class"] == "batch.transient.connection"
        assert [yard.read(file) for file in got(yard, yard.run())] == ["/before", "some"]


def test_https_trusts_only_a_known_authority_for_the_right_name(yard, tls):
    with Origin(tls) as origin:
        downloads(yard, [origin.url + "/f"])
        assert "certificate" in yard.run("--new", code=1)["error"]["message"]
        yard.env["SSL_CERT_FILE"] = str(yard.dir / "certificate.pem")
        assert [yard.read(file) for file in got(yard, yard.run("--new"))] == ["/f"]
        downloads(yard, [origin.url.replace("127.0.0.1", "localhost") + "/f"])
        assert yard.run("--new", code=1)["error"]["class"] == "batch.http"


def test_a_proxy_is_used_and_a_password_stays_with_its_server(yard, origin):
    with Origin() as other:
        origin.plans["/f"] = [answer(302, Location=other.url + "/g")]
        downloads(yard, [origin.url.replace("//", "//me:sesame@") + "/f"])
        yard.run("--new")
        assert other.requests[0].headers["Authorization"] is None
        yard.env.update(no_proxy="", NO_PROXY="", http_proxy=other.url)
        downloads(yard, [origin.url + "/h"])
        yard.run("--new")
        assert other.paths() == ["/g", origin.url + "/h"]


def test_a_stop_ends_the_wait_for_retry_after(yard, origin):
    origin.plans["/f"] = [answer(429, Retry_After=86400)]
    downloads(yard, [origin.url + "/f"], classes("retryable", "batch.transient"))
    execution = {"executionId": yard.submit("--new")}
    wait_for(lambda: any(re.match(r"waiting [23]\d\d", line) for line in yard.log(execution)), "the wait")
    yard.ctl("stop", execution["executionId"])
    yard.ctl("wait", execution["executionId"], code=3)
    assert origin.paths() == ["/f"]


def test_the_download_manager_survives_a_flaky_server_and_a_forced_stop(yard, origin):
    shutil.copy(ROOT / "examples/download-manager/download-manager.xml", yard.dir / "job.xml")
    origin.plans = {"/b": [answer(429, Retry_After=1)], "/c": [cut_off], "/d": [stall]}
    urls = "urls=" + "".join(f"{origin.url}/{name}\r\n" for name in "abcd")
    stopped = yard.submit(urls, "retry-delay=1ms")
    wait_for(lambda: "/d" in origin.paths(), "the last download")
    yard.ctl("stop", stopped, "--force")
    yard.ctl("wait", stopped, code=3)
    execution = yard.run(urls)
    assert origin.paths() == ["/a", "/b", "/b", "/c", "/c", "/d", "/d"]
    assert origin.requests[2].time - origin.requests[1].time >= 1
    with zipfile.ZipFile(yard.dir / f"archive/download-manager-{execution['instanceId']}.zip") as archive:
        assert sorted(archive.read(name) for name in archive.namelist()) == [b"/a", b"/b", b"/c", b"/d"]
    assert os.listdir(yard.dir / "downloads") == []


def script_log(yard, body, code=0):
    yard.job(step(batchlet(body)))
    execution = yard.run("--new", code=code)
    return execution["steps"][0]["error"] or yard.log(execution)


def test_a_script_sends_data_as_data_and_reads_the_answer(yard, origin):
    path = "/a%2Fb?x=1&n=2&q=%26%20%C3%A9"
    origin.plans[path] = [answer(201, b'{"sum": 1.50, "no": null}', X_Tag="1", x_tag="2")]
    log = script_log(
        yard,
        f"""local answer = batch.http("{origin.url}/" .. batch.escapeUrl("a/b") .. "?x=1", {{
              query = {{q = "& é", n = 2}},
              headers = {{["X-Key"] = 7, Empty = ""}}, body = {{d = batch.decimal("1.10"), list = {{true}}}}}})
            local data = batch.json.decode(answer.body)
            print(answer.status, answer.headers["x-tag"], data.sum, data.other, batch.json.encode(data))""",
    )
    assert '201\t1, 2\t1.50\tnil\t{"no":null,"sum":1.50}' in log
    (sent,) = origin.requests
    assert (sent.method, sent.path, sent.body) == ("POST", path, b'{"d":1.10,"list":[true]}')
    assert [sent.headers[name] for name in ("X-Key", "Empty", "Content-Type")] == ["7", "", "application/json"]


def test_a_script_gets_the_statuses_that_it_allows_and_keeps_its_headers_to_one_host(yard, origin):
    origin.plans["/f"] = [answer(404), answer(302, Location="/g"), answer(302, Location="/g")]
    calls = ["{allow = {404}}", "{headers = {Key = 1}, allow = {302}}", "nil", "{method = 'head'}", "{method = 'put'}"]
    body = "".join(f"local a = batch.http('{origin.url}/f', {call}) print(a.status .. a.body)\n" for call in calls)
    assert [line for line in script_log(yard, body) if line[0].isdigit()] == ["404", "302", "200/g", "200", "200/f"]


def test_a_scripts_error_leaves_out_the_query(yard, origin):
    origin.plans["/f?key=a%2Bb"] = [answer(403)]
    error = script_log(yard, f"batch.http('{origin.url}/f', {{query = {{key = 'a+b'}}}})", code=1)
    assert f"GET {origin.url}/f failed" in error["message"]


def test_a_script_is_refused_what_would_break_the_request(yard, origin):
    calls = {
        "batch.http(url, {headers = {A = 'x\\r\\nB: y'}})": "batch.data.value",
        "batch.http(url .. '\\nB: y')": "batch.data.value",
        "batch.http(url, {headers = {['A: x'] = 1}})": "batch.script",
        "batch.http(url, {method = 'GET /x'})": "batch.script",
        "batch.http(url, {timeot = 1})": "batch.script",
        "batch.http(url, {timeout = '1s'})": "batch.script",
        "batch.http(url, {timeout = 0})": "batch.script",
        "batch.http(url, {retries = -1})": "batch.script",
        "batch.http('')": "batch.http",
        "batch.json.decode('{')": "batch.data.parse",
    }
    body = "".join(f"print(select(2, pcall(function() {call} end)).class)\n" for call in calls)
    log = script_log(yard, f"local url = '{origin.url}' {body}")
    assert ([line for line in log if line.startswith("batch.")], origin.requests) == (list(calls.values()), [])


def test_a_flaky_service_is_called_again_for_just_the_row_that_failed(yard, origin):
    origin.plans["/2"] = [answer(500), cut_off]
    rules = classes("retryable", "batch.transient") + classes("no-rollback", "batch.transient")
    call = processor(f"return batch.http('{origin.url}/' .. row).body")
    yard.job(step(chunk(ref("reader", "listReader", items="1\n2\n3"), call, COLLECT, rules)))
    assert got(yard, yard.run("--new")) == ["/1", "/2", "/3"]
    assert origin.paths() == ["/1", "/2", "/2", "/2", "/3"]


def test_a_call_with_no_retries_is_told_of_them(yard, origin):
    origin.plans["/a"] = [answer(503)]
    assert "such as retries = 5" in script_log(yard, f"batch.http('{origin.url}/a')", 1)["message"]


def test_a_call_has_retries_of_its_own_for_what_may_pass(yard, origin):
    origin.plans = {"/a": [answer(503, b"busy"), cut_off], "/b": [answer(500)] * 2, "/c": [answer(404)]}
    assert "/a" in script_log(yard, f"print(batch.http('{origin.url}/a', {{retries = 2}}).body)")
    assert script_log(yard, f"batch.http('{origin.url}/b', {{retries = 1}})", 1)["class"] == "batch.transient.http"
    assert script_log(yard, f"batch.http('{origin.url}/c', {{retries = 1}})", 1)["class"] == "batch.http"
    assert origin.paths() == ["/a"] * 3 + ["/b"] * 2 + ["/c"]


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        (answer(400, b'{"error":\n"no zip code"}\n'), 'status 400: {"error": "no zip code"}'),
        (answer(401, b"sesame-1234 has expired"), "status 401"),
        (answer(401, b"bad key: open/sesame"), "status 401"),
        (answer(400, b"<html>"), "status 400"),
        (answer(301, Location="/new?key=1"), "/new, where only a GET with no headers follows."),
    ],
)
def test_an_error_gives_the_reason_of_the_service_but_not_the_key(yard, origin, reply, ending):
    origin.plans["/f?key=open%2Fsesame"] = [reply]
    call = f"batch.http('{origin.url}/f?key=open%2Fsesame', {{headers = {{Authorization = 'Bearer sesame-1234'}}}})"
    assert script_log(yard, call, 1)["message"].endswith(ending)
