"""Jobs that hold still until the test lets them go on."""

import jobxml
from jobxml import batchlet, properties, step
from yard import wait_for


class Gate:
    """Lua that leaves a mark, and then waits until the gate is open."""

    def __init__(self, yard, name):
        self._yard, self._name = yard, name
        self.lua = (
            f"do local marks = io.open('{name}.marks', 'a'); marks:write('x'); marks:close() end "
            f"while not io.open('{name}.open') do batch.sleep(0.01) end "
        )

    def arrivals(self):
        return len(self._yard.read(f"{self._name}.marks")) if self._yard.exists(f"{self._name}.marks") else 0

    def await_arrivals(self, count=1):
        wait_for(lambda: self.arrivals() >= count, f"{count} arrivals at the gate {self._name}")

    def open(self):
        self._yard.write(f"{self._name}.open", "")

    def at_rows(self, every, remainder):
        """For a processor."""
        return f"if row.n % {every} == {remainder} then {self.lua} end "

    def submit_batchlet(self, label):
        """Returns the id of a job whose one batchlet comes to this gate, on a worker with that label."""
        file = f"{self._name}.xml"
        self._yard.write(
            file, jobxml.job(step(properties({"batch.workers": label}), batchlet(self.lua)), id=self._name)
        )
        return self._yard.json("submit", file)["executionId"]
