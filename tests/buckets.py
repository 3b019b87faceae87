"""A real S3 server on this machine, and an environment in which nothing is sent anywhere else."""

import os
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import boto3
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server

KEY, SECRET, REGION = "AKIADUMMYKEY", "dummy/Secret+Value", "us-east-1"


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass


class Server:
    def __init__(self):
        self._moto = DomainDispatcherApplication(create_backend_app)
        self.sent = []
        """The path and the size of each answer to a GET."""
        self.refuses = lambda request: False
        self.http = make_server("127.0.0.1", 0, self._answer, threaded=True, request_handler=_Quiet)
        self.endpoint = f"http://127.0.0.1:{self.http.port}"

    def _answer(self, request, respond):
        if self.refuses(request):
            body = f"<Error><Code>AccessDenied</Code><Message>No: {KEY} {SECRET}</Message></Error>".encode()
            respond("403 Forbidden", [("Content-Length", str(len(body)))])
            return [b"" if request["REQUEST_METHOD"] == "HEAD" else body]
        body = b"".join(self._moto(request, respond))
        if request["REQUEST_METHOD"] == "GET":
            self.sent.append((request["PATH_INFO"], len(body)))
        return [body]


@contextmanager
def serving():
    server = Server()
    Thread(target=server.http.serve_forever, daemon=True).start()
    yield server
    server.http.shutdown()
    server.http.server_close()


class Bucket:
    def __init__(self, server, name, monkeypatch):
        for variable in [each for each in os.environ if each.startswith("AWS_") or each.lower().endswith("_proxy")]:
            monkeypatch.delenv(variable)
        settings = {"ENDPOINT_URL": server.endpoint, "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET}
        settings |= {"DEFAULT_REGION": REGION, "EC2_METADATA_DISABLED": "true"}
        settings |= {"CONFIG_FILE": os.devnull, "SHARED_CREDENTIALS_FILE": os.devnull}
        for variable, value in settings.items():
            monkeypatch.setenv(f"AWS_{variable}", value)
        server.sent, server.refuses = [], lambda request: False
        self.server, self.name, self.uri = server, name, f"s3://{name}"
        self.client = boto3.Session().client("s3", endpoint_url=server.endpoint, region_name=REGION)
        self.client.create_bucket(Bucket=name)

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)
        return f"{self.uri}/{key}"

    def upload(self, path, under="team"):
        """A file, or a folder with all that it holds."""
        for file in filter(Path.is_file, [Path(path), *Path(path).rglob("*")]):
            self.put(f"{under}/{file.as_posix()}", file.read_bytes())
        return f"{self.uri}/{under}/{path}"
