"""What is compared, on how many rows, and against which targets."""

from dataclasses import dataclass, field, replace

CORES = 2  # for whatever runs in parallel, so that a larger machine compares the same things
MEMORY_SHARE = 2  # Spring Batch's peak is to be at least this many times ours
MEMORY_NOISE = 1.05  # a sampled peak within this factor of another has not grown
MOST_COST = 5  # a byte may cost this many times what it does in plain payroll
MOST_GROWTH = 12  # ten times the work may take this many times the time

FULL, LARGE, SMALL = 10_000_000, 2_000_000, 1000


@dataclass(frozen=True)
class Work:
    """A job that any contender may be given."""

    kind: str  # a target of targets.py, or "steps" or "partitions" that do nothing
    size: int  # rows, steps or partitions
    source: str = "csv"  # of sources.py
    logic: str = "payroll"  # of jobs.py
    shape: str = "payroll"  # of the data; any other is in shapes.py
    item_count: int = 1000
    parallel: bool = False

    @property
    def has_rows(self):
        return self.kind not in ("steps", "partitions")

    def with_rows(self, rows):
        return replace(self, size=rows) if rows and self.has_rows else self


@dataclass(frozen=True)
class Case:
    name: str
    work: Work
    # Each peer, and how many times better Batchyard is to be; None for a peer that is only shown.
    targets: dict = field(default_factory=dict)
    compares_memory: bool = False
    checks_growth: bool = False  # Batchyard also does a tenth of the work
    compares_cost: bool = False  # and plain payroll, for the cost of a byte


PLAIN = Work("csv", LARGE)


def _feature(name, targets=None, **changes):
    """A large case and a small one."""
    work, targets = replace(PLAIN, **changes), targets or {}
    return (
        Case(name, work, targets, checks_growth=True, compares_cost=True),
        Case(f"small-{name}", replace(work, size=min(SMALL, work.size)), targets),
    )


def _copy(name, shape, size, **changes):
    return _feature(name, shape=shape, logic="copy", size=size, **changes)


CASES = (
    Case("empty", Work("steps", 1), {"spring": 10}),
    Case("steps", Work("steps", 1000), {"spring": 3}, checks_growth=True),
    Case("partitions", Work("partitions", 1000), {"spring": 6}),
    Case("partitions-many", Work("partitions", 100_000), checks_growth=True),
    Case("csv-1000", Work("csv", FULL), {"spring": 10, "jberet": None, "mawk": 7, "duckdb-1": 2}, checks_growth=True),
    Case("csv-10", Work("csv", LARGE, item_count=10), {"spring": 12, "jberet": None, "mawk": 4}),
    Case("csv-parallel", Work("csv", FULL, parallel=True), {"mawk": 9, "duckdb-2": 2}),
    Case("sqlite-1000", Work("sqlite", FULL // 2), {"spring": 8, "sqlite3": 1.3}),
    Case("sqlite-10", Work("sqlite", 1_000_000, item_count=10), {"spring": 15}),
    Case("sqlite-parallel", Work("sqlite", FULL // 2, parallel=True)),
    Case("postgres-1000", Work("postgres", LARGE), {"spring": 2.5, "psql": None}),
    Case("postgres-parallel", Work("postgres", LARGE, parallel=True), {"spring": 3.5, "psql": 0.7}),
    Case("postgres-10", Work("postgres", 200_000, item_count=10), {"spring": 4}),
    Case("memory", Work("csv", FULL), {"spring": MEMORY_SHARE}, compares_memory=True),
    *_feature("read-fixed", {"spring": 5}, source="fixed"),
    *_feature("read-json", {"spring": 2}, source="json"),
    *_feature("read-jsonl", source="jsonl"),
    *_feature("read-xml", {"spring": 2}, source="xml"),
    *_feature("read-sqlite-cursor", {"spring": 2}, source="sqlite-cursor"),
    *_feature("read-sqlite-paging", {"spring": 2}, source="sqlite-paging"),
    *_feature("read-postgres-cursor", {"spring": 2}, source="postgres-cursor"),
    *_feature("read-postgres-paging", {"spring": 2}, source="postgres-paging"),
    *_feature("read-command", source="command"),
    *_feature("read-gzip", source="gzip"),
    *_feature("read-zstd", source="zstd"),
    *_feature("read-files", source="files"),
    *_copy("read-lines", "lines", LARGE, source="lines", kind="lines"),
    *_copy("read-list", "lines", 100_000, source="list", kind="lines"),
    *_feature("write-fixed", {"spring": 5}, kind="fixed"),
    *_feature("write-json", {"spring": 2}, kind="json"),
    *_feature("write-jsonl", kind="jsonl"),
    *_feature("write-xml", {"spring": 2}, kind="xml"),
    *_feature("write-command", kind="command"),
    *_feature("write-gzip", kind="gzip"),
    *_feature("write-zstd", kind="zstd"),
    *_feature("write-log", kind="log", size=500_000),
    *_feature("write-sqlite-upsert", kind="sqlite-upsert"),
    *_feature("write-postgres-upsert", kind="postgres-upsert", size=500_000),
    *_copy("data-narrow", "narrow", 3 * LARGE),
    *_copy("data-wide", "wide", 100_000),
    *_copy("data-text", "text", 200_000),
    *_copy("data-dates", "dates", LARGE),
    *_feature("data-groups", shape="groups", logic="groups"),
    *_feature("data-skips", source="flawed"),
    *_feature("logic-strings", logic="strings"),
    *_feature("logic-tables", logic="tables"),
    *_feature("logic-lookups", logic="lookups", size=500_000),
    *_feature("logic-listeners", logic="listeners"),
    *_feature("logic-plugin", logic="plugin"),
    *_feature("logic-command", shape="narrow", logic="command"),
    *_copy("logic-lua-reader", "narrow", LARGE, source="lua"),
    *_copy("logic-lua-writer", "narrow", LARGE, kind="lua"),
    *_feature("chunk-1", item_count=1),
    *_feature("chunk-10", item_count=10),
    *_feature("chunk-100000", item_count=100_000),
)
