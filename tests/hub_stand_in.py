"""A Hub on loopback: the routes that the real client needs to upload a model and download it."""

import base64
import hashlib
import json
import re
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import yaml
from huggingface_hub import constants

TOKEN = "hf_plantedTokenForTests"
READ_TOKEN = "hf_plantedTokenThatReads"
REPO = r"(?P<id>[\w.-]+/[\w.-]+?)"


class Refusal(Exception):
    """A status, a message, and perhaps the Hub's error code."""


@dataclass
class Repo:
    private: bool = True
    files: dict = field(default_factory=dict)

    @property
    def sha(self):
        return digest(
            repr(sorted((name, digest(data)) for name, data in self.files.items())).encode()
        )


def digest(data):
    return hashlib.sha1(data).hexdigest()


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs = {}, {}
        self.requests = []  # each one's method, path and body
        self.failures = {}  # a part of a path, and the status that it gets

    def received(self):
        """Every byte that was sent but the headers, with the files decoded."""
        files = [data for repo in self.repos.values() for data in repo.files.values()]
        return b"\n".join([*(path.encode() + body for _, path, body in self.requests), *files])


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        path = self.path.partition("?")[0]
        self.server.requests.append((self.command, self.path, self.body))
        status, self.extra = 200, {}
        try:
            content = self.route(path)
        except Refusal as refusal:
            status, message, *code = refusal.args
            content = {"error": message, "url": self.server.url + "/" + getattr(self, "id", "")}
            self.extra = {"X-Error-Message": message, "X-Error-Code": "".join(code), **self.extra}
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (self.extra | {"Content-Length": len(data)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass

    def route(self, path):
        for part, status in self.server.failures.items():
            if part in path:
                raise Refusal(status, "planted failure")
        routes = {
            "/api/whoami-v2": self.whoami,
            "/api/repos/create": self.create,
            "/api/validate-yaml": self.validate,
            r"/blobs/(?P<oid>\w+)": self.store,
            rf"/api/models/{REPO}(/revision/\w+)?": self.info,
            rf"/api/models/{REPO}/tree/\w+": self.tree,
            rf"/api/models/{REPO}/auth-check/write": self.writable,
            rf"/api/models/{REPO}/preupload/main": self.preupload,
            rf"/api/models/{REPO}/commit/main": self.commit,
            rf"/{REPO}\.git/info/lfs/objects/batch": self.batch,
            rf"/{REPO}/resolve/\w+/(?P<name>.+)": self.resolve,
        }
        for pattern, action in routes.items():
            if match := re.fullmatch(pattern, path):
                return action(**match.groupdict())
        raise Refusal(404, "Not found", "EntryNotFound")

    def whoami(self):
        if self.token not in (TOKEN, READ_TOKEN):
            raise Refusal(401, "Invalid credentials in Authorization header")
        token = {"role": "write" if self.token == TOKEN else "read"}
        return {"name": "me", "orgs": [{"name": "team"}], "auth": {"accessToken": token}}

    def writable(self, id):
        self.whoami()
        if self.token != TOKEN or id.partition("/")[0] not in ("me", "team"):
            raise Refusal(403, "You have no right to write here")
        return {}

    def repo(self, id):
        repo = self.server.repos.get(id)
        if repo is None or (repo.private and self.token not in (TOKEN, READ_TOKEN)):
            raise Refusal(404 if self.token else 401, "Repository not found", "RepoNotFound")
        return repo

    def create(self):
        asked = json.loads(self.body)
        self.id = f"{asked['organization']}/{asked['name']}"
        self.writable(self.id)
        if self.id in self.server.repos:
            raise Refusal(409, "You already created this model repo")
        self.server.repos[self.id] = Repo(private=asked.get("visibility") == "private")
        return {"url": f"{self.server.url}/{self.id}"}

    def validate(self):
        if match := re.match(r"---\n(.*?)\n---\n", json.loads(self.body)["content"], re.S):
            assert isinstance(yaml.safe_load(match[1]), dict)
        return {}

    def info(self, id):
        repo = self.repo(id)
        siblings = [{"rfilename": name} for name in repo.files]
        return {"id": id, "sha": repo.sha, "private": repo.private, "siblings": siblings}

    def tree(self, id):
        return [
            {"type": "file", "path": name, "size": len(data), "oid": digest(data)}
            for name, data in self.repo(id).files.items()
        ]

    def resolve(self, id, name):
        repo = self.repo(id)
        self.extra["X-Repo-Commit"] = repo.sha
        if name not in repo.files:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        self.extra["ETag"] = f'"{digest(repo.files[name])}"'
        return repo.files[name]

    def preupload(self, id):
        self.writable(id)
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(".safetensors") else "regular" for path in paths}
        return {
            "files": [{"path": p, "uploadMode": modes[p], "shouldIgnore": False} for p in paths]
        }

    def batch(self, id):
        objects = json.loads(self.body)["objects"]
        for item in objects:
            item["actions"] = {"upload": {"href": f"{self.server.url}/blobs/{item['oid']}"}}
        return {"objects": objects}

    def store(self, oid):
        self.server.blobs[oid] = self.body
        return {}

    def commit(self, id):
        self.writable(id)
        repo = self.repo(id)
        header, *lines = map(json.loads, self.body.splitlines())
        assert header["value"]["parentCommit"] == repo.sha
        for line in lines:
            item = line["value"]
            if line["key"] == "deletedFile":
                del repo.files[item["path"]]
            elif line["key"] == "lfsFile":
                repo.files[item["path"]] = self.server.blobs[item["oid"]]
            else:
                repo.files[item["path"]] = base64.b64decode(item["content"])
        return {"commitUrl": f"{self.server.url}/{id}/commit/{repo.sha}", "commitOid": repo.sha}


@contextmanager
def serving(monkeypatch, home):
    """Point the client at a new stand-in, here and in child processes, with a home of its own."""
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        shared = {"HF_HUB_CACHE": str(home / "hub"), "HF_TOKEN_PATH": str(home / "token")}
        # A timeout of weeks, which the caller may have set for a mirror, overflows the HTTP client.
        shared["HF_HUB_ETAG_TIMEOUT"] = constants.DEFAULT_ETAG_TIMEOUT
        environment = {"HF_HOME": str(home), "HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN}
        for name, value in (shared | environment | {"HF_HUB_DISABLE_XET": "1"}).items():
            monkeypatch.setenv(name, str(value))
        for name in ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HUGGING_FACE_HUB_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        settings = {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_OFFLINE": False,
        }
        for name, value in (shared | settings).items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", hub.url)
        no_waits = SimpleNamespace(**vars(time) | {"sleep": lambda _: None})  # between retries
        monkeypatch.setattr("huggingface_hub.utils._http.time", no_waits)
        yield hub
        hub.shutdown()
