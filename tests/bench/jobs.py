"""The job XML that Batchyard is given."""

from xml.sax.saxutils import quoteattr

from cases import CORES

NET_PAY = """
function processItem(row)
  row.tax = (row.base * 0.27):round(2)
  row.bonus = (row.base * 0.15):round(2)
  row.net = row.base + row.bonus - row.tax
  return row
end
"""
EMPTY_BATCHLET = "<batchlet><script>function process() end</script></batchlet>"


def job_xml(trial):
    work = trial.work
    if work.has_rows:
        steps = _payroll_step(trial)
    elif work.kind == "partitions":
        plan = f'<partition><plan partitions="{work.size}" threads="{CORES}"/></partition>'
        steps = f'<step id="all">{EMPTY_BATCHLET}{plan}</step>'
    else:
        heads = [f'<step id="s{n}" next="s{n + 1}">' for n in range(1, work.size)] + [f'<step id="s{work.size}">']
        steps = "\n".join(f"{head}{EMPTY_BATCHLET}</step>" for head in heads)
    return f'<job id="bench" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">\n{steps}\n</job>\n'


def _payroll_step(trial):
    if trial.work.kind == "csv":
        writer = _artifact("writer", "csvWriter", file=trial.target.path)
    else:
        writer = _artifact("writer", "sqlWriter", url=trial.target.url, table="payroll")
    return f"""<step id="pay">
<chunk item-count="{trial.work.item_count}">
{_artifact("reader", "csvReader", file=trial.payroll.path, columns="id:int, name, dept, base:decimal")}
<processor><script>{NET_PAY}</script></processor>
{writer}
</chunk>
{'<partition><mapper ref="autoMapper"/></partition>' if trial.work.parallel else ""}
</step>"""


def _artifact(role, ref, **properties):
    listed = "".join(f'<property name="{name}" value={quoteattr(str(value))}/>' for name, value in properties.items())
    return f'<{role} ref="{ref}"><properties>{listed}</properties></{role}>'
