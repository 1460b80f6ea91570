"""The hosts that keep other tests off the real network do so."""

import socket
import subprocess

import pytest
from namespaces import Network

listeners = []


def listen():
    listeners.append(socket.create_server(("", 7000)))


def reaches(address):
    with socket.socket() as caller:
        caller.settimeout(0.3)
        return caller.connect_ex((address, 7000)) == 0


def test_hosts_have_a_route_to_each_other_alone():
    with Network() as network:
        first, second = network.add_host(), network.add_host()
        routes = first.run("ip", "route").stdout.splitlines()
        assert [route.split()[0] for route in routes] == ["10.77.0.0/24"]
        with first.python() as caller, second.python() as server:
            server.call(listen)
            assert caller.call(reaches, second.address)
            network.cut_off(second)
            assert not caller.call(reaches, second.address)
            network.reconnect(second)
            assert caller.call(reaches, second.address)
            with pytest.raises(AssertionError, match="ValueError"):
                caller.call(int, "x")
        sleeper = first.start("sh", "-c", "echo; exec sleep 600", stdout=subprocess.PIPE)
        sleeper.stdout.readline()
    with sleeper:
        assert sleeper.wait(timeout=10) != 0
