"""Reads and writes a table's own files. In a cloud it goes through the engine's client."""

import os
import shutil
import uuid
from pathlib import Path

from tammar import _core
from tammar._lakes.planning import is_remote, without_file_scheme

OWN_PREFIX = ".tammar-"
"""Begins the names of Tammar's own files, such as drafts and the records of jobs."""


class Store:
    """Works on local paths and on URLs alike."""

    def __init__(self, access: _core.CloudAccess) -> None:
        self._access = access

    def read(self, location: str) -> bytes:
        location = without_file_scheme(location)
        if not is_remote(location):
            return Path(location).read_bytes()
        content = _core.read_object(self._access, location)
        if content is None:
            raise FileNotFoundError(f"there is no object '{location}'")
        return content

    def times(self, folder: str) -> dict[str, int]:
        """Returns when each file in `folder` was written, in nanoseconds. The folder may be
        missing.
        """
        if is_remote(folder):
            listed = _core.list_objects(self._access, folder)
            return {path.rpartition("/")[2]: nanos for path, nanos in listed}
        times = {}
        for entry in _entries(folder):
            try:
                if not entry.is_dir():
                    times[entry.name] = entry.stat().st_mtime_ns
            except FileNotFoundError:
                continue  # A writer has just renamed its draft.
        return times

    def folders(self, folder: str) -> list[str]:
        """Returns the names of the folders in `folder`, which may be missing."""
        if is_remote(folder):
            return [path.rpartition("/")[2] for path in _core.list_folders(self._access, folder)]
        return [it.name for it in _entries(folder) if it.is_dir()]

    def write(self, location: str, content: bytes, replaces: bool = False) -> bool:
        """Writes a file atomically. Returns False if its name is taken, unless it
        `replaces` that.
        """
        location = without_file_scheme(location)
        if is_remote(location):
            return _core.write_object(self._access, location, content, replaces)
        draft = _hidden_sibling(location)
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        try:
            if replaces:
                os.replace(draft, location)
            else:
                os.link(draft, location)  # Unlike a rename, it fails if the name is taken.
        except FileExistsError:
            return False
        finally:
            draft.unlink(missing_ok=True)
        return True

    def delete(self, location: str) -> None:
        location = without_file_scheme(location)
        if is_remote(location):
            _core.delete_object(self._access, location)
        else:
            Path(location).unlink(missing_ok=True)

    def delete_folder(self, folder: str) -> None:
        """Deletes a folder, atomically if it is local. Of a link, only the link goes."""
        if is_remote(folder):
            _core.delete_objects(self._access, folder)
        elif os.path.islink(folder):
            os.unlink(folder)
        else:
            shutil.rmtree(Path(folder).rename(_hidden_sibling(folder)))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """Lists a folder, which another writer may drop at any time."""
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _hidden_sibling(path: str) -> Path:
    return Path(path).with_name(f"{OWN_PREFIX}{uuid.uuid4()}")


def storage_options(access: _core.CloudAccess, location: str) -> dict[str, str]:
    """Returns the options with which deltalake reaches `location` as the engine does."""
    match _core.cloud_of(location):
        case _core.Cloud.s3:
            options = _s3_options(access)
        case _core.Cloud.gcs:
            options = _gcs_options(access.gcs)
        case _core.Cloud.azure:
            options = _azure_options(access.azure.serving(location))
        case _:
            return {}
    # The time ends the retries, so their number must not.
    options["max_retries"] = "1000000"
    options["retry_timeout"] = f"{round(access.retry_seconds * 1000)}ms"
    options["backoff_config.max_backoff"] = "4s"
    return {key: value for key, value in options.items() if value}


def _s3_options(access: _core.CloudAccess) -> dict[str, str]:
    return {
        "aws_endpoint_url": _with_scheme(access.endpoint),
        "aws_allow_http": _flag(access.endpoint.startswith("http://")),
        "aws_region": access.region or (access.endpoint and "us-east-1"),
        "aws_access_key_id": access.access_key,
        "aws_secret_access_key": access.secret_key,
        "aws_session_token": access.session_token,
        "aws_skip_signature": _flag(access.anonymous),
        "aws_request_payer": _flag(access.requester_pays),
    }


def _gcs_options(gcs: _core.GcsSettings) -> dict[str, str]:
    return {
        "google_base_url": _with_scheme(gcs.endpoint).rstrip("/"),
        "allow_http": _flag(gcs.endpoint.startswith("http://")),
        "google_bearer_token": gcs.token,
        "google_skip_signature": _flag(gcs.anonymous),
    }


def _azure_options(azure: _core.AzureSettings) -> dict[str, str]:
    return {
        # With an endpoint and no key the name is not used, but deltalake demands one.
        "azure_storage_account_name": azure.account or "unnamed",
        "azure_storage_endpoint": _with_scheme(azure.endpoint),
        "allow_http": _flag(azure.endpoint.startswith("http://")),
        "azure_storage_account_key": azure.account_key,
        "azure_storage_sas_token": "" if azure.account_key else azure.sas_token,
        "azure_skip_signature": _flag(azure.anonymous),
    }


def _with_scheme(endpoint: str) -> str:
    return endpoint if not endpoint or is_remote(endpoint) else f"https://{endpoint}"


def _flag(value: bool) -> str:
    return "true" if value else ""
