"""Starts `batchctl web` and calls it. Every answer is checked against the OpenAPI file."""

import http.client
import json
import re
import subprocess
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator
from yard import PATIENCE, ROOT

DESCRIPTION = json.loads((ROOT / "batchctl/web/openapi.json").read_text())

# Clients must allow for new members. The server must send none that is not described.
STRICT = json.loads(json.dumps(DESCRIPTION["components"]))
for described in STRICT["schemas"].values():
    if "properties" in described:
        described["additionalProperties"] = False


def resolved(node):
    """Follows a reference to a parameter or a response."""
    if "$ref" not in node:
        return node
    *_, kind, name = node["$ref"].split("/")
    return DESCRIPTION["components"][kind][name]


def operation_of(method, target):
    for path, operations in DESCRIPTION["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path), target.partition("?")[0]):
            return operations.get(method.lower())
    return None


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: object


class Web:
    def __init__(self, yard, *options, token=None):
        self.succeeded = set()  # the ids of operations
        self.process = subprocess.Popen(
            yard.command("web", "--listen", "127.0.0.1:0", *options),
            cwd=yard.dir,
            env={**yard.env, **({"BATCH_TOKEN": token} if token else {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url, "batchctl web did not start"
        self.port = urlsplit(self.url).port
        self.token = token or self.url.partition("#token=")[2]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.stdout.close()
        assert self.process.wait(PATIENCE) == 0

    def call(self, method, target, body=None, headers=None):
        """A dictionary or list is sent as JSON. A header whose value is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            sent = json.dumps(body) if isinstance(body, dict | list) else body
            connection.request(method, target, sent, {name: text for name, text in headers.items() if text is not None})
            response = connection.getresponse()
            text = response.read().decode()
        is_json = response.headers.get_content_type() == "application/json"
        answer = Answer(response.status, response.headers, json.loads(text) if is_json else text)
        if operation := operation_of(method, target):
            self._check(operation, answer)
        return answer

    def _check(self, operation, answer):
        response = resolved(operation["responses"][str(answer.status)])
        schema = response["content"][answer.headers.get_content_type()]["schema"]
        Draft202012Validator({**schema, "components": STRICT}).validate(answer.body)
        assert all(name in answer.headers for name in response.get("headers", {}))
        if answer.status < 300:
            self.succeeded.add(operation["operationId"])

    def get(self, target, status=200):
        answer = self.call("GET", target)
        assert answer.status == status, answer.body
        return answer.body

    def post(self, target, body=None, status=200):
        answer = self.call("POST", target, body)
        assert answer.status == status, answer.body
        return answer.body

    def launch(self, name, **parameters):
        return self.post(f"/api/jobs/{name}/executions", {"parameters": parameters}, 201)["executionId"]

    def wait(self, execution_id):
        return self.get(f"/api/executions/{execution_id}/wait")
