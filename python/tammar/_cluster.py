class LocalCluster:
    """This process, on this machine: where a Context runs by default."""

    num_node = 1
