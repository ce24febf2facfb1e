"""Takes pictures of the console on a small cluster with some history.

screenshots.py docs/console.png   the one in the manual
screenshots.py --all FOLDER       every page, in both themes, wide and narrow
"""

import argparse
import random
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

import jobxml as x
from browser import Browser
from web import Web
from yard import ROOT, Yard, wait_for

ROWS = 400_000
PRICE = """
if row.id % 500 == 0 then batch.sleep(0.02 + 0.012 * (step.partition % 5)) end
row.tax = (row.amount * 0.2):round(2)"""


def billing_job():
    def chore(name, seconds, **attributes):
        return x.step(x.batchlet(f"batch.sleep({seconds}) print('{name} is done')"), id=name, **attributes)

    price = x.chunk(
        x.ref("reader", "csvReader", file="#{jobParameters['orders']}", columns="id:int, customer, amount:decimal"),
        x.processor(PRICE),
        x.ref("writer", "csvWriter", file="invoices-#{jobContext['instanceId']}.csv"),
        x.classes("skippable", "batch.data"),
        item_count=500,
    )
    declared = [
        x.element("parameter", name="orders", type="file", required="true", description="The day's orders, as CSV."),
        x.element("parameter", name="day", type="date", required="true"),
        x.element("parameter", name="notify", identifying="false", description="Addresses, one on each line."),
        x.element("parameter", name="dry-run", type="bool", default="false"),
        x.element("parameter", name="password", secret="true"),
    ]
    flows = [x.element("flow", chore(f"fetch-{what}", 0.4), id=what) for what in ("rates", "customers")]
    return x.job(
        x.element("parameters", *declared),
        x.element("split", *flows, id="prepare", next="price"),
        x.step(price, x.auto_mapper(40), id="price", next="archive"),
        chore("archive", 0.2),
        id="billing",
    )


def prepare(yard):
    seeded = random.Random(1)
    amounts = {4_812: "n/a", 31_207: "12;50", 52_660: "1.2.3"}
    rows = (f"{n},c{n % 977},{amounts.get(n, seeded.randrange(100, 99999) / 100)}\n" for n in range(ROWS))
    yard.write("orders.csv", "id,customer,amount\n" + "".join(rows))
    yard.write("broken.csv", "id,base\n1,3100.00\n2,three thousand\n")
    yard.write("billing.xml", billing_job())
    yard.write("render.xml", x.job(x.step(x.properties({"batch.workers": "gpu"}), x.batchlet("")), id="render"))
    yard.write(
        "mail.xml", x.job(x.step(x.batchlet(""), '<partition><plan partitions="10000"/></partition>'), id="mail")
    )
    shutil.copytree(ROOT / "examples", yard.dir / "examples")
    yard.start_cluster(workers=0, lease="10s")
    for name in ("node-1", "node-2", "node-3"):
        yard.start_worker(name, "--slots", 2, "--label", "ssd")
    yard.ctl("deploy", "billing.xml", "examples/payroll/payroll.xml", "examples/month-end/month-end.xml")


def make_history(yard, web):
    """Returns the title of each page, by its name and path."""
    for day in ("mon", "tue", "wed"):
        web.wait(web.launch("payroll", input="examples/payroll/salaries.csv", db=f"sqlite:{day}.db"))
    failed = web.wait(web.launch("payroll", input="broken.csv"))["executionId"]
    books = {name: f"examples/month-end/{name}.csv" for name in ("ledger", "bank")}
    stopped = web.wait(web.launch("month-end", month="2024-03", **books))["executionId"]
    large = yard.json("run", "mail.xml")["executionId"]
    done = web.wait(web.launch("billing", orders="orders.csv", day="2024-03-27"))["executionId"]
    waiting = yard.json("submit", "render.xml")["executionId"]
    return {
        ("executions", "/executions"): "Executions",
        ("completed", f"/executions/{done}"): f"#{done}",
        ("failed", f"/executions/{failed}"): f"#{failed}",
        ("stopped", f"/executions/{stopped}"): f"#{stopped}",
        ("large", f"/executions/{large}"): f"#{large}",
        ("waiting", f"/executions/{waiting}"): f"#{waiting}",
        ("jobs", "/jobs"): "Jobs",
        ("launch", "/jobs/billing/launch"): "Launch",
        ("workers", "/workers"): "Workers",
        ("missing", "/executions/999"): "Not found",
    }


def save(browser, path, width, height=None):
    """Of the whole page, unless a height is given."""
    browser.resize(width, 600)
    for _ in range(2):
        browser.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        browser.resize(width, height or browser.script("return document.documentElement.scrollHeight"))
    browser.driver.save_screenshot(path)


def save_all(browser, pages, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for (name, path), title in pages.items():
        browser.go(path, title)
        for theme in ("light", "dark"):
            browser.prefer(theme)
            for size, width in (("wide", 1280), ("narrow", 390)):
                save(browser, folder / f"{name}-{theme}-{size}.png", width)
        if name == "stopped":
            browser.click("Restart with changes…")
            save(browser, folder / "dialog-dark-narrow.png", 390, 800)
            browser.prefer("light")
            save(browser, folder / "dialog-light-wide.png", 1280, 800)


def save_running(browser, web, path):
    running = web.launch("billing", orders="orders.csv", day="2024-03-28")
    wait_for(lambda: any(s["partitionsCompleted"] > 25 for s in web.get(f"/api/executions/{running}")["steps"]))
    browser.prefer("light")
    browser.go(f"/executions/{running}", f"#{running}")
    save(browser, path, 1200, 1040)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("target", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        yard = Yard(Path(folder))
        try:
            prepare(yard)
            with Web(yard) as web, Browser() as browser:
                pages = make_history(yard, web)
                browser.open(web.url)
                if arguments.all:
                    save_all(browser, pages, arguments.target)
                save_running(browser, web, arguments.target / "running.png" if arguments.all else arguments.target)
                assert browser.complaints() == []
        finally:
            yard.close()


if __name__ == "__main__":
    main()
