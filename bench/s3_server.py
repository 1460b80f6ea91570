"""SeaweedFS behind a proxy that counts requests and injects faults.

Start it only on a host with no route out.
"""

import http.client
import os
import socket
import struct
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ACCESS_KEY, SECRET_KEY = "tammar-test-access", "tammar-test-secret"
SERVER, PROXY = "127.0.0.1:8333", "127.0.0.1:8400"


class Proxy(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        proxy = self.server
        body = self.read_body()
        with proxy.lock:
            proxy.requests.append((self.command, self.path))
            fault = proxy.choose_fault(self)
            proxy.waiting += 1
            proxy.most_at_once = max(proxy.most_at_once, proxy.waiting)
        time.sleep(proxy.delay)
        with proxy.lock:
            proxy.waiting -= 1
        if fault == "reset":
            self.reset()
            return
        if isinstance(fault, int):
            # The reply quotes the credentials, as those of some servers do.
            said = f"{self.headers['Host']} {self.headers['Authorization']} {SECRET_KEY}"
            code = "SlowDown" if fault == 503 else "AccessDenied"
            data = f"<Error><Code>{code}</Code><Message>{said}</Message></Error>".encode()
            self.answer(fault, [("Content-Length", len(data))], data)
            return
        upstream = http.client.HTTPConnection(proxy.upstream)
        is_chunked = "Transfer-Encoding" in self.headers
        del self.headers["Expect"]
        upstream.request(self.command, self.path, body, self.headers, encode_chunked=is_chunked)
        reply = upstream.getresponse()
        data = reply.read()
        headers = [it for it in reply.getheaders() if it[0].lower() != "transfer-encoding"]
        if reply.getheader("Content-Length") is None:
            headers.append(("Content-Length", len(data)))
        with proxy.lock:
            proxy.bytes_sent += len(data)
        if fault == "lost":
            self.reset()
            return
        self.answer(reply.status, headers, data[: len(data) // 2] if fault == "cut" else data)
        self.close_connection = fault == "cut"

    do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = forward

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()
        self.close_connection = True

    def read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2])
        return b"".join(chunks)

    def answer(self, status, headers, data):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(b"" if self.command == "HEAD" else data)

    def log_message(self, *message):
        pass


class ProxyServer(ThreadingHTTPServer):
    """A proxy whose `choose_fault` takes a request, and returns the fault to inject or None.

    A fault is an HTTP status, "cut" for half a reply, "reset" before the server hears of the
    request, or "lost" for a reset after the server has carried it out.
    """

    request_queue_size = 128

    def __init__(self, address, upstream):
        super().__init__(("127.0.0.1", int(address.partition(":")[2])), Proxy)
        self.upstream = upstream
        self.lock = threading.Lock()
        self.waiting = 0
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.requests = []
        self.bytes_sent = 0
        self.most_at_once = 0
        self.delay = 0
        self.choose_fault = lambda request: None

    def count(self, method):
        return sum(request[0] == method for request in self.requests)


class S3(ProxyServer):
    def __init__(self, folder):
        import pyarrow.fs

        super().__init__(PROXY, SERVER)
        keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
        # SeaweedFS's services talk through sockets in /tmp, named by their ports, so two servers
        # would mix up their files. Each gets its own /tmp, which may hide the program's path.
        script = 'exec 3<"$(command -v weed)" && mount --bind "$0" /tmp && exec /dev/fd/3 "$@"'
        command = ["unshare", "--mount", "sh", "-c", script, folder]
        command += ["server", "-dir=/tmp", "-ip=127.0.0.1", "-s3"]
        with open(folder / "log", "w") as log:
            subprocess.Popen(
                [*command, "-master.peers=none", "-master.volumeSizeLimitMB=256", "-volume.max=50"],
                env={**os.environ, **keys},
                stdout=log,
                stderr=log,
            )
        self.files = pyarrow.fs.S3FileSystem(
            access_key=ACCESS_KEY,
            secret_key=SECRET_KEY,
            endpoint_override=f"http://{SERVER}",
            region="us-east-1",
            allow_bucket_creation=True,
        )
        deadline = time.monotonic() + 90
        while True:
            try:
                self.files.create_dir("lake")
                self.put("lake/ready", b"yes")
                return
            except OSError:
                assert time.monotonic() < deadline, (folder / "log").read_text()
                time.sleep(0.2)

    def put(self, path, data):
        with self.files.open_output_stream(path, compression=None) as out:
            out.write(data)

    def objects(self, folder):
        """Returns the bytes of each object in the folder, including the hidden ones."""
        import pyarrow.fs

        selector = pyarrow.fs.FileSelector(folder, allow_not_found=True, recursive=True)
        paths = sorted(it.path for it in self.files.get_file_info(selector) if it.is_file)
        return {path: self.files.open_input_file(path).read() for path in paths}

    @staticmethod
    def context(cluster=None, **settings):
        import tammar

        context = tammar.Context(cluster)
        keys = {"s3_access_key": ACCESS_KEY, "s3_secret_key": SECRET_KEY}
        for key, value in {"s3_endpoint": f"http://{PROXY}", **keys, **settings}.items():
            context.set_config(key, value)
        return context
