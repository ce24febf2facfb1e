"""A partition that is computed again after the step's listeners have let its result pass."""

import pytest
from jobxml import chunk, element, listeners, lua, processor, ref, step

SPOIL_ONCE = """function afterStep()
                  print('checked ' .. step.metrics.writeCount)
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


@pytest.mark.parametrize(("change", "after"), [("touch drop", "n\n1\n3\n"), ("sed -i s/3/4/ in.csv", "n\n1\n2\n4\n")])
def test_another_result_is_not_published_unchecked(yard, change, after):
    describe(yard, change)
    assert "came out differently" in yard.run(code=1)["error"]["message"]
    assert yard.read("out.csv") == "old\n"
    yard.ctl("restart", 1, "--rerun-step", "s")
    assert yard.read("out.csv") == after
