"""What is compared, on how many rows, and against which targets."""

from dataclasses import dataclass, field, replace

CORES = 2  # for whatever runs in parallel, so that a larger machine compares the same things
MEMORY_SHARE = 2  # Spring Batch's peak is to be at least this many times ours
MEMORY_NOISE = 1.05  # a sampled peak within this factor of another has not grown


@dataclass(frozen=True)
class Work:
    """A job that any contender may be given."""

    kind: str  # the payroll's target ("csv", "sqlite", "postgres"), or "steps" or "partitions" that do nothing
    size: int  # rows, steps or partitions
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


CASES = (
    Case("empty", Work("steps", 1), {"spring": 6}),
    Case("steps", Work("steps", 200), {"spring": 3}),
    Case("partitions", Work("partitions", 1000), {"spring": 3}),
    Case("csv-1000", Work("csv", 10_000_000), {"spring": 6, "jberet": None, "mawk": 5, "duckdb-1": 2}),
    Case("csv-10", Work("csv", 10_000_000, item_count=10), {"spring": 12, "jberet": None, "mawk": 4}),
    Case("csv-parallel", Work("csv", 10_000_000, parallel=True), {"duckdb-2": 1.5}),
    Case("sqlite-1000", Work("sqlite", 10_000_000), {"spring": 5}),
    Case("sqlite-10", Work("sqlite", 1_000_000, item_count=10), {"spring": 15}),
    Case("postgres-1000", Work("postgres", 10_000_000), {"spring": 2.5}),
    Case("postgres-10", Work("postgres", 500_000, item_count=10), {"spring": 4}),
    Case("memory", Work("csv", 10_000_000), {"spring": MEMORY_SHARE}, compares_memory=True),
)
