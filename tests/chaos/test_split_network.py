"""Three hosts, links that are cut, and two coordinators that both think they lead.

Each host has a worker, and hosts 1 and 2 have the coordinators c1, which leads, and c2. The files and the databases
stay within everyone's reach, so that nothing but the fences keeps a host that is cut off from doing harm."""

import pytest
from gates import Gate
from ledger import WRITERS
from network import HOSTS, SWITCH, Network, obstacle
from sentinels import Sentinels
from servers import Postgres

SHAPE = {"rows": 1200, "partitions": 6}
PORT = 5555
DAWDLE = "if not hurry then batch.sleep(0.02); hurry = row.n % 10 == 0 and io.open('hurry') end "


@pytest.fixture(scope="session")
def postgres():
    """On a Unix socket, which can be reached from any namespace."""
    with Postgres({"unix_socket_directories": "."}) as server:
        server.url = f"postgresql:///postgres?user=postgres&host={server.folder}/data&port={server.port}"
        yield server


@pytest.fixture
def network(yard):
    if reason := obstacle():
        pytest.skip(reason)
    with Network() as made:
        kinds = ("c", "w", "redis", "sentinel")
        yard.wrappers = {f"{kind}{host}": made.wrapper(host) for kind in kinds for host in HOSTS}
        yard.wrappers |= {"redis": made.wrapper(3), "batchctl": made.wrapper(SWITCH)}
        yield made
        yard.wrappers = {}


def start_daemons(yard, network):
    yard.ctl("keygen", "keys")
    first, second = (f"tcp://{network.addresses[host]}:{PORT}" for host in (1, 2))
    yard.endpoints = f"{first},{second}"
    yard.use_key("keys/operator.key")
    yard.start_coordinator("c1", first, lease="2s")
    yard.await_log("c1", "leading")
    yard.start_coordinator("c2", second, lease="2s")
    for host in HOSTS:
        yard.start_worker(f"w{host}", "--label", f"host{host}", "--slots", 2)


def survive_a_split(yard, network, ledger, heals, spared_ports=()):
    """Cuts host 1 off while each host runs a partition, and hosts 1 and 3 a batchlet. Returns the outcome."""
    start_daemons(yard, network)
    near, far, rows = (Gate(yard, name) for name in ("near", "far", "rows"))
    batchlets = {near: near.submit_batchlet("host1"), far: far.submit_batchlet("host3")}
    for gate in batchlets:
        gate.await_arrivals()
    ledger.describe(process=DAWDLE + rows.at_rows(200, 31))
    execution = yard.submit()
    rows.await_arrivals(4)

    network.cut(1, spared_ports)
    rows.open()
    yard.await_log("c2", "leading")
    if heals == "in mid-job":
        network.heal(1)
    yard.write("hurry", "")
    done = yard.json("wait", execution)
    if heals == "afterwards":
        network.heal(1)

    yard.await_log("c1", "another coordinator leads")
    for gate, batchlet in batchlets.items():
        gate.open()
        ended = yard.json("wait", batchlet, code=0 if gate is far else None)
        assert ended["batchStatus"] == "COMPLETED" or "not run again unasked" in ended["error"]["message"]
        assert gate.arrivals() == 1
    # Whichever coordinator answered, the one that leads now must say the same.
    assert yard.json("status", execution) == done
    return ledger.outcome(done)


@pytest.mark.parametrize("heals", ["in mid-job", "afterwards"])
@pytest.mark.parametrize("writer", WRITERS)
def test_the_leader_is_cut_off_from_redis(yard, network, ledger_for, undisturbed, writer, heals):
    yard.start_redis("--bind", network.addresses[3], "--protected-mode", "no")
    yard.redis_url = yard.redis_url.replace("127.0.0.1", network.addresses[3])
    assert survive_a_split(yard, network, ledger_for(writer, **SHAPE), heals) == undisturbed(writer, **SHAPE)


@pytest.mark.parametrize("spared_ports", [(), (PORT,)], ids=["every link", "workers reach both"])
@pytest.mark.parametrize("writer", WRITERS)
def test_the_leader_is_cut_off_together_with_the_primary(yard, network, ledger_for, undisturbed, writer, spared_ports):
    Sentinels(yard, network.addresses)
    outcome = survive_a_split(yard, network, ledger_for(writer, **SHAPE), "afterwards", spared_ports)
    assert outcome == undisturbed(writer, **SHAPE)
