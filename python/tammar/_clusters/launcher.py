"""Calls Ray's cluster launcher, which alone speaks to the cloud."""

import copy
import subprocess
import time
from dataclasses import dataclass
from typing import Any

from tammar import _arguments as arguments
from tammar._clusters.ray_import import import_ray
from tammar._errors import QueryError, ResourceError

Config = dict[str, Any]

_BOOT_SECONDS = 3600
_POLL_SECONDS = 10
_PARAMETER_PREFIX = "resolve:ssm:"


@dataclass
class Machine:
    id: str
    public_ip: str
    private_ip: str
    node_type: str
    is_ready: bool


def validate(config: Config) -> None:
    """Checks a launcher file's content against Ray's schema."""
    import_ray()
    import jsonschema
    from ray.autoscaler._private.util import validate_config

    given = arguments.mapping(config, "a launcher file's content")
    try:
        validate_config({"cluster_synced_files": [], **given})
    except (jsonschema.ValidationError, ValueError) as error:
        problem = getattr(error, "message", error)
        raise QueryError(f"Ray's launcher refuses the configuration: {problem}") from error


def resolve_images(config: Config, keys: dict[str, str]) -> None:
    """Replaces each image that is named by an SSM parameter with its id.

    The head launches the other machines, and the role that Ray gives it may not read parameters.
    """
    for kind in config["available_node_types"].values():
        image = kind["node_config"].get("ImageId", "")
        if not image.startswith(_PARAMETER_PREFIX):
            continue
        import boto3

        parameters = boto3.client("ssm", region_name=config["provider"]["region"], **keys)
        answer = parameters.get_parameter(Name=image.removeprefix(_PARAMETER_PREFIX))
        kind["node_config"]["ImageId"] = answer["Parameter"]["Value"]


class Launcher:
    """Manages the cluster that `config` describes. `keys` are for AWS, and stay out of `config`."""

    def __init__(self, config: Config, keys: dict[str, str] | None = None) -> None:
        validate(config)
        from ray.autoscaler import sdk
        from ray.autoscaler._private import providers

        self.config = config
        self._keys = {"aws_credentials": keys} if keys else {}
        self._sdk, self._providers = sdk, providers

    def up(self) -> list[Machine]:
        """Makes or starts the machines, and waits until Ray runs on all."""
        self._sdk.create_or_update_cluster(self._for_ray(), no_config_cache=True)
        deadline = time.monotonic() + _BOOT_SECONDS
        # The head launches the others, after the launcher has returned.
        while time.monotonic() < deadline:
            machines = [machine for machine in self.machines() if machine.is_ready]
            if len(machines) >= self.size:
                return machines
            time.sleep(_POLL_SECONDS)
        raise ResourceError(f"the cluster's machines are not all ready after {_BOOT_SECONDS} s")

    def down(self, *, keep_disks: bool) -> None:
        self._sdk.teardown_cluster(self._for_ray(cache_stopped_nodes=keep_disks))

    def set_up(self, command: str) -> None:
        """Runs a shell command on each machine, and on those that come later."""
        auth = self._resolved()["auth"]
        provider = self._provider()
        for machine in self.machines():
            name = self.config["cluster_name"]
            is_private = self.config["provider"].get("use_internal_ips", False)
            shell = provider.get_command_runner("", machine.id, auth, name, subprocess, is_private)
            shell.run(command)
        self.config.setdefault("setup_commands", []).append(command)
        self._sdk.create_or_update_cluster(self._for_ray(), no_restart=True, no_config_cache=True)

    @property
    def size(self) -> int:
        kinds = self.config["available_node_types"].values()
        return 1 + sum(int(kind.get("min_workers", 0)) for kind in kinds)

    def machines(self) -> list[Machine]:
        """Returns the machines that are running or booting, with the head first."""
        provider = self._provider()
        machines = [
            Machine(
                node,
                provider.external_ip(node),
                provider.internal_ip(node),
                provider.node_tags(node)["ray-user-node-type"],
                provider.node_tags(node).get("ray-node-status") == "up-to-date",
            )
            for node in provider.non_terminated_nodes({})
        ]
        return sorted(machines, key=lambda m: (m.node_type != self.config["head_node_type"], m.id))

    def fewest_cpus(self) -> int:
        kinds = self._resolved()["available_node_types"].values()
        return min(int(kind["resources"]["CPU"]) for kind in kinds)

    def _resolved(self) -> Any:
        return self._sdk.bootstrap_config(self._for_ray(), no_config_cache=True)

    def _provider(self) -> Any:
        # A cached provider would keep giving the tags that it saw first.
        settings, name = self._for_ray()["provider"], self.config["cluster_name"]
        return self._providers._get_node_provider(settings, name, use_cache=False)

    def _for_ray(self, **provider: Any) -> Config:
        config = copy.deepcopy(self.config)
        config["provider"] |= self._keys | provider
        return config
