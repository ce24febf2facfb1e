"""Times Batchyard beside its peers and prints a Markdown table. README.md, in this folder, gives the method."""

import argparse
import fcntl
import shlex
import signal
import sys
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

sys.path.extend(str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "e2e"))

import chart
import report
from cases import CASES
from contenders import CONTENDERS, OURS
from measuring import Failure
from trials import SCRATCH, Bench


def positive(text):
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def parse_options():
    """The options, with `plan` added: each chosen case, and the names of its chosen contenders."""
    case_names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["*"], metavar="CASE", help=f"a glob over {', '.join(case_names)}")
    parser.add_argument(
        "-c", "--contenders", default="*", metavar="LIST", help=f"comma-separated globs over {', '.join(CONTENDERS)}"
    )
    parser.add_argument("-n", "--rows", type=positive, help="rows in every payroll case (default: each case's own)")
    parser.add_argument("-r", "--repeats", type=positive, default=3, help="timed runs of each (default: %(default)s)")
    parser.add_argument(
        "--prepare", action="store_true", help="measure nothing: make one case's job folder and print its command"
    )
    options = parser.parse_intermixed_args()

    def matching(names, patterns):
        for pattern in patterns:
            if not any(fnmatch(name, pattern) for name in names):
                parser.error(f'"{pattern}" matches none of {", ".join(names)}')
        return {name for name in names if any(fnmatch(name, pattern) for pattern in patterns)}

    cases, contenders = matching(case_names, options.cases), matching(CONTENDERS, options.contenders.split(","))
    options.plan = [
        (replace(case, work=case.work.with_rows(options.rows)), names)
        for case in CASES
        if case.name in cases and (names := [name for name in (OURS, *case.targets) if name in contenders])
    ]
    if not options.plan:
        parser.error("none of those contenders takes part in those cases")
    if options.prepare and len(options.plan) > 1:
        parser.error("--prepare takes one case")
    return options


def prepare(bench, case, name):
    trial, launch = bench.set_up(name, case.work)
    settings = [f"{variable}={shlex.quote(value)}" for variable, value in launch.env.items()]
    print(f"cd {shlex.quote(str(trial.folder))}")
    for command in filter(None, (launch.command, launch.stop)):
        print(*settings, shlex.join(map(str, command)), flush=True)
    if "PostgreSQL" in bench.versions:
        print("PostgreSQL stays up until this is interrupted.", file=sys.stderr)
        signal.pause()


def measure(bench, plan, repeats):
    """Prints the report, and returns whether every run finished with the right output."""
    outcomes = [(case, bench.run_case(case, names, repeats)) for case, names in plan]
    text = report.markdown(outcomes, bench.versions, repeats)
    (SCRATCH / "report.md").write_text(text + "\n")
    if drawing := chart.svg(outcomes):
        (SCRATCH / "speed.svg").write_text(drawing)
    print(text)
    return not any(result.failure for _, results in outcomes for result in results)


def main():
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    SCRATCH.mkdir(parents=True, exist_ok=True)
    with (SCRATCH / "lock").open("w") as lock, Bench() as bench:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"another benchmark is using {SCRATCH}") from None
        if options.prepare:
            ((case, names),) = options.plan
            prepare(bench, case, names[0])
            return 0
        return 0 if measure(bench, options.plan, options.repeats) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(str(failure))
    except KeyboardInterrupt:
        sys.exit(130)
