"""A database of either kind, for the `db` fixture."""

import pytest
from jobxml import auto_mapper, chunk, classes, listeners, processor, ref, step

only_postgres = pytest.mark.parametrize("db", ["postgres"], indirect=True)
only_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


class Database:
    """An empty database, which gives its rows as text, with null as the empty string."""

    def __init__(self, yard, server):
        self.yard, self.server = yard, server
        self.url = server.url if server else "sqlite:out.db"
        if server:
            server.sql("DROP SCHEMA IF EXISTS public, pay CASCADE; CREATE SCHEMA public")

    def sql(self, statement):
        if self.server:
            return self.server.sql(statement)
        return [tuple("" if value is None else str(value) for value in row) for row in self.yard.sqlite(statement)]

    def column(self, query):
        return [row[0] for row in self.sql(query)]

    def writer(self, **values):
        return ref("writer", "sqlWriter", url=self.url, **values)

    def load(self, text, columns="", *, script="", size=10, skip=False, parts=0, before="", **values):
        """Writes in.csv, and a job that loads it."""
        self.yard.write("in.csv", text)
        self.yard.job(
            step(
                listeners(ref("listener", "rejectListener", file="rejects.jsonl") if skip else "", before),
                chunk(
                    ref("reader", "csvReader", file="in.csv", columns=columns),
                    processor(script) if script else "",
                    self.writer(**values),
                    classes("skippable", "batch.data") if skip else "",
                    item_count=size,
                ),
                auto_mapper(parts) if parts else "",
            )
        )

    def rejects(self):
        return self.yard.rejects()

    def assert_each_id_once(self, count):
        assert self.sql("SELECT count(*), count(DISTINCT id), max(id) FROM t") == [(str(count),) * 3]


def error_of(execution):
    return execution["steps"][0]["error"]
