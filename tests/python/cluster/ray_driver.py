"""What the tests of Ray run on the head node. The calls share this module's state."""

import importlib
import json
import os
import socket
import time
from pathlib import Path

import pyarrow as pa
from cluster_support import Numbers, Total, configured, run_graph, wait_until

import tammar

cluster = None


def connect(address, **options):
    global cluster
    cluster = tammar.RayCluster(address, **options)


def attribute(name):
    return getattr(cluster, name)


def wait_for(hosts):
    wait_until(lambda: sorted(cluster.private_ips.values()) == sorted(hosts), seconds=60)


def addresses():
    return cluster._native.workers()


def query(text, files, **settings):
    context = configured(cluster, **settings)
    for name, path in files.items():
        context.register(name, context.read_parquet(path))
    return context.sql(text).to_arrow(), context.last_run


def node_id(host):
    import ray

    alive = [node for node in ray.nodes() if node["Alive"]]
    return next(node["NodeID"] for node in alive if node["NodeManagerAddress"] == host)


def hosts_of_a_new_cluster():
    with tammar.RayCluster("auto") as other:
        return sorted(other.private_ips.values())


def sum_slowly(folder, log):
    """Each file is one call of a function, which notes its host in `log`.

    The calls wait while there is a file named `pause` beside the log.
    """

    def watch(df):
        import ray

        with log.open("a") as lines:
            print(ray.util.get_node_ip_address(), file=lines)
        time.sleep(0.25)
        while log.with_name("pause").exists():
            time.sleep(0.05)
        return df

    context = configured(cluster, threads=1)
    rows = context.read_parquet(folder).transform(watch, {"n": pa.int64()}, ["n"])
    return rows.agg_sql("sum(n)").collect().item(), context.last_run


def reconnect(**options):
    cluster.close()
    connect("auto", **options)


def watch(address):
    import ray

    ray.init(address)


def as_the_autoscaler_sees_it():
    """Returns the CPUs that are asked for, and the hosts that the autoscaler may stop."""
    import ray
    from ray._private.ray_constants import AUTOSCALER_RESOURCE_REQUEST_CHANNEL
    from ray.autoscaler.v2.sdk import get_cluster_status
    from ray.experimental.internal_kv import _internal_kv_get

    status = get_cluster_status(ray.get_runtime_context().gcs_address)
    # The first version of the autoscaler, which `ray start` runs, looks for requests here.
    bundles = json.loads(_internal_kv_get(AUTOSCALER_RESOURCE_REQUEST_CHANNEL) or "[]")
    cpus = sum(bundle["CPU"] for bundle in bundles)
    return cpus, sorted(node.ip_address for node in status.idle_nodes)


def keep_a_dataset_for(seconds):
    context = tammar.Context(cluster)
    dataset = context.sql("from range(1000)").compute()
    time.sleep(seconds)
    return cluster.num_node, len(dataset.to_df())


def query_in(folder, text):
    before = Path.cwd()
    os.chdir(folder)
    try:
        return query(text, {})[0].to_pylist()
    finally:
        os.chdir(before)


class TotalWithHost(Total):
    def done(self, channel):
        import ray

        return super().done(channel).append_column("host", [[ray.util.get_node_ip_address()]])


def totals_on(tag, workers=None):
    placement = tammar.TaggedCustomChannelsStrategy(1, tag)
    context = tammar.Context(workers or cluster)
    return run_graph(context, Numbers(9), TotalWithHost(), placement_strategy=placement).to_pydict()


def hosts_of_function(tag):
    def hosts(df):
        import ray

        return [ray.util.get_node_ip_address()] * len(df)

    rows = (
        tammar.Context(cluster).sql("from range(300000)").with_columns(host=hosts, worker_tag=tag)
    )
    return rows.groupby("host").agg(rows="count(*)").collect().rows()


def call_on_workers(module):
    """Returns the VALUE of a module that only the workers can import."""

    def add_value(df):
        return df.with_columns(n=importlib.import_module(module).VALUE)

    assert importlib.util.find_spec(module) is None
    stream = tammar.Context(cluster).from_arrow(pa.table({"n": [1]}))
    return stream.transform(add_value, ["n"], ["n"]).collect().item()


def through_ray_data(table):
    """Returns the table as Ray sees it, and as it comes back."""
    import ray

    context = tammar.Context(cluster)
    dataset = context.from_arrow(table).compute()
    theirs = dataset.to_ray_dataset()
    ((host, blocks),) = dataset.to_dict().items()
    return theirs.take_all(), context.read_ray_dataset(theirs).to_arrow(), host, ray.get(blocks)


def read_blocks(*blocks):
    import ray.data

    dataset = ray.data.from_arrow([pa.table(block) for block in blocks])
    return tammar.Context(cluster).read_ray_dataset(dataset).to_arrow().to_pydict()


def sum_of_computed_squares(count):
    import ray.data

    squares = ray.data.range(count).map_batches(lambda batch: {"square": batch["id"] ** 2})
    return tammar.Context(cluster).read_ray_dataset(squares).agg_sql("sum(square)").collect().item()


def refusal(function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except tammar.TammarError as error:
        return f"{type(error).__name__}: {error}"


def totals_as_on_ec2(hosts, spill_dir):
    with tammar.EC2Cluster(hosts, hosts, hosts, 1, spill_dir) as machines:
        machines.tag_instance(hosts[1], "chosen")
        assert tammar.Context(machines).get_config("spill_dir") == spill_dir
        assert "before making a Context" in refusal(machines.tag_instance, hosts[0], "late")
        totals, workers = totals_on("chosen", machines), machines._connect().workers()
    wait_until_closed(workers)
    return totals


def refusals_after_shutdown():
    import ray

    ray.shutdown()
    query = tammar.Context(cluster).sql("select 1")
    wait_until(lambda: not cluster._supervisor._thread.is_alive())
    dataset = tammar.Context().sql("select 1").compute()
    return refusal(query.to_arrow), refusal(dataset.to_ray_dataset)


def wait_until_closed(workers):
    def is_open(address):
        host, port = address.split(":")
        with socket.socket() as caller:
            return caller.connect_ex((host, int(port))) == 0

    wait_until(lambda: not any(map(is_open, workers)))
