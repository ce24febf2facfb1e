"""Builds job XML. In keyword arguments, an underscore stands for a hyphen."""

from xml.sax.saxutils import quoteattr


def element(tag, *children, **attributes):
    listed = "".join(f" {name.replace('_', '-')}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<{tag}{listed}>{''.join(children)}</{tag}>"


def properties(values, **attributes):
    """From a dictionary, whose names are taken as they are."""
    rows = [element("property", name=name, value=value) for name, value in values.items()]
    return element("properties", *rows, **attributes) if rows else ""


def _hyphenated(values):
    return properties({name.replace("_", "-"): value for name, value in values.items()})


def ref(tag, name, /, **values):
    return element(tag, _hyphenated(values), ref=name)


def lua(tag, source, /, **values):
    return element(tag, _hyphenated(values), f"<script><![CDATA[{source}]]></script>")


def batchlet(body):
    return lua("batchlet", f"function process() {body}\nend")


def processor(body):
    """`body` changes `row`, or returns something else."""
    return lua("processor", f"function processItem(row) do {body}\nend return row end")


def reader_of(listed):
    """A reader of these Lua values."""
    return lua("reader", f"local all, n = {{{listed}}}, 0; function readItem() n = n + 1; return all[n] end")


def listeners(*each):
    return element("listeners", *each)


def classes(kind, *included):
    """`kind` is skippable, retryable or no-rollback."""
    return element(f"{kind}-exception-classes", *(f'<include class="{name}"/>' for name in included))


def chunk(*children, **attributes):
    return element("chunk", *children, **attributes)


def auto_mapper(partitions="", *others):
    return element("partition", ref("mapper", "autoMapper", partitions=partitions), *others)


def step(*children, id="s", **attributes):
    return element("step", *children, id=id, **attributes)


def job(*children, id="j", **attributes):
    return element("job", *children, id=id, xmlns="https://jakarta.ee/xml/ns/jakartaee", version="2.0", **attributes)
