"""Test machines with no route out, for programs that would look for a cloud, such as Ray and Ceph.

    with Host() as host:                # Loopback only.
        host.run("ceph", "status")
        with host.python() as python:
            assert python.call(function_of_this_module, argument) == 42

    with Network() as network:          # Hosts that reach each other, and nothing else.
        first, second = network.add_host(), network.add_host()

A host has its own network and processes, and this machine's files. All its processes end when it
is closed, or when this process ends.
"""

import os
import shutil
import subprocess
import sys
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cache
from multiprocessing import Pipe

import pytest

_UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]

_INTERPRETER = """
import sys, traceback
from multiprocessing.connection import Connection
caller = Connection(int(sys.argv[1]))
while request := caller.recv():
    function, arguments, keywords = request
    try:
        caller.send((function(*arguments, **keywords), None))
    except BaseException:
        caller.send((None, traceback.format_exc()))
"""


@cache
def _obstacle():
    for program in ["ip", "mount", "nsenter", "pgrep", "unshare"]:
        if not shutil.which(program):
            return f"the program {program} is missing"
    return subprocess.run([*_UNSHARE, "true"], capture_output=True, text=True).stderr.strip()


class Host(AbstractContextManager):
    """A test machine. Its programs also get `environment`. A Network sets its `address`."""

    def __init__(self, **environment):
        if _obstacle():
            pytest.skip(f"needs network namespaces, and so root: {_obstacle()}")
        self.address = "127.0.0.1"
        self.environment = {
            **{key: value for key, value in os.environ.items() if "proxy" not in key.lower()},
            "AWS_EC2_METADATA_DISABLED": "true",
            "RAY_USAGE_STATS_ENABLED": "0",
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            **environment,
        }
        # Bash is the first process, and reaps orphans. The kernel ends the others with it.
        self._holder = subprocess.Popen(
            [*_UNSHARE, "bash", "-c", "ip link set lo up && echo ready && read"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline() == b"ready\n"

    def start(self, *command, **options):
        """Starts a program on the host, as `subprocess.Popen` does."""
        return subprocess.Popen(self._entering(command, options), env=self.environment, **options)

    def run(self, *command, check=True, timeout=120, **options):
        """Is like `subprocess.run`, with the output as text. For a daemon, use `start`."""
        line = self._entering(command, options)
        result = subprocess.run(
            line, env=self.environment, capture_output=True, text=True, timeout=timeout, **options
        )
        assert not (check and result.returncode), f"{command}: {result.stdout}{result.stderr}"
        return result

    def python(self):
        return Interpreter(self)

    def close(self):
        """Kills all the host's processes at once."""
        with self._holder:
            pass

    def __exit__(self, *exception):
        self.close()

    def _entering(self, command, options):
        # Once the holder has ended, its id could be another process's.
        assert self._holder.poll() is None, "the host is closed"
        own = f"/proc/{self._holder.pid}/ns"
        spaces = [f"--net={own}/net", f"--mount={own}/mnt", f"--pid={own}/pid_for_children"]
        folder = os.path.abspath(options.get("cwd", "."))
        return ["nsenter", *spaces, "env", f"--chdir={folder}", *map(str, command)]


class Interpreter(AbstractContextManager):
    """A Python process on a host. Its modules keep their state from call to call."""

    def __init__(self, host):
        self._connection, theirs = Pipe()
        with theirs:
            number = theirs.fileno()
            self._process = host.start(
                sys.executable, "-c", _INTERPRETER, number, pass_fds=[number]
            )

    def call(self, function, *arguments, **keywords):
        """Calls a module's top-level function on the host. If it raises, the test fails."""
        self._connection.send((function, arguments, keywords))
        result, trace = self._connection.recv()
        assert trace is None, trace
        return result

    def __exit__(self, *exception):
        with self._connection, suppress(BrokenPipeError):
            self._connection.send(None)
        self._process.wait(timeout=60)


class Network(AbstractContextManager):
    """Hosts on one bridge, which is in a namespace too. They all get `environment`."""

    def __init__(self, **environment):
        self._environment = environment
        self._closing = ExitStack()
        self._switch = self._closing.enter_context(Host())
        self._ports = {}
        self._switch.run("ip", "link", "add", "bridge0", "up", "type", "bridge")

    def add_host(self):
        host = self._closing.enter_context(Host(**self._environment))
        port = self._ports[host] = f"port{len(self._ports)}"
        host.address = f"10.77.0.{len(self._ports)}"
        # Only from outside the switch's processes can `ip` see the host's.
        outside = ["nsenter", f"--net=/proc/{self._switch._holder.pid}/ns/net"]
        cable = f"ip link add {port} up master bridge0 type veth peer eth0 netns {host._holder.pid}"
        subprocess.run([*outside, *cable.split()], check=True)
        host.run("ip", "address", "add", f"{host.address}/24", "dev", "eth0")
        host.run("ip", "link", "set", "eth0", "up")
        return host

    def cut_off(self, host):
        """Drops the host's packets, without telling either side."""
        self._switch.run("ip", "link", "set", self._ports[host], "nomaster")

    def reconnect(self, host):
        self._switch.run("ip", "link", "set", self._ports[host], "master", "bridge0")

    def __exit__(self, *exception):
        self._closing.close()
