"""Quokka's calls for EC2, in terms of Ray's launcher."""

import copy
import json
import os
import secrets
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tammar import _arguments as arguments
from tammar._clusters.ec2_cluster import SAVED_VERSION, EC2Cluster
from tammar._clusters.launcher import Config, Launcher, Machine, resolve_images, validate
from tammar._clusters.ray_import import import_ray
from tammar._errors import FileError, QueryError, ResourceError

_LAUNCHER_FILE = Path(__file__).parents[1] / "cloud" / "ec2.yaml"
_SAVED_KEYS = {"version", "cpu_count_per_instance", "spill_dir", "tags", "launcher"}


class QuokkaClusterManager:
    """Makes and finds clusters on EC2. It needs boto3.

    `key_name` is an EC2 key pair, `key_location` its private key's file, and `security_group` a
    group's id. Without them Ray makes its own. `launcher_file` replaces Tammar's cloud/ec2.yaml,
    for the region, the setup commands, and the head's `node_config` as a pattern for all machines.
    """

    def __init__(
        self,
        key_name: str | None = None,
        key_location: arguments.Path | None = None,
        security_group: str | None = None,
        *,
        launcher_file: arguments.Path | None = None,
    ) -> None:
        self._key_name, self._key_location = key_name, key_location
        self._security_group = security_group
        self._launcher_file = launcher_file or _LAUNCHER_FILE
        self._keys: dict[str, str] = {}

    def create_cluster(
        self,
        aws_access_key: str | None = None,
        aws_access_id: str | None = None,
        instance_types: Mapping[str, int] | None = None,
        amis: Mapping[str, str] | None = None,
        requirements: Iterable[str] = (),
        spill_dir: str = "/data",
        volume_size: int | None = None,
    ) -> EC2Cluster:
        """Launches `instance_types[type]` machines of each type, tagged with it, and waits.

        `aws_access_key` is the secret; Ray copies both keys to the head. Without the two, boto3
        finds credentials as usual. `volume_size` is each disk's GiB. If the launch fails, the
        machines are terminated.
        """
        if bool(aws_access_key) != bool(aws_access_id):
            raise QueryError("give both aws_access_key and aws_access_id, or neither")
        if aws_access_key and aws_access_id:
            self._keys = {
                "aws_secret_access_key": aws_access_key,
                "aws_access_key_id": aws_access_id,
            }
        config = self._base_config()
        _set_machines(config, self._machine(config, volume_size), instance_types, amis or {})
        folder = shlex.quote(arguments.text(spill_dir, "spill_dir"))
        config["setup_commands"] = [
            *config.get("setup_commands", []),
            f'test -w {folder} || sudo install -d -o "$USER" -- {folder}',
            *map(_pip_command, arguments.names(requirements, "requirements")),
        ]
        resolve_images(config, self._keys)
        launcher = Launcher(config, self._keys)
        facts = {"cpu_count_per_instance": launcher.fewest_cpus(), "spill_dir": spill_dir}
        try:
            return _cluster(launcher, launcher.up(), facts | {"tags": {}})
        except BaseException:
            # The caller has nothing yet by which to find them, and they cost money.
            launcher.down(keep_disks=False)
            raise

    def start_cluster(self, cluster_json: arguments.Path) -> EC2Cluster:
        """Starts a stopped cluster, and waits for it."""
        launcher, saved = _load(cluster_json, self._keys)
        return _cluster(launcher, launcher.up(), saved)

    def get_cluster_from_json(self, json_file: arguments.Path) -> EC2Cluster:
        """Attaches to a cluster whose machines are all running."""
        launcher, saved = _load(json_file, self._keys)
        machines = [machine for machine in launcher.machines() if machine.is_ready]
        if len(machines) < launcher.size:
            raise ResourceError(
                f"{len(machines)} of the cluster's {launcher.size} machines are ready; "
                "call start_cluster"
            )
        return _cluster(launcher, machines, saved)

    def install_python_package(self, cluster: EC2Cluster, req: str) -> None:
        """Runs pip on each machine, and on those that come later. Call `to_json` again after it."""
        launcher = arguments.instance(cluster, EC2Cluster, "cluster")._require_launcher()
        launcher.set_up(_pip_command(arguments.text(req, "a requirement")))

    def stop_cluster(self, cluster: EC2Cluster | arguments.Path) -> None:
        """Stops the machines, and keeps their disks. Takes a cluster or its JSON file."""
        self._release(cluster).down(keep_disks=True)

    def terminate_cluster(self, cluster: EC2Cluster | arguments.Path) -> None:
        """Deletes the running machines and their disks, and the JSON file if that is given.

        Start a stopped cluster first.
        """
        launcher = self._release(cluster)
        if not launcher.machines():
            raise ResourceError(
                "no machine of the cluster is running, and Ray's launcher does not see stopped "
                "ones; call start_cluster first"
            )
        launcher.down(keep_disks=False)
        if not isinstance(cluster, EC2Cluster):
            Path(cluster).unlink()

    def _release(self, cluster: EC2Cluster | arguments.Path) -> Launcher:
        if not isinstance(cluster, EC2Cluster):
            return _load(cluster, self._keys)[0]
        cluster.close()
        return cluster._require_launcher()

    def _base_config(self) -> Config:
        import_ray()
        import yaml

        try:
            config: Config = yaml.safe_load(arguments.file_text(self._launcher_file))
        except yaml.YAMLError as error:
            raise FileError(f"'{self._launcher_file}' is not YAML: {error}") from error
        validate(config)
        config["cluster_name"] += f"-{secrets.token_hex(4)}"
        # Only then does the launcher start stopped machines again.
        config["provider"]["cache_stopped_nodes"] = True
        mounts = config.get("file_mounts", {})
        config["file_mounts"] = {there: _existing(here) for there, here in mounts.items()}
        if bool(self._key_name) != bool(self._key_location):
            raise QueryError("give both key_name and key_location, or neither")
        if self._key_location:
            config["auth"]["ssh_private_key"] = _existing(self._key_location)
        return config

    def _machine(self, config: Config, volume_size: int | None) -> Config:
        machine: Config = config["available_node_types"][config["head_node_type"]]["node_config"]
        if self._key_name:
            machine["KeyName"] = self._key_name
        if self._security_group:
            machine["SecurityGroupIds"] = [self._security_group]
        if volume_size is not None:
            disks = machine.setdefault("BlockDeviceMappings", [{"DeviceName": "/dev/sda1"}])
            size = arguments.integer(volume_size, "volume_size", least=1)
            disks[0].setdefault("Ebs", {})["VolumeSize"] = size
        return machine


