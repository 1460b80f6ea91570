"""Asks a real engine, and writes its answers into its table: record.py spark|postgres.

`make answers-spark` and `make answers-postgres` fetch what this needs, and run it.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import answers

POSTGRES_TYPES = {
    "float4": "float",
    "float8": "double",
    "int2": "int16",
    "int4": "int32",
    "int8": "int64",
    "jsonb": "json",
    "text": "string",
    "varchar": "string",
}


@contextmanager
def spark(folder, setup):
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    assert not Path("/proc/net/route").read_text().splitlines()[1:], "run `make answers-spark`"
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = {
        "spark.master": "local[1]",
        "spark.driver.extraJavaOptions": "-Duser.timezone=UTC -XX:TieredStopAtLevel=1",
        "spark.log.level": "OFF",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": 1,
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": folder,
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()
    for statement in setup:
        session.sql(statement)

    def ask(case):
        try:
            return case.of_arrow(session.sql(case.sql).toArrow())
        except PySparkException:
            return answers.ERROR

    yield ask
    session.stop()


@contextmanager
def postgres_server(folder):
    """Listens only on a socket in `folder`."""
    debian = map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
    programs = os.pathsep.join([*debian, os.environ["PATH"]])
    # The server refuses to run as root.
    user = "nobody" if os.getuid() == 0 else None
    if user:
        shutil.chown(folder, user)

    def run(program, *arguments):
        command = [shutil.which(program, path=programs), "-D", f"{folder}/data", *arguments]
        subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

    run("initdb", "--username=test", "--auth=trust", "--locale=C.UTF-8", "--no-sync")
    options = f"-k {folder} -c listen_addresses= -c timezone=UTC"
    run("pg_ctl", "start", "--log=log", f"--options={options}")
    try:
        yield
    finally:
        run("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def postgres(folder, setup):
    import psycopg
    from psycopg.types.json import set_json_loads

    with (
        postgres_server(folder),
        psycopg.connect(host=folder, user="test", dbname="postgres", autocommit=True) as connection,
    ):
        set_json_loads(bytes.decode, connection)
        for statement in setup:
            connection.execute(statement)

        def type_name(column):
            kind = connection.adapters.types[column.type_code]
            return POSTGRES_TYPES.get(kind.name, kind.name) + "[]" * (kind.oid != column.type_code)

        def ask(case):
            try:
                result = connection.execute(case.sql)
            except psycopg.Error:
                return answers.ERROR
            names = [column.name for column in result.description]
            return case.written(names, list(map(type_name, result.description)), result.fetchall())

        yield ask


def main(dialect):
    engine = {"spark": spark, "postgres": postgres}[dialect]
    table = answers.path(dialect)
    with tempfile.TemporaryDirectory() as folder, engine(folder, answers.read(dialect)[0]) as ask:
        lines = []
        for line in table.read_text(encoding="utf-8").splitlines():
            case = answers.case_of(line)
            lines.append(f"{case.text}{answers.ARROW}{ask(case)}\n" if case else f"{line}\n")
    table.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
