"""Azurite and fake-gcs-server, each behind the proxy that counts requests and injects faults.

Start them only on a host with no route out. `put` and `objects` bypass the proxy and Tammar.
"""

import base64
import json
import os
import subprocess
import time
from urllib.parse import quote
from urllib.request import Request, urlopen

import tammar
from bench.s3_server import ProxyServer

ACCOUNT = "tammartest"
ACCOUNT_KEY = base64.b64encode(b"the key of the account tammartest").decode()


class Emulator(ProxyServer):
    """An emulator of a cloud store. `root` is the location of its one bucket."""

    def start(self, folder, command, **variables):
        self.log = folder / f"{command[0]}.log"
        with self.log.open("w") as log:
            subprocess.Popen(command, env={**os.environ, **variables}, stdout=log, stderr=log)

    def wait(self):
        deadline = time.monotonic() + 90
        while True:
            try:
                return self.make_bucket()
            except Exception:
                assert time.monotonic() < deadline, self.log.read_text()
                time.sleep(0.1)

    def context(self, cluster=None, **settings):
        context = tammar.Context(cluster)
        for key, value in {**self.settings(f"127.0.0.1:{self.server_port}"), **settings}.items():
            context.set_config(key, value)
        return context

    def statements(self, without=None):
        """Returns the SQL that makes the settings, except the one whose value is `without`."""
        settings = self.settings(f"127.0.0.1:{self.server_port}")
        return "".join(f"set {key} = '{it}';" for key, it in settings.items() if it != without)


class Gcs(Emulator):
    root = "gs://lake"
    secret = "a-token-of-google"

    def __init__(self, folder):
        super().__init__("127.0.0.1:8410", "127.0.0.1:8411")
        where = ["-host", "127.0.0.1", "-port", "8411", "-public-host", "127.0.0.1"]
        self.start(folder, ["fake-gcs-server", "-scheme", "http", "-backend", "memory", *where])

    def settings(self, address):
        return {"gcs_endpoint": f"http://{address}", "gcs_token": self.secret}

    def call(self, path, data=None):
        with urlopen(Request(f"http://{self.upstream}{path}", data, {"Content-Type": "a/b"})) as it:
            return it.read()

    def make_bucket(self):
        self.call("/storage/v1/b", b'{"name": "lake"}')

    def put(self, key, data):
        self.call(f"/upload/storage/v1/b/lake/o?uploadType=media&name={quote(key, '')}", data)

    def names(self, prefix):
        listing = json.loads(self.call(f"/storage/v1/b/lake/o?prefix={quote(prefix)}"))
        return [it["name"] for it in listing.get("items", [])]

    def objects(self, prefix):
        return {
            name: self.call(f"/storage/v1/b/lake/o/{quote(name, '')}?alt=media")
            for name in self.names(prefix)
        }


class Azure(Emulator):
    root = "az://lake"
    secret = ACCOUNT_KEY

    def __init__(self, folder):
        from azure.storage.blob import ContainerClient

        super().__init__("127.0.0.1:8420", "127.0.0.1:8421")
        options = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck"]
        command = ["azurite-blob", "--blobHost", "127.0.0.1", "--blobPort", "8421", "--silent"]
        self.start(folder, [*command, *options], AZURITE_ACCOUNTS=f"{ACCOUNT}:{ACCOUNT_KEY}")
        key = {"account_name": ACCOUNT, "account_key": ACCOUNT_KEY}
        url = f"http://{self.upstream}/{ACCOUNT}"
        self.container = ContainerClient(url, "lake", key, retry_total=0)

    def settings(self, address):
        return {
            "azure_endpoint": f"http://{address}/{ACCOUNT}",
            "azure_account": ACCOUNT,
            "azure_account_key": ACCOUNT_KEY,
        }

    def make_bucket(self):
        self.container.create_container()

    def put(self, key, data, **options):
        self.container.upload_blob(key, data, overwrite=True, **options)

    def names(self, prefix):
        return list(self.container.list_blob_names(name_starts_with=prefix))

    def objects(self, prefix):
        return {name: self.container.download_blob(name).readall() for name in self.names(prefix)}
