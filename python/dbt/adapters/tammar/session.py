"""The context that all of dbt's threads share."""

from contextlib import ExitStack

import tammar
from dbt.adapters.tammar.credentials import TammarCredentials, Warehouse
from tammar._conversion.quoting import quote_name


def open_context(profile: TammarCredentials, closing: ExitStack) -> tammar.Context:
    """Makes the context, and attaches the warehouses. Its cluster ends with `closing`."""
    cluster = (
        tammar.RayCluster(profile.ray) if profile.ray else tammar.LocalCluster(profile.workers)
    )
    context = tammar.Context(closing.enter_context(cluster))
    # The bars of several threads would be mixed with dbt's own lines.
    for key, value in ({"progress": False} | profile.settings).items():
        context.set_config(key, value)
    for warehouse in profile.warehouses:
        _attach(context, warehouse)
    context.sql(f"use {quote_name(profile.database)}")
    return context


def _attach(context: tammar.Context, warehouse: Warehouse) -> None:
    options = {"type": warehouse.format} | warehouse.options
    slots = ", ".join(f"{quote_name(name)} ?" for name in options)
    context.sql(
        f"attach ? as {quote_name(warehouse.database)} ({slots})",
        params=[warehouse.path, *options.values()],
    )
