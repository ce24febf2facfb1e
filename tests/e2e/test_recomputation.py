"""A partition that is computed again after the step's listeners have let its result pass."""

from jobxml import chunk, element, listeners, lua, processor, ref, step

SPOIL_ONCE = """function afterStep()
                  print('checked ' .. step.metrics.writeCount)
                  assert(step.totals.n == 6, 'wrong total')
                  if os.remove('armed') then os.execute('rm .out.csv.*; ' .. properties.change) end
                end"""


def describe(yard, change):
    yard.write("in.csv", "n\n1\n2\n3\n")
    yard.write("armed", "")
    yard.write("out.csv", "old\n")
    reader = ref("reader", "csvReader", file="in.csv", columns="n:int", sum="n")
    drop = processor("if row.n == 2 and io.open('drop') then return nil end")
    work = chunk(reader, drop, ref("writer", "csvWriter", file="out.csv"))
    yard.job(
        step(
            listeners(lua("listener", SPOIL_ONCE, change=change)),
            work,
            element("partition", element("plan", partitions=1)),
        )
    )


def test_the_same_result_is_published_with_no_second_call(yard):
    describe(yard, "true")
    checked, again = yard.log(yard.run())
    assert checked == "checked 3" and "partitions again" in again
    assert yard.read("out.csv") == yard.read("in.csv")


def test_other_counts_are_shown_to_the_listeners_before_they_are_published(yard):
    describe(yard, "touch drop")
    assert yard.log(yard.run())[::2] == ["checked 3", "checked 2"]
    assert yard.read("out.csv") == "n\n1\n3\n"


def test_a_listener_can_refuse_other_totals(yard):
    describe(yard, "sed -i s/3/4/ in.csv")
    assert "wrong total" in yard.run(code=1)["error"]["message"]
    assert yard.read("out.csv") == "old\n"
