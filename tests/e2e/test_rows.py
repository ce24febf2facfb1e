"""What all built-in readers share: start, end, group-by and sum. Also listReader and the log artifacts."""

import pytest
from jobxml import auto_mapper, chunk, classes, element, listeners, lua, processor, properties, ref, step

SALES = "shop,qty,price\na,1,1.50\na,2,0.25\nb,3,\nc,4,10.00\nc,5,0.10\nc,6,0.01\nd,7,2.00\n"
ONE_LINE_A_GROUP = "local n = 0 for _, r in ipairs(row) do n = n + r.qty end return {shop = row[1].shop, qty = n}"
GROUPS = "qty,shop\n3,a\n3,b\n15,c\n7,d\n"
PRINT_TOTALS = "function afterStep() print(step.totals.qty + 0, step.totals.price:round(2)) end"
LAYOUTS = pytest.mark.parametrize("partition", ["", auto_mapper(5)], ids=["whole", "partitioned"])


@pytest.fixture
def yard(quick_yard):
    quick_yard.write("in.csv", SALES)
    return quick_yard


def sales(*others, size=2, columns="shop, qty:int, price:decimal", **values):
    reader = ref("reader", "csvReader", file="in.csv", columns=columns, **values)
    return chunk(reader, *others[:1], ref("writer", "csvWriter", file="out.csv"), *others[1:], item_count=size)


def fail_while_broken(condition, then=""):
    return processor(f"if {condition} and io.open('broken') then error('broken') end {then}")


@LAYOUTS
@pytest.mark.parametrize(
    ("bounds", "wanted"),
    [({"start": 2, "end": 5}, "345"), ({"start": 5}, "67"), ({"end": 1}, "1"), ({"start": 9}, ""), ({"end": 0}, "")],
)
def test_start_and_end_pick_records(yard, partition, bounds, wanted):
    yard.job(step(sales(columns="qty", **bounds), partition))
    yard.run()
    assert "".join(yard.read("out.csv").split()[1:]) == wanted


def test_a_bad_record_has_a_number_and_is_no_fault_before_the_start(yard):
    yard.write("in.csv", "qty\n0\nx\n\n2\n3\n4\n")
    yard.job(step(sales(columns="qty:int", start=2, end=4)))
    yard.run()
    assert yard.read("out.csv") == "qty\n2\n3\n"


def test_a_plan_gives_each_partition_its_records(yard):
    shares = [properties({"from": 3 * n, "to": 3 * n + 3}, partition=n) for n in range(3)]
    bounds = {"start": "#{partitionPlan['from']}", "end": "#{partitionPlan['to']}"}
    yard.job(step(sales(**bounds), element("partition", element("plan", *shares, partitions=3))))
    yard.run()
    assert yard.read("out.csv") == SALES


@LAYOUTS
@pytest.mark.parametrize("size", [1, 3])
def test_groups_and_totals_survive_a_restart(yard, partition, size):
    work = sales(
        fail_while_broken("row[1].shop == 'c'", ONE_LINE_A_GROUP), size=size, group_by="shop", sum="qty, price"
    )
    yard.job(step(listeners(lua("listener", PRINT_TOTALS)), work, partition))
    yard.write("broken", "")
    assert yard.run(code=1)["steps"][0]["error"]["line"] == 5
    yard.remove("broken")
    assert "28\t13.86" in yard.log(yard.run())
    assert yard.read("out.csv") == GROUPS


def test_the_row_that_ended_a_committed_group_can_be_mended(yard):
    yard.job(step(sales(processor("assert(row[1].qty ~= 4) " + ONE_LINE_A_GROUP), size=1, group_by="shop")))
    yard.run(code=1)
    yard.write("in.csv", SALES.replace("c,4", "c,40"))
    yard.run()
    assert yard.read("out.csv") == GROUPS.replace("15", "51")


@LAYOUTS
def test_a_skipped_record_does_not_cut_its_group(yard, partition):
    yard.write("in.csv", SALES.replace("c,5", "c,x,1\nc,y,1\nc,5"))
    work = sales(processor(ONE_LINE_A_GROUP), classes("skippable", "batch.data"), size=1, group_by="shop")
    yard.job(step(work, partition))
    assert yard.run()["steps"][0]["metrics"]["readSkipCount"] == 2
    assert yard.read("out.csv") == GROUPS


