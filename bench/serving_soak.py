"""Has many clients query, fail, cancel and vanish on one server, and checks that it does not grow.

After each quarter of the time, all clients leave, and the server is measured from outside.
The first quarter warms up its pools and caches, and growth counts from there. Each answer is
checked against DuckDB's.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import adbc_driver_flightsql.dbapi as adbc
import duckdb
import pyarrow as pa
from pyarrow import flight

from bench import answers, data
from bench.engines import Workload, open_duckdb
from bench.serving import Server, fetch
from bench.soak import raising, seen_from_outside
from tammar._flight_sql import messages

ALLOWED = {"threads": 4, "descriptors": 0, "temporary files": 0, "resident MB": 100}
"""By how much each may grow. gRPC and the allocators keep what they like in their pools."""
ENDLESS = "select max(l_orderkey + range) from lineitem, range(1_000_000_000)"
UNBOUNDED = "from lineitem, range(1_000_000)"
VICTIM = f"""
import sys, adbc_driver_flightsql.dbapi as adbc
login = {{"username": "victim", "password": input()}}
cursor = adbc.connect(sys.argv[1], db_kwargs=login, autocommit=True).cursor()
cursor.execute("create temp table kept as from orders").execute("{UNBOUNDED}").fetchone()
print(flush=True)
input()"""


class Oracle:
    def __init__(self, files: dict[str, str]) -> None:
        self.sql = data.standard_sql("tpch")
        run = open_duckdb(Workload(files, self.sql, threads=1))
        self.answers = {number: run(number) for number in self.sql}
        totals = f"select l_orderkey, sum(l_quantity) from '{files['lineitem']}' group by 1"
        self.quantities = dict(duckdb.sql(totals).fetchall())
        self.orders = list(self.quantities)


class Client:
    """Each public method makes one kind of request, and checks the outcome."""

    def __init__(self, server: Server, oracle: Oracle, seed: int) -> None:
        self._server, self._oracle = server, oracle
        self._random = random.Random(seed)
        self._connection = server.connect()

    def tpch(self) -> None:
        number, sql = self._random.choice(list(self._oracle.sql.items()))
        fault = answers.difference(fetch(self._connection, sql), self._oracle.answers[number], sql)
        assert fault is None, f"Q{number}: {fault}"

    def parameters(self) -> None:
        keys = self._random.sample(self._oracle.orders, 3)
        sql = "select sum(l_quantity) from lineitem where l_orderkey = ?"
        found = fetch(self._connection, sql, pa.table({"key": keys}))[0].to_pylist()
        assert found == [self._oracle.quantities[key] for key in keys]

    def many_rows(self) -> None:
        orders = fetch(self._connection, "from orders")
        assert sorted(orders["o_orderkey"].to_pylist()) == sorted(self._oracle.orders)

    def temporary_table(self) -> None:
        count = self._random.randrange(1, 50_000)
        fetch(self._connection, "create or replace temp table own as from range(?)", [count])
        assert fetch(self._connection, "select count(*) from own")[0][0].as_py() == count

    def metadata(self) -> None:
        assert len(self._connection.adbc_get_table_schema("lineitem")) == 16

    def error(self) -> None:
        wrong = ["selec", "from absent", "from 'x.csv'", "select o_comment::int from orders"]
        with raising((adbc.ProgrammingError, pa.ArrowInvalid)):
            fetch(self._connection, self._random.choice(wrong))

    def cancellation(self) -> None:
        with self._connection.cursor() as cursor:
            cursor.execute(ENDLESS)
            time.sleep(self._random.uniform(0, 2))
            cursor.adbc_cancel()

    def abandoned_result(self) -> None:
        with self._connection.cursor() as cursor:
            assert cursor.execute(UNBOUNDED).fetch_record_batch().read_next_batch().num_rows
            time.sleep(self._random.uniform(0, 2))

    def reconnection(self) -> None:
        self._connection.close()
        self._connection = self._server.connect()
        with raising(adbc.ProgrammingError):
            fetch(self._connection, "from own")

    def disconnection(self) -> None:
        """Leaves a prepared statement and two tickets behind, without closing its session."""
        bearer = (b"authorization", f"Bearer {self._server.token}".encode())
        options = flight.FlightCallOptions(headers=[bearer])
        with flight.connect(self._server.address) as bare:
            request = messages.pack("ActionCreatePreparedStatementRequest", query=UNBOUNDED)
            assert list(bare.do_action(("CreatePreparedStatement", request), options))
            for sql in ENDLESS, UNBOUNDED:
                command = messages.pack("CommandStatementQuery", query=sql)
                bare.get_flight_info(flight.FlightDescriptor.for_command(command), options)

    def killed_process(self) -> None:
        command = [sys.executable, "-c", VICTIM, self._server.address]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as process:
            print(self._server.token, file=process.stdin, flush=True)
            had_rows = process.stdout.readline()
            process.kill()
        assert had_rows


WEIGHTS = {
    "tpch": 100,
    "parameters": 50,
    "error": 30,
    "temporary_table": 20,
    "metadata": 10,
    "many_rows": 10,
    "reconnection": 10,
    "disconnection": 10,
    "cancellation": 3,
    "abandoned_result": 3,
    "killed_process": 1,
}


def run_clients(server: Server, oracle: Oracle, count: int, seconds: float, seed: int) -> Counter:
    deadline = time.monotonic() + seconds
    has_failed = threading.Event()

    def work(number: int) -> Counter:
        client, done = Client(server, oracle, seed + number), Counter()
        try:
            while time.monotonic() < deadline and not has_failed.is_set():
                (kind,) = client._random.choices(list(WEIGHTS), list(WEIGHTS.values()))
                getattr(client, kind)()
                done[kind] += 1
        except BaseException:
            has_failed.set()
            raise
        finally:
            client._connection.close()
        return done

    with ThreadPoolExecutor(count) as pool:
        return sum(pool.map(work, range(count)), Counter())


def at_rest(server: Server, folder: Path, patience: float) -> dict[str, float]:
    """Returns each measure's minimum over `patience` seconds: gRPC's idle threads stay for 20."""
    samples = [seen_from_outside(server.process.pid, folder)]
    for _ in range(round(patience)):
        time.sleep(1)
        samples.append(seen_from_outside(server.process.pid, folder))
    return {name: min(sample[name] for sample in samples) for name in ALLOWED}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.serving_soak", description=__doc__)
    add = parser.add_argument
    add("--seconds", type=float, default=600, help="of load, in all (600)")
    add("--clients", type=int, default=32, help="(32)")
    add("--scale", type=float, default=0.1, help="TPC-H's scale factor (0.1)")
    add("--workers", type=int, help="serve from so many worker processes (none)")
    add("--rest", type=float, default=25, help="seconds before each measurement (25)")
    options = parser.parse_args()
    files = data.table_files(data.generate("tpch", options.scale))
    oracle = Oracle(files)
    done, figures = Counter(), []
    with tempfile.TemporaryDirectory() as path:
        (Path(path) / "spill").mkdir()
        flags = ["--writable", "--set", f"spill_dir={path}/spill"]
        flags += ["--workers", options.workers] if options.workers else []
        with Server(files, *flags) as server:
            for quarter in range(4):
                seed = quarter * options.clients
                done += run_clients(server, oracle, options.clients, options.seconds / 4, seed)
                figures.append(at_rest(server, Path(path), options.rest))
                shown = ", ".join(f"{name} {value:.0f}" for name, value in figures[-1].items())
                print(f"After {done.total()} operations: {shown}", flush=True)
    print(", ".join(f"{count} {kind}" for kind, count in done.most_common()))
    grown = [name for name, most in ALLOWED.items() if figures[-1][name] - figures[0][name] > most]
    print("All answers are right.", f"Grown: {', '.join(grown)}" if grown else "All is flat.")
    return 1 if grown else 0


if __name__ == "__main__":
    sys.exit(main())
