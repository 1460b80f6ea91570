"""The cloud files, and the manager over a launcher that is mocked. No connection can be opened."""

import copy
import importlib.util
import json
import shlex
import socket
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import create_autospec

import pytest
from namespaces import Host

import tammar
from tammar._clusters import launcher

CLOUD = Path(tammar.__file__).parent / "cloud"
TYPES = {"r6i.large": 2, "c6i.xlarge": 1}


class Cloud:
    """Ray's launcher and provider over a dict. Workers are ready only at the second look."""

    def __init__(self):
        self.states, self.types, self.commands, self.configs = {}, {}, [], []

    def create_or_update_cluster(self, config, **options):
        from ray.autoscaler._private.util import prepare_config, validate_config

        validate_config(prepare_config(copy.deepcopy(config)))
        self.configs.append(config)
        kinds = config["available_node_types"]
        names = [name for name in kinds for _ in range(kinds[name]["min_workers"])]
        self.types = {f"i-{n}": name for n, name in enumerate([*names, config["head_node_type"]])}
        for node, name in self.types.items():
            if self.states.get(node) != "up-to-date":
                self.states[node] = "up-to-date" if name == "head" else "pending"

    def teardown_cluster(self, config):
        for node in self.non_terminated_nodes({}):
            self.states[node] = "stopped" if config["provider"]["cache_stopped_nodes"] else "gone"

    def bootstrap_config(self, config, **options):
        for kind in config["available_node_types"].values():
            kind["resources"]["CPU"] = 4 if "xlarge" in kind["node_config"]["InstanceType"] else 2
        return config

    def non_terminated_nodes(self, tag_filters):
        after = {"pending": "setting-up", "setting-up": "up-to-date"}
        self.states = {node: after.get(state, state) for node, state in self.states.items()}
        return [node for node, state in self.states.items() if state not in ("stopped", "gone")]

    def node_tags(self, node):
        from ray.autoscaler import tags

        return {
            tags.TAG_RAY_USER_NODE_TYPE: self.types[node],
            tags.TAG_RAY_NODE_STATUS: self.states[node],
        }

    def internal_ip(self, node):
        return f"private-{node[2:]}"

    def external_ip(self, node):
        return f"public-{node[2:]}"

    def get_command_runner(self, prefix, node, *rest):
        return SimpleNamespace(run=lambda command: self.commands.append((node, command)))


def parameter_store(service, region_name, **keys):
    def get_parameter(**request):
        assert (service, request["Name"][:23]) == ("ssm", "/aws/service/canonical/")
        return {"Parameter": {"Value": f"ami-of-{region_name}"}}

    return SimpleNamespace(get_parameter=get_parameter)


@pytest.fixture(autouse=True)
def cloud(monkeypatch, tmp_path):
    if not importlib.util.find_spec("ray"):
        pytest.skip("needs the extra tammar[ray]")
    monkeypatch.setattr(socket.socket, "connect", lambda *call: pytest.fail(f"connect{call}"))
    from ray.autoscaler import node_provider, sdk
    from ray.autoscaler._private import providers

    # Mocks with Ray's signatures, so that a call that Ray would refuse fails here too.
    cloud, provider = Cloud(), create_autospec(node_provider.NodeProvider, instance=True)
    for name in [name for name in vars(Cloud) if not name.startswith("_")]:
        if hasattr(sdk, name):
            mock = create_autospec(getattr(sdk, name), side_effect=getattr(cloud, name))
            monkeypatch.setattr(sdk, name, mock)
        else:
            getattr(provider, name).side_effect = getattr(cloud, name)
    finder = create_autospec(providers._get_node_provider, return_value=provider)
    monkeypatch.setattr(providers, "_get_node_provider", finder)
    monkeypatch.setattr(launcher, "_POLL_SECONDS", 0)
    monkeypatch.setitem(sys.modules, "boto3", SimpleNamespace(client=parameter_store))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path(".ray").mkdir()
    for name in ["tammar.tar.gz", ".ray/auth_token", "key.pem"]:
        Path(name).touch()
    return cloud


def read(name):
    import yaml

    return yaml.safe_load((CLOUD / name).read_text())


def test_the_launcher_file_fits_rays_schema():
    from ray.autoscaler._private.util import prepare_config, validate_config

    validate_config(read("ec2.yaml"))
    validate_config(prepare_config(read("ec2.yaml")))


def test_the_manifest_has_a_token_and_one_image():
    spec = read("kuberay.yaml")["spec"]
    assert spec["authOptions"] == {"mode": "token"}
    assert [group["template"] for group in spec["workerGroupSpecs"]] == [
        spec["headGroupSpec"]["template"]
    ]


def test_create(cloud, tmp_path):
    manager = tammar.QuokkaClusterManager("pair", "key.pem", "sg-1")
    cluster = manager.create_cluster("SECRET", "ID", TYPES, {"c6i.xlarge": "ami-1"}, volume_size=30)
    assert (cluster.num_node, cluster.cpu_count) == (3, 2)
    assert (cluster.leader_private_ip, cluster.leader_public_ip) == ("private-2", "public-2")
    assert cluster.instance_ids == {0: "i-2", 1: "i-0", 2: "i-1"}
    assert list(cluster.tags.values()) == [{"r6i.large"}, {"r6i.large"}, {"c6i.xlarge"}]

    (config,) = cloud.configs
    keys = {"aws_access_key_id": "ID", "aws_secret_access_key": "SECRET"}
    assert config["provider"]["aws_credentials"] == keys
    assert config["auth"]["ssh_private_key"] == str(tmp_path / "key.pem")
    machines = [kind["node_config"] for kind in config["available_node_types"].values()]
    assert [machine["ImageId"] for machine in machines] == ["ami-of-us-east-1"] * 2 + ["ami-1"]
    for machine in machines:
        assert (machine["KeyName"], machine["SecurityGroupIds"]) == ("pair", ["sg-1"])
        assert machine["BlockDeviceMappings"][0]["Ebs"]["VolumeSize"] == 30
    cluster.to_json()
    assert "SECRET" not in Path("cluster.json").read_text()


