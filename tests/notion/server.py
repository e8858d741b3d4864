"""A strict stand-in for Notion's API, version 2026-03-11, with its limits and its quirks.

with NotionServer() as notion:
    vault.configure(notion.settings())
    vault.run("publish", environment=notion.environment)
    assert notion.page("Title").texts == ["A paragraph."]
"""

import re
import threading
import time
import uuid
from email import policy
from email.parser import BytesParser
from types import SimpleNamespace
from urllib.parse import parse_qsl, quote, urlsplit

from tests.notion import rules
from tests.notion.rules import Refusal, only, require
from tests.notion.workspace import BOT, PAGES, PERSON, Workspace, plain, typed
from tests.support.loopback import LoopbackServer, Response

TOKEN = "ntn_loopback0token"
MIB = 1 << 20
_MINUTE = "2026-01-01T09:11:00.000Z"  # times are cut to the minute, so they tell no edit from another
_EMPTY = {"title": [], "rich_text": [], "multi_select": [], "date": None, "checkbox": False}
_EMPTY |= {"email": None, "phone_number": None, "relation": [], "status": {"id": "Not started"}}
_STATUSES = {"groups": [{"name": "To-do", "option_ids": ["Not started"]}, {"name": "Complete", "option_ids": ["Done"]}]}
_ROUTES = {
    "GET users/me": "me",
    "GET comments": "list_comments",
    "POST comments": "create_comment",
    "GET blocks/*": "get_block",
    "PATCH blocks/*": "update_block",
    "DELETE blocks/*": "delete_block",
    "GET blocks/*/children": "list_children",
    "PATCH blocks/*/children": "append",
    "POST pages": "create_page",
    "GET pages/*": "get_page",
    "PATCH pages/*": "update_page",
    "POST pages/*/move": "move_page",
    "POST databases": "create_database",
    "GET databases/*": "get_database",
    "PATCH databases/*": "update_database",
    "GET file_uploads": "list_uploads",
    "GET file_uploads/*": "get_upload",
    "GET data_sources/*": "get_source",
    "PATCH data_sources/*": "update_source",
    "POST data_sources/*/query": "query",
    "POST file_uploads": "create_upload",
    "POST file_uploads/*/send": "send_upload",
    "POST file_uploads/*/complete": "complete_upload",
}


def is_write(request):
    return request.method != "GET" and not urlsplit(request.path).path.endswith("/query")


def error(status, code, headers=None, **additional):
    return Response(status, Refusal(code, status, code, **additional).body, headers or {})


