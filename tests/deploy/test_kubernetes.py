"""The manifests on a real control plane, whose pods are then run on the Dockerfile's root, in place of a kubelet."""

import base64
import json
import re

import guides
import pytest
import roots
from yard import ROOT, wait_for

START_CONTROL_PLANE = """
ln -s /opt/conda/bin/kube* /opt/conda/bin/etcd /usr/local/bin
cd /root
openssl genrsa -out accounts.pem
echo 'test-token,admin,admin,system:masters' >tokens
etcd >etcd.log 2>&1 &
kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=certificates --token-auth-file=tokens \\
    --advertise-address=$(hostname -i) --service-cluster-ip-range=198.51.100.0/24 --service-account-issuer=test \\
    --service-account-key-file=accounts.pem --service-account-signing-key-file=accounts.pem >apiserver.log 2>&1 &
"""
SIGN_IN = """
cd /root
kubectl config set-cluster test --server=https://$(hostname -i):6443 --certificate-authority=certificates/apiserver.crt
kubectl config set-credentials admin --token=test-token
kubectl config set-context test --cluster=test --user=admin
kubectl config use-context test
kubectl get --raw /readyz
"""
START_CONTROLLERS = "kube-controller-manager --kubeconfig=/root/.kube/config --leader-elect=false >/root/log 2>&1 &"


class Cluster:
    def __init__(self, network, image):
        self._network, self._image = network, image
        mounts = [(roots.conda_tools(), "/opt/conda", "ro"), (ROOT / "deploy/kubernetes", "/mnt", "ro")]
        self.control = network.add("control", image.layers, mounts=mounts)
        self.control.sh(START_CONTROL_PLANE)
        wait_for(lambda: self.control.sh(SIGN_IN, code=None).endswith("ok"), "the API server")
        self.control.sh(START_CONTROLLERS)

    def get(self, what):
        return json.loads(self.control.sh(f"kubectl -n batchyard get -o json {what}"))

    def _secret(self, name):
        return {key: base64.b64decode(value).decode() for key, value in self.get(f"secret/{name}")["data"].items()}

    def _environment(self, pod, container):
        found = {}
        for source in container.get("envFrom", []):
            if "configMapRef" in source:
                found |= self.get(f"configmap/{source['configMapRef']['name']}")["data"]
            else:
                found |= self._secret(source["secretRef"]["name"])
        for variable in container.get("env", []):
            match variable:
                case {"value": value}:
                    found[variable["name"]] = _expand(value, found)
                case {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}:
                    found[variable["name"]] = self._secret(name)[key]
                case {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}:
                    found[variable["name"]] = pod["metadata"]["name"]
        return found

    def _folder(self, pod, volume):
        claim = volume.get("persistentVolumeClaim")
        folder = self._network.folder / (claim["claimName"] if claim else f"{pod['metadata']['name']}-{volume['name']}")
        folder.mkdir(exist_ok=True)
        folder.chmod(0o777)
        for item in volume.get("secret", {}).get("items", []):
            (folder / item["path"]).write_text(self._secret(volume["secret"]["secretName"])[item["key"]])
        return folder

    def _services(self, pod):
        labels = pod["metadata"]["labels"].items()
        services = self.get("services")["items"]
        return [each["metadata"]["name"] for each in services if each["spec"]["selector"].items() <= labels]

    def start(self, pod):
        [container] = pod["spec"]["containers"]
        environment = self._environment(pod, container)
        words = [*container.get("command", self._image.entrypoint), *container["args"]]
        command = self._image.as_container([_expand(word, environment) for word in words], environment)
        folders = {volume["name"]: self._folder(pod, volume) for volume in pod["spec"]["volumes"]}
        mounts = [
            (folders[mount["name"]], mount["mountPath"], "ro" if mount.get("readOnly") else "rw")
            for mount in container["volumeMounts"]
        ]
        host = self._network.add(
            pod["metadata"]["name"], self._image.layers, command, mounts, self._services(pod), access="ro"
        )
        return Pod(host, container, lambda words: self._image.as_container(words, environment))

    def run_job(self, name):
        """Makes a Job of the CronJob, starts its pod, and returns that host."""
        self.control.sh(f"kubectl -n batchyard create job --from=cronjob/payroll {name}")
        [pod] = wait_for(lambda: self.get(f"pods -l job-name={name}")["items"], "the job's pod")
        return self.start(pod).host


class Pod:
    def __init__(self, host, container, as_container):
        self.host, self._container, self._as_container = host, container, as_container

    def exec(self, *words):
        return self.host.call(*self._as_container(words), code=None)

    def passes(self, probe):
        ports = {port["name"]: port["containerPort"] for port in self._container.get("ports", [])}
        match self._container[probe]:
            case {"exec": {"command": command}}:
                return self.exec(*command).returncode == 0
            case {"httpGet": {"path": path, "port": port}}:
                return self.host.get(ports[port], path) == 200
            case {"tcpSocket": {"port": port}}:
                return self.exec("bash", "-c", f": </dev/tcp/{self.host.address}/{ports[port]}").returncode == 0


def _expand(text, environment):
    return re.sub(r"\$\((\w+)\)", lambda found: environment[found[1]], text)


@pytest.fixture(scope="module")
def cluster(network, image):
    made = Cluster(network, image)
    for block in guides.blocks("deploy/kubernetes/README.md", "Kubernetes"):
        assert "Warning" not in made.control.sh(f"cd /mnt; exec 2>&1\n{block}")
    wait_for(lambda: len(made.get("pods")["items"]) == 5, "the controllers to make every pod")
    return made


@pytest.fixture(scope="module")
def pods(cluster):
    started = {pod["metadata"]["name"]: cluster.start(pod) for pod in cluster.get("pods")["items"]}
    for name, pod in started.items():
        wait_for(lambda pod=pod: pod.passes("readinessProbe"), f"{name} to be ready")
    return started


def test_the_api_server_accepts_every_field(cluster):
    cluster.control.sh("kubectl apply -k /mnt --dry-run=server --validate=strict --warnings-as-errors")
    names = sorted(pod["metadata"]["labels"]["app.kubernetes.io/name"] for pod in cluster.get("pods")["items"])
    assert names == ["console", "coordinator", "coordinator", "redis", "worker"]


def test_the_autoscaler_finds_the_workers(cluster):
    conditions = wait_for(lambda: cluster.get("hpa/worker")["status"].get("conditions"), "the autoscaler")
    assert (conditions[0]["type"], conditions[0]["status"]) == ("AbleToScale", "True")


def test_every_pod_is_live_the_standby_too(pods):
    assert all(pod.passes("livenessProbe") for pod in pods.values())


def test_the_nightly_job_runs_once_though_the_leader_is_lost(cluster, pods, network, db):
    today = cluster.control.sh("date +%F")
    (network.folder / f"data/salaries-{today}.csv").write_text("id,base\n1,100\n2,200\n")
    [leader] = [pod.host for pod in pods.values() if '"message":"leading' in pod.host.console()]
    leader.terminate()
    assert leader.wait() == 0
    first = cluster.run_job("first")
    assert first.wait() == 0, first.console()
    again = cluster.run_job("again")
    assert again.wait() == 0 and "already" in again.console(), again.console()
    assert db.sql("select id, net from payroll order by id").split() == ["1|88.00", "2|176.00"]
