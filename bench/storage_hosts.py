"""A storage server and a one-OSD Ceph cluster, for the benchmark and the tests."""

import os
import secrets
import socket
import subprocess
import sys
import uuid
from contextlib import AbstractContextManager
from pathlib import Path

CLASS_FOLDER = Path(__file__).resolve().parent.parent / "build" / "ceph"

_CONFIG = """
[global]
fsid = {fsid}
mon host = v2:127.0.0.1:{port}
public addr = 127.0.0.1
cluster addr = 127.0.0.1
ms bind msgr1 = false
ms client mode = crc
auth allow insecure global id reclaim = false
keyring = {folder}/keyring
run dir = {folder}
crash dir = {folder}
log file = {folder}/$name.log
osd pool default size = 1
osd crush chooseleaf type = 0
[mon]
mon data = {folder}/mon
mon cluster log file = {folder}/cluster.log
mon data avail crit = 0
paxos propose interval = 0.05
[osd]
osd data = {folder}/osd
osd objectstore = memstore
memstore device bytes = {size}
osd fast shutdown = false
osd class load list = tammar
osd class default list = tammar
"""

_USERS = {
    "mon.": {"mon": "allow *"},
    "osd.0": {"mon": "allow profile osd", "osd": "allow *"},
    "client.admin": {"mon": "allow *", "osd": "allow *"},
    "client.analyst": {"mon": "allow r", "osd": "allow r class-read pool=data"},
    "client.plain": {"mon": "allow r", "osd": "allow r pool=data"},
}


def tammar_command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "tammar", *map(str, arguments)]


class Server(AbstractContextManager):
    """Runs `tammar storage serve` on loopback. `tables` has pairs of a name and a path."""

    def __init__(self, tables, *options: object, port: int = 0, token: str | None = None) -> None:
        self.settings = {"token": token or secrets.token_hex(16)}
        named = [f"--table={name}={path}" for name, path in tables]
        self.process = subprocess.Popen(
            tammar_command("storage", "serve", "--port", port, *named, *options),
            env={**os.environ, "TAMMAR_TOKEN": self.settings["token"]},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.location = self.process.stdout.readline().split()[-1]

    def __exit__(self, *exception: object) -> None:
        with self.process:
            self.process.terminate()


class Ceph(AbstractContextManager):
    """Runs Ceph in memory, with cephx and the pool `data`. Its network must be only loopback."""

    location = "ceph://data"

    def __init__(self, folder: Path, port: int = 3300) -> None:
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("start Ceph only in a network namespace of its own")
        self._config = folder / "ceph.conf"
        self.settings = {"config_path": str(self._config)}
        self._daemons: dict[str, subprocess.Popen] = {}
        fsid, osd_id = uuid.uuid4(), uuid.uuid4()
        self._config.write_text(_CONFIG.format(fsid=fsid, folder=folder, port=port, size=2**36))
        keyring, monitors = folder / "keyring", folder / "monmap"
        keyring.touch()
        for user, rights in _USERS.items():
            grants = [word for right in rights.items() for word in ("--cap", *right)]
            self.run("ceph-authtool", keyring, "--gen-key", "--name", user, *grants)
        address = f"[v2:127.0.0.1:{port}]"
        self.run("monmaptool", "--create", "--addv", "a", address, "--fsid", fsid, monitors)
        self.run("ceph-mon", "-i", "a", "--mkfs", "--monmap", monitors, "--keyring", keyring)
        self._start("ceph-mon", "-i", "a")
        self.run("ceph", "osd", "new", osd_id)
        self.run("ceph", "osd", "pool", "create", "data", 4)
        (folder / "osd").mkdir()
        self.run("ceph-osd", "-i", 0, "--mkfs", "--osd-uuid", osd_id)
        self.start_osd()

    def run(self, *command: object) -> str:
        environment = {**os.environ, "CEPH_CONF": str(self._config)}
        line = list(map(str, command))
        result = subprocess.run(line, env=environment, capture_output=True, text=True, timeout=600)
        if result.returncode:
            raise RuntimeError(f"{line}: {result.stderr}")
        return result.stdout

    def storage(self, verb: str, *arguments: object) -> str:
        """Runs a `tammar storage` command on the pool."""
        config = f"--config-path={self._config}"
        return self.run(*tammar_command("storage", verb, self.location, *arguments, config))

    @property
    def osd(self) -> subprocess.Popen:
        return self._daemons["ceph-osd"]

    def start_osd(self, class_folder: Path = CLASS_FOLDER, **environment: str) -> None:
        """Starts the OSD, or restarts it if it is running. It keeps its objects."""
        self.stop_osd()
        self._start("ceph-osd", "-i", "0", f"--osd-class-dir={class_folder}", **environment)

    def stop_osd(self) -> None:
        osd = self._daemons.pop("ceph-osd", None)
        if osd:
            osd.terminate()
            osd.wait()

    def _start(self, program: str, *arguments: str, **environment: str) -> None:
        self._daemons[program] = subprocess.Popen(
            [program, "--foreground", f"--conf={self._config}", *arguments],
            env={**os.environ, **environment},
            stderr=subprocess.DEVNULL,
        )

    def __exit__(self, *exception: object) -> None:
        for daemon in self._daemons.values():
            daemon.kill()
            daemon.wait()