class NotionServer(Workspace, LoopbackServer):
    environment = {"NOTION_TOKEN": TOKEN}

    def __init__(self):
        super().__init__()
        self.requests, self.refused = [], []
        # Given each request and a function that carries it out; returns the response, or None to drop the connection.
        self.intercept = lambda request, carry_out: carry_out()
        self.stalls = lambda request: 0  # the seconds that the response is held back
        self.upload_limit = 5 * MIB
        self.is_full = False
        self.lists_later_siblings = True  # in the reply to an append
        self.names_files = True  # in their signed URLs
        self.query_lag = 0  # how many queries miss a new row
        self.query_limit = 10_000
        self.is_choosy = False  # has a firewall, and checks the URLs of media
        self.token_is_personal = False
        self.comment_capabilities = ("read", "insert")
        self.respell = None  # a function of a title
        self._unindexed = {}
        self._lock = threading.RLock()

    def settings(self, layout="tree", *lines):
        table = f'[destinations.notion]\nparent = "{self.root.id}"\nbase_url = "{self.url}"\nlayout = "{layout}"'
        return "\n".join([table, *lines, ""])

    @property
    def writes(self):
        return [request for request in self.requests if is_write(request)]

    @property
    def page_requests(self):
        """All requests but those that read or write the generation record."""
        records = [item.id for item in self.items.values() if item.is_record]
        others = [request for request in self.requests if not request.path.endswith(tuple(records))]
        return [request for request in others if "wikic · generation".encode() not in request.body]

    @property
    def page_writes(self):
        return [request for request in self.page_requests if is_write(request)]

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            response = self.intercept(request, lambda: self._carry_out(request))
        time.sleep(self.stalls(request))
        return response

    def _carry_out(self, request):
        if self.is_choosy and re.search(rb"/etc/hosts|UNION SELECT", request.body):
            return Response(403, b"<html>Sorry, you have been blocked</html>", {"content-type": "text/html"})
        try:
            if self.is_choosy and request.body.startswith(b"{"):
                rules.check_external_media(request.json)
            return Response(200, self._route(request) | {"request_id": str(uuid.uuid4())})
        except Refusal as refusal:
            self.refused.append((request.method, request.path, refusal.body["message"]))
            return Response(refusal.status, refusal.body)

    def _route(self, request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            raise Refusal("API token is invalid.", 401, "unauthorized")
        require(request.headers.get("notion-version") == "2026-03-11", "this server knows one version")
        url = urlsplit(request.path)
        path = url.path.removeprefix("/v1/")
        ids = re.findall(r"(?<=/)[0-9a-f-]{32,36}", path)
        name = _ROUTES.get(f"{request.method} {path.replace(ids[0], '*') if ids else path}")
        if name is None:
            raise Refusal("Invalid request URL.", 400, "invalid_request_url")
        if name == "send_upload":
            return self._send_upload(ids[0], request)
        require(len(request.body) <= 500_000, "Request body too large.")
        return getattr(self, f"_{name}")(*ids, request.json if request.body else dict(parse_qsl(url.query)))

    def _find(self, name, kind=None, *, to_write=False):
        item = self.items.get(str(uuid.UUID(name)))
        if item is None or kind not in (None, item.type):
            raise Refusal(f"Could not find block with ID: {name}.", 404, "object_not_found")
        require(not (to_write and item.in_trash), "Can't edit block that is archived.")
        return item

    def _me(self, _):
        if self.token_is_personal:
            return {"object": "user", "id": PERSON, "type": "person", "person": {}}
        limits = {"max_file_upload_size_in_bytes": self.upload_limit}
        return {"object": "user", "id": BOT, "type": "bot", "bot": {"workspace_limits": limits}}

    def _require_capability(self, name):
        if name not in self.comment_capabilities:
            raise Refusal("Insufficient permissions for this endpoint.", 403, "restricted_resource")

    def _list_comments(self, query):
        self._require_capability("read")
        block = self._find(query["block_id"])
        found = [SimpleNamespace(id=each["id"], json=each) for each in self.comments if each["block"] == block.id]
        return _paged(found, query, lambda comment: comment.json)

    def _create_comment(self, body):
        self._require_capability("insert")
        only(body, "parent", "discussion_id", "rich_text", "display_name")
        require(("parent" in body) != ("discussion_id" in body), "Give a parent or a discussion_id.")
        thread = body.get("discussion_id")
        name = next(c["block"] for c in self.comments if c["discussion_id"] == thread) if thread else None
        block = self._find(name or body["parent"]["block_id"], to_write=True)
        author = body["display_name"]["custom"]["name"]
        return self.add_comment(block, rules.rich_text(body["rich_text"]), BOT, author, thread)

    def _common(self, item):
        kind = {"child_page": "page_id", "data_source": "data_source_id"}.get(item.parent and item.parent.type)
        kind = kind or ("block_id" if item.parent else "workspace")
        return {
            "id": item.id,
            "parent": {"type": kind, kind: item.parent.id if item.parent else True},
            "created_time": _MINUTE,
            "last_edited_time": _MINUTE,
            "created_by": {"object": "user", "id": item.created_by},
            "last_edited_by": {"object": "user", "id": item.edited_by},
            "in_trash": item.in_trash,
        }

    def _block(self, item):
        fields = {"title": item.text} if item.type in PAGES else dict(item.fields)
        if item.type in rules.SUFFIXES:
            external, upload = fields.pop("external"), fields.pop("file_upload")
            name = quote(self.uploads[upload["id"]]["filename"]) if upload and self.names_files else item.id
            signed = {"url": f"https://files.example/{name}?signature={uuid.uuid4()}", "expiry_time": _MINUTE}
            fields |= {"type": "external", "external": external} if external else {"type": "file", "file": signed}
        has_children = bool(item.live or fields.get("synced_from"))
        described = {"object": "block", "type": item.type, item.type: fields, "has_children": has_children}
        return self._common(item) | described

    def _page(self, page):
        properties = {
            name: {"id": name, "type": kind, kind: page.fields.get(name, _EMPTY[kind])}
            for name, kind in _schema(page.parent).items()
        }
        url = f"https://app.notion.com/p/{page.id.replace('-', '')}"
        return self._common(page) | {"object": "page", "properties": properties, "url": url}

    def _get_block(self, name, _):
        return self._block(self._find(name))

    def _update_block(self, name, body):
        item = self._find(name, to_write=True)
        require(item.type not in PAGES, "Use the page endpoint.")
        only(body, item.type)
        sent = body[item.type]
        require("table_width" not in sent, "table_width should be not present")
        require("rich_text" in sent or "rich_text" not in item.fields, "rich_text should be defined")
        require(len(sent.get("cells", ())) == len(item.fields.get("cells", ())), "Number of cells must match")
        source = {"external": {}, "file_upload": {}} if sent.keys() & {"external", "file_upload"} else {}
        item.fields, item.edited_by = item.fields | source | rules.block_fields(item.type, sent, self.uploads), BOT
        item.edited_by = PERSON if self.token_is_personal else BOT
        return self._block(item)

    def _delete_block(self, name, _):
        item = self._find(name, to_write=True)
        item.trashed, item.edited_by = True, BOT
        return self._block(item)

    def _list_children(self, name, query):
        item = self._find(name)
        if item.type == "synced_block" and item.fields["synced_from"]:  # 404 if the original is not shared
            item = self._find(item.fields["synced_from"]["block_id"])
        return _paged(item.live, query, self._block)

    def _append(self, name, body):
        only(body, "children", "position")
        parent = self._find(name, to_write=True)
        require(parent.type in rules.PARENTS or parent.type == "child_page", "Block does not support children.")
        blocks = rules.new_blocks(body["children"], self.uploads, width=parent.fields.get("table_width"))
        require(blocks, "children should not be empty")
        position = body.get("position", {"type": "end"})
        if position["type"] == "after_block":
            anchor = self._find(position["after_block"]["id"], to_write=True)
            require(anchor.parent is parent, "The block to insert after is not a child of this block.")
            index = parent.children.index(anchor) + 1
        else:
            index = {"start": 0, "end": len(parent.children)}[position["type"]]
        self._require_room()
        self._insert(blocks, parent, index)
        listed = parent.children[index : None if self.lists_later_siblings else index + len(blocks)]
        return _paged([item for item in listed if not item.trashed], {}, self._block)

    def _insert(self, blocks, parent, index):
        for offset, (kind, fields, children) in enumerate(blocks):
            self._insert(children, self.make(kind, fields, parent, BOT, index + offset), 0)
            if fields.get("file_upload"):
                self.uploads[fields["file_upload"]["id"]]["expiry_time"] = None

    def _require_room(self):
        if self.is_full:
            raise Refusal("Block limit reached.", 403, "restricted_resource", block_limit="block_creation")

    def _parent(self, sent):
        only(sent, "type", "page_id", "data_source_id")
        kind = "child_page" if "page_id" in sent else "data_source"
        return self._find(sent.get("page_id") or sent["data_source_id"], kind, to_write=True)

    def _create_page(self, body):
        only(body, "parent", "properties", "children")
        parent = self._parent(body["parent"])
        fields = self._respelled(_properties(parent, body["properties"]))
        blocks = rules.new_blocks(body.get("children", []), self.uploads)
        self._require_room()
        page = self.make("child_page", fields, parent, BOT)
        self._insert(blocks, page, 0)
        self._unindexed[page] = self.query_lag
        return self._page(page)

    def _respelled(self, values):
        titles = values.keys() & {"title", "Name"} if self.respell else ()
        return values | {name: typed(self.respell(plain(values[name]))) for name in titles}

    def _get_page(self, name, _):
        return self._page(self._find(name, "child_page"))

    def _update_page(self, name, body):
        only(body, "properties", "in_trash", "erase_content")
        page = self._find(name, "child_page", to_write=body.get("in_trash") is not False)
        require(not (page.parent and page.parent.in_trash), "This page's ancestor is in the trash")
        page.fields |= self._respelled(_properties(page.parent, body.get("properties", {})))
        for block in page.live if body.get("erase_content") else ():
            block.trashed, block.edited_by = True, BOT
        page.trashed, page.edited_by = body.get("in_trash", False), BOT
        return self._page(page)

    def _move_page(self, name, body):
        only(body, "parent")
        page, parent = self._find(name, "child_page", to_write=True), self._parent(body["parent"])
        require(parent not in (page, page.parent, *page.descendants()), "A page cannot be moved there.")
        page.parent.children.remove(page)
        parent.children.append(page)
        page.parent, page.fields = parent, {next(iter(_schema(parent))): page.runs}
        return self._page(page)

    def _create_database(self, body):
        only(body, "parent", "title", "is_inline", "initial_data_source")
        require(body["parent"].get("type") == "page_id", "parent.type should be defined")
        parent, schema = self._parent(body["parent"]), _columns(body["initial_data_source"]["properties"])
        require(list(schema.values()).count("title") == 1, "A database has one title property.")
        self._require_room()
        database = self.make("child_database", {"title": rules.rich_text(body["title"])}, parent, BOT)
        self.make("data_source", schema, database, BOT)
        return self._get_database(database.id, {})

    def _get_database(self, name, _):
        database = self._find(name, "child_database")
        require(not database.fields.get("is_linked"), f"Database with ID {name} is a linked database.")
        sources = [{"id": source.id, "name": database.text} for source in database.children]
        return self._common(database) | {"object": "database", "title": database.runs, "data_sources": sources}

    def _update_database(self, name, body):
        only(body, "in_trash")
        self._find(name, "child_database").trashed = body["in_trash"]
        return self._get_database(name, {})

    def _get_source(self, name, _):
        source = self._find(name, "data_source")
        properties = {name: {"id": name, "name": name, "type": kind, kind: {}} for name, kind in source.fields.items()}
        for column in properties.values():
            column |= {"status": _STATUSES} if column["type"] == "status" else {}
        properties["Tags"]["multi_select"] = {"options": [{"id": tag, "name": tag} for tag in source.options]}
        return self._common(source) | {"object": "data_source", "properties": properties}

    def _update_source(self, name, body):
        only(body, "properties")
        source = self._find(name, "data_source", to_write=True)
        for column, sent in body["properties"].items():
            if sent is None:
                require(source.fields.pop(column, None), f"{column} is not a property that exists.")
                for row in source.children:
                    row.fields.pop(column, None)
                continue
            if (options := sent.get("multi_select", {}).get("options")) is not None:
                require(len(options) <= 100, "options.length should be ≤ `100`")
                source.options = [option["name"] for option in options]
                for row in source.children:
                    row.fields[column] = [tag for tag in row.fields.get(column, []) if tag["name"] in source.options]
            source.fields |= _columns({column: sent})
        return self._get_source(name, {})

    def _query(self, name, body):
        only(body, "filter", "start_cursor", "page_size")
        rows = [row for row in self._find(name, "data_source").live if not self._unindexed.get(row)]
        self._unindexed = {row: left - 1 for row, left in self._unindexed.items() if left}
        if "filter" in body:
            rows = [row for row in rows if _matches(row, body["filter"])]
        reply = _paged(rows[: self.query_limit], body, self._page)
        is_cut = len(rows) > self.query_limit and not reply["has_more"]
        return reply | ({"request_status": {"type": "incomplete"}} if is_cut else {})

    def _create_upload(self, body):
        only(body, "mode", "filename", "content_type", "number_of_parts")
        require(body["filename"].rpartition(".")[2].lower() in rules.SUFFIXES["file"], "Unsupported file extension.")
        require(len(body["filename"].encode()) <= 900, "filename is too long")
        require((body.get("mode") == "multi_part") == ("number_of_parts" in body), "number_of_parts needs multi_part")
        name = str(uuid.uuid4())
        self.uploads[name] = body | {"status": "pending", "expiry_time": _MINUTE, "parts": {}}
        return {"object": "file_upload", "id": name, "status": "pending"}

    def _get_upload(self, name, _):
        return {"object": "file_upload", "id": name} | {key: self.uploads[name][key] for key in ("status", "filename")}

    def _list_uploads(self, query):
        uploads = [SimpleNamespace(id=name) for name in self.uploads]
        return _paged(uploads, query, lambda upload: self._get_upload(upload.id, {}))

    def _send_upload(self, name, request):
        upload = self.uploads[str(uuid.UUID(name))]
        require(upload["status"] == "pending", "The file upload is not pending.")
        head = f"content-type: {request.headers['content-type']}\r\n\r\n".encode()
        form = BytesParser(policy=policy.HTTP).parsebytes(head + request.body).iter_parts()
        form = {part.get_param("name", header="content-disposition"): part.get_payload(decode=True) for part in form}
        require(len(form["file"]) <= min(20 * MIB, self.upload_limit), "The file is too large.")
        upload["parts"][int(form.get("part_number", 1))] = form["file"]
        if "number_of_parts" in upload:
            return {"object": "file_upload", "id": name, "status": "pending"}
        return self._complete_upload(name, {})

    def _complete_upload(self, name, _):
        upload = self.uploads[str(uuid.UUID(name))]
        parts = [part for _, part in sorted(upload["parts"].items())]
        require(len(parts) == upload.get("number_of_parts", 1), "Parts are missing.")
        require(all(len(part) >= 5 * MIB for part in parts[:-1]), "A part is too small.")
        upload |= {"status": "uploaded", "data": b"".join(parts)}
        return {"object": "file_upload", "id": name, "status": "uploaded"}


def _schema(parent):
    return parent.fields if parent and parent.type == "data_source" else {"title": "title"}


def _columns(sent):
    return {name: next(iter(column)) for name, column in sent.items()}


def _properties(parent, sent):
    schema = _schema(parent)
    only(sent, *schema)
    values = {name: rules.property_value(schema[name], value) for name, value in sent.items()}
    for tag in values.get("Tags", ()):
        parent.options += [tag["name"]] * (tag["name"] not in parent.options)
    return values


def _matches(row, condition):
    if "or" in condition:
        require(len(condition["or"]) <= 100, "filter.or.length should be ≤ `100`")
        return any(_matches(row, each) for each in condition["or"])
    return plain(row.fields.get(condition["property"], [])).lower() == condition["rich_text"]["equals"].lower()


def _paged(items, query, describe):
    size = int(query.get("page_size", 100))
    require(size <= 100, "page_size should be ≤ `100`")
    start = [item.id for item in items].index(query["start_cursor"]) if "start_cursor" in query else 0
    cursor = items[start + size].id if start + size < len(items) else None
    results = [describe(item) for item in items[start : start + size]]
    return {"object": "list", "results": results, "next_cursor": cursor, "has_more": cursor is not None}
