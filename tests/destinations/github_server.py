"""GitHub's Git Data API and git over HTTP, for one repository. It refuses whatever GitHub is not known to accept."""

import re
import threading
from base64 import b64decode, b64encode, encodebytes
from urllib.parse import parse_qs, unquote, urlsplit

from tests.destinations.bare import FOLDER_MODE
from tests.support.loopback import LoopbackServer, Response

REPO, TOKEN = "team/wiki", "test-token-5f2b"


class Refusal(Exception):
    pass


def error(status, message, headers=None):
    return Response(status, {"message": message, "documentation_url": "", "status": str(status)}, headers or {})


class GitHubServer(LoopbackServer):
    def __init__(self, bare):
        self.bare = bare
        self.requests = []  # to the API, each as "METHOD git/trees"
        self.git_requests = []
        self.intercept = lambda request, serve: serve()  # may answer in its place, or drop the reply
        self.listing_limit = 100_000  # entries
        self.tree_limit = 200  # entries in one request
        self.first_file_names_branch = True
        self.serves_git = True
        self.writes_left = 500  # in this hour
        self.is_renamed = False
        self.repository = {"full_name": REPO, "archived": False}
        self.may_push = True
        self._lock = threading.RLock()

    def table(self, more='branch = "gh-pages"'):
        return f'[destinations.github]\nrepo = "{REPO}"\nbase_url = "{self.url}"\n{more}\n'

    def take_requests(self):
        requests, self.requests = self.requests, []
        return requests

    def answer(self, request):
        if request.path.startswith(f"/{REPO}.git/"):
            return self._serve_git(request)
        route = re.sub(f"^/(repos/{REPO}|repositories/7)/?", "", request.path)
        if self.is_renamed and request.path.startswith("/repos/"):
            location = {"location": f"{self.url}/repositories/7/{route}".rstrip("/")}
            return error(301 if request.method == "GET" else 307, "Moved Permanently", location)
        self.requests.append(f"{request.method} {'/'.join(route.split('/')[:2])}")
        return self.intercept(request, lambda: self._serve(request, route))

    def _serve_git(self, request):
        self.git_requests.append(request.path)
        if not self.serves_git:
            return error(404, "Not Found")
        if request.headers["authorization"] != "Basic " + b64encode(f"x-access-token:{TOKEN}".encode()).decode():
            return error(401, "Bad credentials", {"www-authenticate": 'Basic realm="GitHub"'})
        if "git-receive-pack" in request.path and not self.may_push:
            return error(403, "Write access to repository not granted.")
        return Response(*self.bare.serve(request, request.path.removeprefix(f"/{REPO}.git"), request.body))

    def _serve(self, request, route):
        if request.headers["authorization"] not in (f"token {TOKEN}", f"Bearer {TOKEN}"):
            return error(401, "Bad credentials")
        self.writes_left -= request.method != "GET"
        if request.method != "GET" and self.writes_left < 0:
            return error(403, "You have exceeded a secondary rate limit")
        routes = {
            "GET ": lambda _: self.repository,
            "GET git/ref/heads/(.+)": self._get_ref,
            "POST git/refs": self._create_ref,
            "PATCH git/refs/heads/(.+)": self._update_ref,
            "GET git/commits/(.+)": self._get_commit,
            "POST git/commits": self._create_commit,
            "GET git/trees/(.+)": self._get_tree,
            "POST git/trees": self._create_tree,
            "GET git/blobs/(.+)": self._get_blob,
            "POST git/blobs": self._create_blob,
            "PUT contents/(.+)": self._create_file,
            "POST pages/builds": lambda _: {"status": "queued"},
        }
        with self._lock:
            if route.startswith("git/") and not self.bare.branches():
                return error(409, "Git Repository is empty.")
            for pattern, handle in routes.items():
                if match := re.fullmatch(pattern, f"{request.method} {unquote(urlsplit(route).path)}"):
                    try:
                        return Response(
                            201 if request.method in ("POST", "PUT") else 200, handle(request, *match.groups())
                        )
                    except Refusal as refusal:
                        return error(*refusal.args)
        return error(404, "Not Found")

    def _link(self, kind, sha):
        return {"sha": sha, "url": f"{self.url}/repos/{REPO}/git/{kind}s/{sha}"}

    def _require(self, kind, sha, status=422):
        found = self.bare.get(sha)
        if not found or found[0] != kind:
            raise Refusal(status, "Not Found" if status == 404 else f"{sha} is not a valid {kind}")
        return found[1]

    def _get_ref(self, _, branch):
        if not self.bare.head(branch):
            raise Refusal(404, "Not Found")
        url = f"{self.url}/repos/{REPO}/git/refs/heads/{branch}"
        commit = {"type": "commit"} | self._link("commit", self.bare.head(branch))
        return {"ref": f"refs/heads/{branch}", "url": url, "object": commit}

    def _create_ref(self, request):
        branch = request.json["ref"].removeprefix("refs/heads/")
        self._require("commit", request.json["sha"])
        if self.bare.head(branch) or branch == request.json["ref"]:
            raise Refusal(422, "Reference already exists")
        self.bare.move(branch, request.json["sha"])
        return self._get_ref(request, branch)

    def _update_ref(self, request, branch):
        self._require("commit", request.json["sha"])
        if request.json.get("force"):
            raise Refusal(422, "Cannot force-push to this branch")
        if self.bare.head(branch) not in self.bare.history(request.json["sha"]):
            raise Refusal(422, "Update is not a fast forward" if self.bare.head(branch) else "Reference does not exist")
        self.bare.move(branch, request.json["sha"])
        return self._get_ref(request, branch)

    def _get_commit(self, _, sha):
        self._require("commit", sha, 404)
        tree, parents, message = self.bare.commit(sha)
        links = {"tree": self._link("tree", tree), "parents": [self._link("commit", parent) for parent in parents]}
        return self._link("commit", sha) | links | {"message": message}

    def _create_commit(self, request):
        body = request.json
        self._require("tree", body["tree"])
        for parent in body["parents"]:
            self._require("commit", parent)
        return self._get_commit(request, self.bare.add_commit(body["tree"], body["parents"], body["message"]))

    def _get_tree(self, request, sha):
        self._require("tree", sha, 404)
        recursive = "recursive" in parse_qs(urlsplit(request.path).query, keep_blank_values=True)
        found = list(self.bare.walk(sha)) if recursive else [(n, *e) for n, e in self.bare.entries(sha).items()]
        limit = self.listing_limit if recursive else len(found)
        entries = [
            {"path": path, "mode": mode.zfill(6), "type": (kind := "tree" if mode == FOLDER_MODE else "blob")}
            | self._link(kind, entry)
            for path, mode, entry in found[:limit]
        ]
        return self._link("tree", sha) | {"truncated": len(found) > limit, "tree": entries}

    def _create_tree(self, request):
        base, entries = request.json.get("base_tree"), request.json["tree"]
        if base:
            self._require("tree", base)
        if not 0 < len(entries) <= self.tree_limit or len(request.body) > 2_500_000:
            raise Refusal(422, "Sorry, your request timed out. It's likely that your input was too large to process.")
        try:
            return self._get_tree(request, self.bare.edited(base, {e["path"]: self._blob_of(e) for e in entries}))
        except KeyError:
            raise Refusal(422, "GitRPC::BadObjectState") from None

    def _blob_of(self, entry):
        if ("sha" in entry) == bool(entry.get("content")):
            raise Refusal(422, "Must supply either tree.sha or tree.content.")
        if (entry["mode"], entry["type"]) != ("100644", "blob") or {"", "..", ".git"} & set(entry["path"].split("/")):
            raise Refusal(422, "tree.path contains a malformed path component")
        if entry.get("sha"):
            self._require("blob", entry["sha"])
        return entry["sha"] if "sha" in entry else self.bare.add("blob", entry["content"].encode())

    def _get_blob(self, _, sha):
        content = encodebytes(self._require("blob", sha, 404)).decode()
        return self._link("blob", sha) | {"encoding": "base64", "content": content}

    def _create_blob(self, request):
        content = request.json["content"]
        data = b64decode(content, validate=True) if request.json["encoding"] == "base64" else content.encode()
        return self._link("blob", self.bare.add("blob", data))

    def _create_file(self, request, path):
        branch = request.json.get("branch", self.bare.default_branch)
        may_start = not self.bare.branches() and (self.first_file_names_branch or branch == self.bare.default_branch)
        if not (self.bare.head(branch) or may_start):
            raise Refusal(404, f"Branch {branch} not found")
        if path in self.bare.files(branch):
            raise Refusal(422, '"sha" wasn\'t supplied.')
        commit = self.bare.write(branch, {path: b64decode(request.json["content"])})
        return {"content": {"path": path}, "commit": self._link("commit", commit)}
