"""Loads Ray, which is an extra and slow to import."""

from typing import Any

from tammar._errors import QueryError, ResourceError


def import_ray() -> Any:
    try:
        import ray
    except ImportError as error:
        raise ResourceError(f"this needs Ray; install the extra tammar[ray] ({error})") from error
    return ray


def connected_ray() -> Any:
    """Returns Ray if it is connected. Otherwise most of its calls would start a new Ray here."""
    ray = import_ray()
    if not ray.is_initialized():
        raise QueryError("this process is not connected to Ray; make a RayCluster or call ray.init")
    return ray