def test_attach_stop_start_and_terminate(cloud):
    manager = tammar.QuokkaClusterManager()
    made = manager.create_cluster(instance_types=TYPES, spill_dir="/scratch")
    made.tag_instance("private-0", "mine")
    made.to_json()
    found = manager.get_cluster_from_json("cluster.json")
    assert (found.tags, found.public_ips) == (made.tags, made.public_ips)
    assert found.spill_dir == "/scratch"

    tammar.stop_cluster("cluster.json")
    assert set(cloud.states.values()) == {"stopped"}
    with pytest.raises(tammar.ResourceError, match="0 of the cluster's 3 machines"):
        manager.get_cluster_from_json("cluster.json")
    with pytest.raises(tammar.ResourceError, match="does not see stopped"):
        tammar.terminate_cluster("cluster.json")

    assert manager.start_cluster("cluster.json").tags == made.tags
    tammar.terminate_cluster("cluster.json")
    assert set(cloud.states.values()) == {"gone"}
    assert not Path("cluster.json").exists()


def test_a_saved_cluster_that_is_missing_or_of_another_version_is_refused(cloud):
    manager = tammar.QuokkaClusterManager()
    with pytest.raises(tammar.FileError, match="cannot read 'cluster"):
        manager.get_cluster_from_json("cluster.json")
    manager.create_cluster(instance_types=TYPES).to_json()
    saved = Path("cluster.json")
    saved.write_text(saved.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(tammar.FileError, match="has version 2"):
        tammar.terminate_cluster(saved)
    assert "gone" not in cloud.states.values()


def test_packages_reach_present_and_later_machines_as_text(cloud):
    manager = tammar.QuokkaClusterManager()
    cluster = manager.create_cluster(instance_types=TYPES, requirements=["numpy>=2"])
    awkward = "-a; python_version > '3' $(b)"
    manager.install_python_package(cluster, awkward)
    words = ["pip", "install", "--", awkward]
    assert {node: shlex.split(line) for node, line in cloud.commands} == dict.fromkeys(
        cloud.states, words
    )
    later = [shlex.split(line) for line in cloud.configs[-1]["setup_commands"][-2:]]
    assert later == [["pip", "install", "--", "numpy>=2"], words]


def test_a_launch_that_fails_leaves_no_machine(cloud, monkeypatch):
    monkeypatch.setattr(launcher, "_BOOT_SECONDS", 0)
    with pytest.raises(tammar.ResourceError, match="not all ready"):
        tammar.QuokkaClusterManager().create_cluster(instance_types=TYPES)
    assert set(cloud.states.values()) == {"gone"}


@pytest.mark.parametrize(
    ("of_manager", "of_cluster", "message"),
    [
        ({}, {"instance_types": None}, "instance_types must be a dict"),
        ({}, {"instance_types": {}}, "at least one type"),
        ({}, {"instance_types": {"r6i.large": 0}}, "at least 1"),
        ({}, {"amis": {"other": "ami-1"}}, "a key of amis"),
        ({}, {"aws_access_key": "SECRET"}, "both aws_access_key and"),
        ({"key_name": "pair"}, {}, "both key_name and"),
        ({"key_name": "pair", "key_location": "no.pem"}, {}, "no.pem', which does not exist"),
        ({"launcher_file": "mine.yaml"}, {}, "refuses the configuration.*'max_wrokers'"),
        ({"launcher_file": "key.pem"}, {}, "content must be a dict"),
        ({"launcher_file": "broken.yaml"}, {}, "broken.yaml' is not YAML"),
    ],
)
def test_mistakes_are_refused_before_any_launch(cloud, of_manager, of_cluster, message):
    Path("mine.yaml").write_text(json.dumps(read("ec2.yaml") | {"max_wrokers": 1}))
    Path("broken.yaml").write_text("a: [")
    manager = tammar.QuokkaClusterManager(**of_manager)
    with pytest.raises(tammar.TammarError, match=message):
        manager.create_cluster(**{"instance_types": TYPES} | of_cluster)
    assert not cloud.configs


@pytest.mark.parametrize("text", ["", "[]", '{"instance_ids": {}}'])
def test_another_json_file_is_refused_and_kept(text):
    Path("other.json").write_text(text)
    with pytest.raises(tammar.FileError, match="not a file that"):
        tammar.terminate_cluster("other.json")
    assert Path("other.json").exists()


def test_a_context_elsewhere_is_told_where_to_run():
    program = "from tammar import *; Context(EC2Cluster(['head'], ['10.77.0.1'], ['i-0'], 1, '/'))"
    with Host() as laptop:
        failure = laptop.run(sys.executable, "-c", program, check=False).stderr
    assert "QueryError: a Context must be on one of the cluster's machines" in failure
