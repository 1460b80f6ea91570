"""Carries the settings of the clouds between a context and PyIceberg's properties."""

from collections.abc import Mapping
from typing import Any

from tammar import _core
from tammar._lakes.iceberg_files import StoreFiles
from tammar._lakes.store import Store

_PROPERTIES = {
    "endpoint": "s3.endpoint",
    "region": "s3.region",
    "access_key": "s3.access-key-id",
    "secret_key": "s3.secret-access-key",
    "session_token": "s3.session-token",
}
"""PyIceberg's names for the settings of S3."""

_GIVEN = "tammar.given"


class CatalogFiles(StoreFiles):
    """The FileIO of a catalog that writes its tables' metadata itself. PyIceberg constructs it.

    PyIceberg's own need further packages for Azure, and have other retries.
    """

    def __init__(self, properties: dict[str, Any]) -> None:
        super().__init__(Store(access_for(properties, properties[_GIVEN], False)))
        self.properties = properties


def properties_of(access: _core.CloudAccess) -> dict[str, Any]:
    """Returns the properties with which a catalog reaches its files as the engine does."""
    return {"py-io-impl": f"{__name__}.{CatalogFiles.__name__}", _GIVEN: access}


def access_for(
    properties: Mapping[str, Any], given: _core.CloudAccess, is_remote: bool
) -> _core.CloudAccess:
    """Combines the settings that a catalog hands out for a table with the `given` ones."""
    own = {
        setting: properties.get(name) or properties.get(name.replace("s3.", "client."))
        for setting, name in _PROPERTIES.items()
    }
    is_anonymous = str(properties.get("s3.anonymous")).lower() == "true"
    # The keys come all from one place.
    has_identity = is_anonymous or bool(own["access_key"])
    context = _core.Context(1, 1)
    for setting, value in own.items():
        inherits = not value if setting in ("endpoint", "region") else not has_identity
        context.set_config(f"s3_{setting}", getattr(given, setting) if inherits else value or "")
    context.set_config("s3_anonymous", is_anonymous if has_identity else given.anonymous)
    context.set_config("s3_requester_pays", given.requester_pays)
    context.set_config("s3_retry_seconds", given.retry_seconds)
    for setting, value in _gcs_and_azure_settings(properties, given).items():
        context.set_config(setting, value)
    return _core.s3_access(context, is_remote)


def _gcs_and_azure_settings(
    properties: Mapping[str, Any], given: _core.CloudAccess
) -> dict[str, str | bool]:
    """Returns the `given` settings of these clouds, overridden by the table's properties."""
    gcs, azure = given.gcs, given.azure
    settings: dict[str, str | bool] = {
        "gcs_endpoint": properties.get("gcs.service.host") or gcs.endpoint,
        "gcs_token": properties.get("gcs.oauth2.token") or gcs.token,
        "gcs_anonymous": gcs.anonymous and not properties.get("gcs.oauth2.token"),
        "azure_account": azure.account,
        "azure_endpoint": azure.endpoint,
        "azure_account_key": azure.account_key,
        "azure_sas_token": azure.sas_token,
        "azure_anonymous": azure.anonymous,
    }
    account = properties.get("adls.account-name", "")
    key, token = properties.get("adls.account-key", ""), properties.get("adls.sas-token", "")
    # A REST catalog hands out a signature under the name of its account's host.
    for name, value in properties.items():
        if name.startswith("adls.sas-token."):
            account, token = name.split(".")[2], value
    if account and account != azure.account:
        settings["azure_account"] = account
        if azure.account:
            settings.update(azure_endpoint="", azure_account_key="", azure_sas_token="")
    if key or token:
        settings.update(azure_account_key=key, azure_sas_token=token, azure_anonymous=False)
    return settings