def test_a_retry_adds_nothing_twice(yard):
    once = processor("if row.qty == 4 and not failed then failed = true batch.raise('flaky', 'once') end")
    work = sales(once, classes("retryable", "flaky"), size=5, sum="qty,price")
    yard.job(step(listeners(lua("listener", PRINT_TOTALS)), work))
    assert "28\t13.86" in yard.log(yard.run())


@LAYOUTS
@pytest.mark.parametrize(
    ("text", "columns", "totals"),
    [
        ("qty,price\n", "qty:int, price:decimal", "0\t0.00"),
        ("qty,price\n9223372036854775807,0.1\n1,0.2\n", "qty:int, price:float", "9223372036854775808\t0.30"),
        ("qty,price\n1,0.5\n2,\n", "qty, price", "3\t0.50"),
    ],
)
def test_totals_are_exact(yard, partition, text, columns, totals):
    yard.write("in.csv", text)
    yard.job(step(listeners(lua("listener", PRINT_TOTALS)), sales(columns=columns, sum="qty,price"), partition))
    assert totals in yard.log(yard.run())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sum": "qyt"}, 'Did you mean "qty"'),
        ({"group_by": "region"}, '"group-by" names "region", which is not a column'),
        ({"sum": "shop"}, 'in.csv:2: column "shop" cannot be added up'),
        ({"sum": "qty:int"}, "takes names alone"),
        ({"start": 3, "end": 2}, 'is less than "start"'),
    ],
)
def test_a_slip_is_named(yard, values, message):
    yard.job(step(sales(**values)))
    assert message in yard.run(code=1)["error"]["message"]


@pytest.mark.parametrize(
    ("before", "after"), [({}, {"sum": "qty"}), ({"sum": "qty"}, {}), ({"start": 1}, {"start": 2})]
)
def test_a_restart_refuses_another_selection(yard, before, after):
    yard.job(step(sales(processor("assert(row.qty < 6)"), **before)))
    yard.run(code=1)
    yard.job(step(sales(**after)))
    message = yard.run(code=1)["error"]["message"]
    assert all(name in message for name in {*before, *after})


def test_a_tilde_is_not_taken_for_a_folder(yard):
    yard.job(step(chunk(ref("reader", "csvReader", file="in.csv"), ref("writer", "csvWriter", file="~/out.csv"))))
    assert "does not mean a home folder" in yard.ctl("run", "job.xml", code=2).stderr


def listed(body=""):
    reader = ref("reader", "listReader", items="#{systemProperties['items']}")
    return chunk(reader, processor(body), ref("writer", "logWriter"), item_count=1)


def test_a_list_is_logged_between_the_listeners_lines(yard):
    logger = listeners(ref("listener", "logListener"))
    yard.job(logger, step(logger, listed("if row == 'b' then return {name = row} end")))
    assert yard.log(yard.run("-D", "items= a \r\n\nb\rc d")) == [
        f"job {yard.job_id} started",
        "step s started",
        "a",
        '{"name":"b"}',
        "c d",
        "step s finished: 3 read, 3 written, 0 filtered, 0 skipped",
        f"job {yard.job_id} finished",
    ]


@pytest.mark.parametrize("partition", ["", auto_mapper(1)], ids=["whole", "partitioned"])
def test_a_list_may_change_only_where_it_is_unread(yard, partition):
    yard.job(step(listed("assert(row ~= 'bad')"), partition))
    assert yard.run("-D", "items=a\nbad\nc", code=1)["error"]["line"] == 2
    assert '"items"' in yard.run("-D", "items=x\nb\nc", code=1)["error"]["message"]
    assert yard.log(yard.run("-D", "items=a\nb\nc")) == ["b", "c"]


@LAYOUTS
def test_names_find_each_files_own_spelling(yard, partition):
    yard.write("in/1.csv", "Shop,QTY,Price\na,1,1.50\nb,2,1\n")
    yard.write("in/2.csv", "price,qty,shop\n1,4,b\n1,8,c\n")
    reader = ref("reader", "csvReader", file="in/*", group_by="shop", sum="qty, price")
    work = chunk(reader, processor("return #row"), ref("writer", "lineWriter", file="out"))
    yard.job(step(listeners(lua("listener", PRINT_TOTALS)), work, partition))
    assert "15\t4.50" in yard.log(yard.run())
    assert yard.read("out") == "1\n2\n1\n"