def stop_cluster(cluster_json: arguments.Path) -> None:
    """Stops the machines of the cluster in a JSON file, and keeps their disks."""
    QuokkaClusterManager().stop_cluster(cluster_json)


def terminate_cluster(cluster_json: arguments.Path) -> None:
    """Deletes the running machines of the cluster in a JSON file, their disks, and the file."""
    QuokkaClusterManager().terminate_cluster(cluster_json)


def _set_machines(config: Config, pattern: Config, types: object, amis: Mapping[str, str]) -> None:
    counts = {
        arguments.text(name, "an instance type"): arguments.integer(count, "a count", least=1)
        for name, count in arguments.mapping(types, "instance_types").items()
    }
    if not counts:
        arguments.reject("instance_types", "a dict of at least one type and its count", types)
    for name in arguments.mapping(amis, "amis"):
        arguments.choice(name, counts, "a key of amis")

    def kind(name: str, workers: int) -> Config:
        machine = copy.deepcopy(pattern) | {"InstanceType": name}
        if name in amis:
            machine["ImageId"] = amis[name]
        # The custom resource is the machine's tag, which a replacement then gets too.
        sizes = {"min_workers": workers, "max_workers": workers}
        return {"node_config": machine, "resources": {name: 1}, **sizes}

    first = next(iter(counts))
    counts[first] -= 1
    kinds = {name: kind(name, count) for name, count in counts.items() if count}
    config["available_node_types"] = {"head": kind(first, 0), **kinds}
    config["head_node_type"] = "head"
    config["max_workers"] = sum(counts.values())


def _pip_command(requirement: str) -> str:
    return f"pip install -- {shlex.quote(requirement)}"


def _existing(path: arguments.Path) -> str:
    full = os.path.abspath(os.path.expanduser(path))
    if not os.path.exists(full):
        raise FileError(f"the launcher needs '{full}', which does not exist; see docs/clusters.md")
    return full


def _load(path: arguments.Path, keys: dict[str, str]) -> tuple[Launcher, dict[str, Any]]:
    try:
        saved = json.loads(arguments.file_text(path))
    except ValueError:
        saved = None
    if not isinstance(saved, dict) or not saved.keys() >= _SAVED_KEYS:
        raise FileError(f"'{path}' is not a file that Tammar's EC2Cluster.to_json wrote")
    if saved["version"] != SAVED_VERSION:
        raise FileError(
            f"'{path}' has version {saved['version']!r}; this Tammar reads {SAVED_VERSION}"
        )
    return Launcher(saved["launcher"], keys), saved


def _cluster(launcher: Launcher, machines: list[Machine], saved: dict[str, Any]) -> EC2Cluster:
    kinds = launcher.config["available_node_types"]
    cluster = EC2Cluster(
        [machine.public_ip for machine in machines],
        [machine.private_ip for machine in machines],
        [machine.id for machine in machines],
        saved["cpu_count_per_instance"],
        saved["spill_dir"],
    )
    for machine in machines:
        instance_type = kinds[machine.node_type]["node_config"]["InstanceType"]
        for tag in (instance_type, *saved["tags"].get(machine.private_ip, [])):
            cluster.tag_instance(machine.private_ip, tag)
    cluster._launcher = launcher
    return cluster
