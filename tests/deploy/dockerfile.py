"""Runs the steps of a Dockerfile on layers, and commands on the result. It knows only what ours uses."""

import json
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import roots
from hosts import ENVIRONMENT, with_only


@dataclass
class Stage:
    layers: list
    workdir: str = "/"
    user: str = "0:0"
    entrypoint: list = field(default_factory=list)
    after_run: list = field(default_factory=list)  # the layers after each RUN

    def find(self, pattern):
        """The files that match in the top layer."""
        return sorted(self.layers[0].glob(pattern.lstrip("/")))

    def as_container(self, command, environment):
        """The words that run the command as the image's user, in its folder."""
        uid, gid = self.user.split(":")
        unprivileged = ["setpriv", f"--reuid={uid}", f"--regid={gid}", "--clear-groups", "--no-new-privs"]
        variables = {"PATH": ENVIRONMENT["PATH"], **environment}
        return ["env", f"--chdir={self.workdir}", *unprivileged, *with_only(variables), *command]


def _copy(stage, stages, context, words):
    if words[0].startswith("--from="):
        sources = stages[words[0].removeprefix("--from=")].find(words[1])
    else:
        sources = [context / words[0]]
    [source] = sources
    target = Path(stage.workdir, words[-1])
    inside = f"/mnt/{source.name}"
    script = f"mkdir -p {target} && cp -a {inside}{'/.' if source.is_dir() else ''} {target}"
    stage.layers = roots.extend(stage.layers, script, [(source, inside, "ro")], roots.digest(source))


def _run(stage, command):
    script = f"{roots.USE_CCACHE}; mkdir -p {stage.workdir}; cd {stage.workdir}; sh -c {shlex.quote(command)}"
    stage.layers = roots.extend(stage.layers, script, [roots.compiler_cache()])
    stage.after_run.append(stage.layers)


def _leave_out_ignored(path, context):
    for pattern in Path(f"{path}.dockerignore").read_text().split():
        for found in context.glob(pattern):
            shutil.rmtree(found) if found.is_dir() else found.unlink()


def build(path, context):
    """Returns the stages by name; the last is "image". A debootstrap root stands in for each base image."""
    _leave_out_ignored(path, context)
    stages = {}
    for line in path.read_text().replace("\\\n", "").splitlines():
        instruction, _, rest = line.partition(" ")
        match instruction:
            case "FROM":
                name = rest.partition(" AS ")[2] or "image"
                stage = stages[name] = Stage(roots.fresh() if name == "image" else roots.for_building())
            case "COPY":
                _copy(stage, stages, context, rest.split())
            case "RUN":
                _run(stage, rest)
            case "WORKDIR":
                stage.workdir = rest
            case "USER":
                stage.user = rest
            case "ENTRYPOINT":
                stage.entrypoint = json.loads(rest)
            case _:
                assert instruction in ("", "#", "CMD"), f"{instruction} is not known here"
    return stages