@LAYOUTS
@pytest.mark.parametrize("name", ["sum", "group_by"])
@pytest.mark.parametrize(
    ("reader", "texts", "place"),
    [
        ("csvReader", ["qty\n1\n", "count\n2\n", "qty\n3\n"], "in/1: "),
        ("jsonReader", ['{"count": 1}\n{"count": 2}\n'], ""),
        ("lineReader", ["1\n2\n"], "in/0: "),
    ],
    ids=["csv", "json", "line"],
)
def test_a_column_that_is_not_there_fails_every_run(yard, partition, name, reader, texts, place):
    for number, text in enumerate(texts):
        yard.write(f"in/{number}", text)
    work = chunk(ref("reader", reader, file="in/*", **{name: "qty"}), ref("writer", "logWriter"), item_count=1)
    yard.job(step(work, partition))
    for _ in range(2):
        message = yard.run(code=1)["error"]["message"]
        assert message.startswith(place) and '"qty", which is not a column' in message


@LAYOUTS
def test_a_column_may_be_in_few_records(yard, partition):
    yard.write("in.jsonl", '{"qty": 2}\n' + '{"n": 1}\n' * 9 + '{"n": 2, "price": 0.50}\n')
    reader = ref("reader", "jsonReader", file="in.jsonl", sum="qty, price")
    fails = processor("seen = (seen or 0) + 1 assert(seen < 2 or not io.open('broken'))")
    work = chunk(reader, fails, ref("writer", "lineWriter", file="out"), item_count=1)
    yard.job(step(listeners(lua("listener", PRINT_TOTALS)), work, partition))
    yard.write("broken", "")
    yard.run(code=1)
    yard.remove("broken")
    assert "2\t0.50" in yard.log(yard.run())


@pytest.mark.parametrize("partition", ["", auto_mapper(1)], ids=["whole", "partitioned"])
def test_a_row_cannot_be_mended_into_a_committed_group(yard, partition):
    yard.job(step(sales(processor("assert(row[1].qty ~= 3) " + ONE_LINE_A_GROUP), size=1, group_by="shop"), partition))
    yard.run(code=1)
    yard.write("in.csv", SALES.replace("b,3", "a,30"))
    assert yard.run(code=1)["error"]["message"].startswith("in.csv:4: the input has changed so that this row's group")
    yard.write("in.csv", SALES.replace("b,3", "b,30"))
    yard.run()
    assert yard.read("out.csv") == GROUPS.replace("3,b", "30,b")


def test_a_group_resumes_after_a_first_row_that_could_not_be_added_up(yard):
    yard.write("in.csv", "shop,qty\na,1\nb,x\nb,2\n")
    fails = fail_while_broken("row[1].shop == 'b'", ONE_LINE_A_GROUP)
    yard.job(
        step(sales(fails, classes("skippable", "batch.data"), size=1, columns="shop, qty", group_by="shop", sum="qty"))
    )
    yard.write("broken", "")
    yard.run(code=1)
    yard.remove("broken")
    yard.run()
    assert yard.read("out.csv") == "qty,shop\n1,a\n2,b\n"


@LAYOUTS
@pytest.mark.parametrize(
    ("writer", "values", "wanted"),
    [
        ("csvWriter", {}, "shop,qty\na,1\na,2\nb,3\nd,7\n4,13\n"),
        ("csvWriter", {"columns": "qty:int"}, "qty\n1\n2\n3\n7\n4,13\n"),
        ("fixedWriter", {"columns": "shop, qty:int", "widths": "1, 2"}, "a01\na02\nb03\nd07\n4,13\n"),
    ],
)
def test_a_group_is_written_as_its_rows_or_skipped_whole(yard, partition, writer, values, wanted):
    work = chunk(
        ref("reader", "csvReader", file="in.csv", columns="shop, qty:int", group_by="shop"),
        processor("if row[3] then row[3].qty = 'six' end"),
        ref("writer", writer, file="out", trailer="{count},{sum.qty}", **values),
        classes("skippable", "batch.data"),
    )
    yard.job(step(work, partition))
    metrics = yard.run()["steps"][0]["metrics"]
    assert (yard.read("out"), metrics["writeCount"], metrics["writeSkipCount"]) == (wanted, 3, 1)


def test_a_groups_rows_are_not_taken_for_columns(yard):
    writer = ref("writer", "jsonWriter", file="out", columns="shop, qty, price")
    yard.job(step(chunk(ref("reader", "csvReader", file="in.csv", group_by="shop"), writer)))
    assert "is a group of rows" in yard.run(code=1)["error"]["message"]
