"""The web console, in one headless Chromium."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from zipfile import ZipFile

import jobxml as x
import pytest
from browser import Browser
from selenium.webdriver import Keys
from web import Web
from yard import ROOT, Yard

MARKUP = """<img src=x onerror="document.title='owned'"><b>bold</b>"""

# It reads as far as the file "allowed" says, and ends at 30.
COUNTER = """
function open(checkpoint) n = checkpoint or 0 end
function checkpointInfo() return n end
function readItem()
  local file = assert(io.open("allowed"))
  local allowed = file:read("*n") or 0
  file:close()
  if n >= allowed then batch.sleep(0.02) return -1 end
  n = n + 1
  if n <= 30 then return n end
end"""
JOBS = {
    "counting": [
        x.element("parameters", x.element("parameter", name="lines", required="true", description="One on a line.")),
        x.step(
            x.chunk(
                x.lua("reader", COUNTER),
                x.processor("if row < 0 then return nil end"),
                x.lua("writer", ""),
                item_count=1,
            ),
            id="count",
        ),
    ],
    "noisy": [
        x.element("parameters", x.element("parameter", name="text", description=MARKUP)),
        x.step(
            x.chunk(
                x.ref("reader", "csvReader", file="marked.csv", columns="n:int"),
                x.processor("print(job.parameters.text) batch.raise('noise', job.parameters.text)"),
                x.lua("writer", ""),
                x.classes("skippable", "batch.data"),
            )
        ),
    ],
    "pausing": [
        x.step(x.batchlet(""), '<stop on="*" restart="later"/>', id="first"),
        x.step(x.batchlet(""), id="later"),
    ],
    "wide": [x.step(x.batchlet("for n = 1, 200 do print(n) end"), '<partition><plan partitions="3"/></partition>')],
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    yard = Yard(tmp_path_factory.mktemp("console"))
    yard.env["no_proxy"] = "127.0.0.1"
    yard.start_cluster(workers=1, lease="30s")
    for name, children in JOBS.items():
        yard.write(f"{name}.xml", x.job(*children, id=name))
    examples = [ROOT / f"examples/{name}/{name}.xml" for name in ("payroll", "download-manager")]
    yard.ctl("deploy", *(f"{name}.xml" for name in JOBS), *examples)
    yield yard
    yard.close()


@pytest.fixture(scope="module")
def web(home):
    with Web(home) as started:
        yield started


@pytest.fixture(scope="module")
def chromium():
    with Browser() as started:
        yield started


@pytest.fixture
def browser(chromium, web):
    chromium.resize(1280, 900)
    chromium.open(web.url)
    chromium.await_text("h1", "Executions")
    yield chromium
    assert chromium.complaints() == []


def launch(browser, job, **parameters):
    browser.go("/jobs", "Jobs")
    browser.find(f'[aria-label="Launch {job}"]').click()
    browser.fill(**parameters)
    browser.click("Launch")
    browser.await_text("h1", f"{job} #")
    return int(browser.texts("h1")[0].partition("#")[2])


def await_status(browser, status):
    browser.await_text(".heading .badge", status)


def await_written(browser, count):
    browser.until(lambda: f"Written{count}" in browser.texts(".tiles > div"), f"{count} written")


def test_a_job_is_launched_watched_stopped_and_restarted(browser, home, web):
    home.write("allowed", "7")
    first = launch(browser, "counting", lines="\none\ntwo\n")
    assert web.get(f"/api/executions/{first}")["parameters"] == {"lines": "one\ntwo"}
    await_written(browser, 7)
    assert browser.all('.node[data-step="count"][data-status="STARTED"]')
    home.write("allowed", "12")
    await_written(browser, 12)
    browser.click("Stop")
    await_status(browser, "Stopped")

    home.write("allowed", "99")
    browser.click("Restart")
    await_status(browser, "Completed")
    await_written(browser, 18)
    browser.await_text(".readout", "/s written")
    browser.click(f"#{first}")
    browser.await_text(".facts", f"Restarted as #{first + 1}")
    assert browser.texts(".heading button") == []


def test_payroll_is_launched_from_its_form_and_not_twice(browser, home):
    shutil.copy(ROOT / "examples/payroll/salaries.csv", home.dir)
    launch(browser, "payroll", input="salaries.csv")
    await_status(browser, "Completed")
    assert home.sqlite("select count(*) from payroll", "payroll.db") == [(home.read("salaries.csv").count("\n") - 1,)]
    browser.go("/jobs/payroll/launch", "Launch payroll")
    browser.await_text("form .hint", f"Relative paths start at {home.dir.resolve()}")
    browser.fill(input="salaries.csv" + Keys.ENTER)
    browser.await_text("form [role=alert]", "has already completed")


def test_the_download_manager_takes_its_urls_from_the_form(browser, home):
    for name in "ab":
        home.write(f"site/{name}.txt", name)
    handler = partial(SimpleHTTPRequestHandler, directory=home.dir / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        launch(
            browser, "download-manager", urls="\n".join(f"http://127.0.0.1:{site.server_port}/{n}.txt" for n in "ab")
        )
        await_status(browser, "Completed")
        site.shutdown()
    [path] = home.dir.glob("archive/*.zip")
    with ZipFile(path) as archive:
        assert sorted(archive.read(name) for name in archive.namelist()) == [b"a", b"b"]
    assert len(browser.all('.node[data-status="COMPLETED"]')) == 4


def test_the_graph_shows_where_a_stop_restarts(browser):
    launch(browser, "pausing")
    await_status(browser, "Stopped")
    browser.await_text(".graph", "stop on *, then later")
    assert len(browser.all(".edge.restart")) == 1


def test_markup_stays_text(browser, home):
    def assert_is_text(*selectors):
        for selector in selectors:
            browser.await_text(selector, MARKUP)
        assert browser.all("main img, main b") == [] and browser.driver.title != "owned"

    home.write("marked.csv", f"n\n{MARKUP}\n1\n")
    browser.go("/jobs/noisy/launch", "Launch noisy")
    assert_is_text(".field .hint")
    launch(browser, "noisy", text=MARKUP)
    assert_is_text(".chip", ".callout .message", ".log", "[aria-label=Rejects] pre")
    browser.go("/executions?job=noisy&status=FAILED", "Executions")
    assert_is_text(".why")
    browser.go(f"/executions?job={MARKUP}", "Not found")
    assert_is_text(".message")


def test_a_restart_takes_changes_and_abandoning_asks_first(browser, home, web):
    home.write("marked.csv", "n\n1\n")
    failed = web.wait(web.launch("noisy", text="before"))["executionId"]
    browser.go(f"/executions/{failed}", f"#{failed}")
    browser.click("Restart with changes…")
    browser.fill(text="after")
    browser.click("Restart with these")
    browser.await_text(".callout .message", "after")
    browser.click("Abandon…")
    assert web.wait(failed + 1)["batchStatus"] == "FAILED"
    browser.click("Abandon it")
    await_status(browser, "Abandoned")


def test_a_long_job_opens_at_the_step_that_failed(browser, home):
    steps = [x.step(x.batchlet(""), id=f"s{n}", next=f"s{n + 1}") for n in range(20)]
    home.write("long.xml", x.job(*steps, x.step(x.batchlet("error('no')"), id="s20"), id="long"))
    failed = home.json("run", "long.xml", code=1)["executionId"]
    browser.go(f"/executions/{failed}", f"#{failed}")
    shows_failure = """
        const box = document.querySelector(arguments[0]);
        const failed = box.querySelector('[data-status="FAILED"]');
        return failed.getBoundingClientRect().top < box.getBoundingClientRect().bottom
    """
    assert browser.script(shows_failure, ".drawing") and browser.script(shows_failure, ".scroller")
    assert "Read–" in browser.texts(".tiles > div")


def test_many_errors_can_all_be_read_and_leave_room_for_the_rest(browser, home):
    failing = x.batchlet("batch.raise('test', 'fault ' .. step.partition)")
    home.write("faulty.xml", x.job(x.step(failing, '<partition><plan partitions="12"/></partition>'), id="faulty"))
    failed = home.json("run", "faulty.xml", code=1)["executionId"]
    browser.go(f"/executions/{failed}", f"#{failed}")
    assert browser.texts(".callout .message") == [f"fault {n}" for n in range(12)]
    assert browser.find(".tiles").location["y"] < 900


def test_executions_are_filtered_and_paged(browser, home, web):
    home.write("queued.xml", x.job(x.step(x.properties({"batch.workers": "gpu"}), x.batchlet("")), id="queued"))
    home.ctl("deploy", "queued.xml")
    launched = [web.launch("queued", n=n) for n in range(27)]
    web.post(f"/api/executions/{launched[5]}/stop")

    def await_rows(ids):
        browser.until(lambda: browser.texts("td a.name") == [f"queued #{n}" for n in reversed(ids)], ids)

    browser.await_text("option", "queued")
    browser.find("select").send_keys("queued")
    await_rows(launched[2:])
    browser.await_text(".pager", "1–25 of 27")
    browser.click("Older")
    await_rows(launched[:2])
    browser.click("Stopped 1")
    await_rows([launched[5]])
    browser.go("/workers", "Workers")
    browser.await_text("[aria-label=Queue]", 'a worker labelled "gpu"')
    assert "Tasks queued26" in browser.texts(".tiles > div")


def test_the_keyboard_reaches_everything(browser):
    def tab_to(selector):
        browser.find(selector)
        for _ in range(60):
            if browser.script("return document.activeElement.matches(arguments[0])", selector):
                return
            browser.press(Keys.TAB)
        pytest.fail(f"Tab does not reach {selector}")

    browser.driver.refresh()
    for selector in ('nav [href="#/jobs"]', '[aria-label="Launch wide"]', "form button"):
        tab_to(selector)
        browser.press(Keys.ENTER)
    await_status(browser, "Completed")
    tab_to("[aria-label^=Timeline]")
    browser.press(Keys.RIGHT, Keys.RIGHT, "+")
    browser.await_text(".readout", "s #1 on w1")
    browser.until(lambda: len(browser.texts(".log > div")) >= 500, "the log")
    if browser.find("[aria-label=Log] button").is_displayed():
        tab_to("[aria-label=Log] button")
        browser.press(Keys.ENTER)
    browser.until(lambda: len(browser.texts(".log > div")) == 600, "the whole log")


def test_pages_fit_a_narrow_screen_and_follow_the_theme(browser, home, web):
    home.write("marked.csv", "n\n1\n")
    failed = web.wait(web.launch("noisy", text="unbroken" * 50))["executionId"]
    browser.resize(360, 740)
    pages = {f"/executions/{failed}": "noisy", "/jobs/payroll/launch": "Launch", "/jobs": "Jobs", "/workers": "Workers"}
    for path, title in {**pages, "/executions": "Executions"}.items():
        browser.go(path, title)
        assert browser.script("return document.documentElement.scrollWidth") == 360, path
    background = "return getComputedStyle(document.body).backgroundColor"
    for theme, colour in (("dark", "rgb(14, 17, 22)"), ("light", "rgb(245, 246, 248)")):
        browser.prefer(theme)
        browser.until(lambda colour=colour: browser.script(background) == colour, theme)


def test_a_viewer_signs_in_and_can_only_look(browser, home, web):
    home.write("marked.csv", "n\n1\n")
    failed = web.wait(web.launch("noisy", text="watched"))["executionId"]
    home.use_key("keys/viewer.key")
    with Web(home, token="sesame") as viewer:
        home.use_key("keys/operator.key")
        browser.open(f"{viewer.url}#/executions/{failed}")
        browser.fill(token="wrong" + Keys.ENTER)
        browser.await_text(".hint", "not this server's")
        browser.fill(token="sesame" + Keys.ENTER)
        await_status(browser, "Failed")
        assert browser.all('.node[data-status="FAILED"]') and browser.texts(".heading button") == []
        browser.await_text("#mode", "Read-only")
        for path, title in (("/jobs", "Jobs"), ("/workers", "Workers"), ("/jobs/noisy/launch", "Refused")):
            browser.go(path, title)
            assert browser.all("main button, main table .button") == []
        browser.go("/workers", "Workers")
    browser.await_text("#outage", "does not answer")
