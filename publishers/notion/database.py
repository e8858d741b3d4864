"""The database of the database layout: creating it, adding the columns that public notes need, and pruning the rest."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property, partial

from msgspec.structs import replace

from publishers.log import Journal
from publishers.notion.connection import Connection, Failed, retry_unconfirmed
from publishers.notion.desired_tree import property_names
from publishers.notion.document import TAGS, column_for, label, schema
from publishers.notion.limits import MAX_ITEMS, MAX_TEXT, split_text
from publishers.notion.log import DATABASE, LABEL, SENT, LoggedDatabase, encrypt_labels, encrypt_page
from publishers.notion.remote_state import RemoteState
from publishers.notion.wire import Json, bare_id, column_hash, dashed_ids, labels_on


def prepare_database(notion: Connection, remote: RemoteState, journal: Journal, *, check: bool) -> None:
    """Create the database or add its missing columns. Call this before any row is written.

    A listed property has a column only while a public note has the property. With `check`, the columns are read back
    even if the log says that they are right.
    """
    settings, database = remote.context.wiki.settings, remote.database
    labels = remote.desired.labels
    log_labels(remote, journal, remote.labels | labels)
    listed = [name for name in property_names(remote.context.wiki) if label(column_for(name)) in labels]
    types = schema(remote.context.project, listed)
    wanted: Json = {name: {kind: {}} for name, kind in types.items()}
    version = remote.cipher.fingerprint(types)
    if database is None:
        body = {
            "parent": {"type": "page_id", "page_id": dashed_ids(remote.root_id)},
            "title": [{"text": {"content": text}} for text in split_text(settings.site.title or "Wiki", MAX_TEXT)],
            "initial_data_source": {"properties": wanted},
        }
        journal.intend(DATABASE, {"": LoggedDatabase("", "", version)})
        made = notion.write("POST", "databases", body)
        database = LoggedDatabase(bare_id(made["id"]), bare_id(made["data_sources"][0]["id"]), version)
    elif check or database.schema != version:
        present = (notion.get(f"data_sources/{database.source}") or {}).get("properties", {})
        if missing := {name: kind for name, kind in wanted.items() if name not in present and "title" not in kind}:
            journal.intend(DATABASE, {"": database})
            notion.write("PATCH", f"data_sources/{database.source}", {"properties": missing})
    remote.database = LoggedDatabase(database.id, database.source, version)
    journal.done(DATABASE, journal.differences(DATABASE, {"": remote.database}))


def log_labels(remote: RemoteState, journal: Journal, labels: set[str]) -> None:
    """Log that wikic may have put exactly these tags and properties into the schema."""
    journal.done(LABEL, journal.differences(LABEL, encrypt_labels(remote.cipher, labels)))


def restore_database(notion: Connection, remote: RemoteState, journal: Journal) -> None:
    """Take the database out of the trash. One that was deleted for good is forgotten, and so made again."""
    if database := remote.database:
        found = notion.get(f"databases/{database.id}")
        if found is None:
            remote.database = None
            remote.pages = {key: sent for key, sent in remote.pages.items() if sent.parent != database.source}
        elif found.get("in_trash"):
            journal.intend(DATABASE, {"": database})
            notion.write("PATCH", f"databases/{database.id}", {"in_trash": False})


def prune_schema(notion: Connection, remote: RemoteState, journal: Journal, failed: Collection[str]) -> None:
    """Remove the columns and tags that wikic made and no longer needs, since their names may be private.

    Call this after the rows are written. One that a person has put on a row stays. One that is left on a `failed` page
    goes all the same.
    """
    if remote.database and remote.unwanted_labels():
        log_labels(remote, journal, remote.labels | remote.desired.labels)
        retry_unconfirmed(notion, lambda: _SchemaPruning(notion, remote, journal, failed).run())
        log_labels(remote, journal, remote.desired.labels)


class _SchemaPruning:
    """One try at `prune_schema`, which begins by reading the schema back."""

    def __init__(self, notion: Connection, remote: RemoteState, journal: Journal, failed: Collection[str]) -> None:
        assert remote.database
        self._notion, self._remote, self._journal, self._database = notion, remote, journal, remote.database
        self._keys = {sent.id: key for key, sent in remote.pages.items() if sent.parent == self._database.source}
        self._failed = {row_id for row_id, key in self._keys.items() if key in failed}

    def run(self) -> None:
        """Remove the unwanted columns and tags that no row uses."""
        notion, remote, database = self._notion, self._remote, self._database
        source = notion.live(f"databases/{database.id}") and notion.get(f"data_sources/{database.source}")
        columns = source["properties"] if source else {}
        options = (columns.get(TAGS, {}).get("multi_select") or {}).get("options", [])
        present = remote.unwanted_labels() & {*map(label, columns), *_labels(options)}
        rows = self._rows_with(present) if present else {}
        unwanted = present.difference(*(_labels_on(row) for row_id, row in rows.items() if row_id not in self._failed))
        changes: Json = {name: None for name in columns if label(name) in unwanted}
        kept, displaced = _without(options, unwanted), set[str]()
        if len(kept) < len(options):
            # Notion takes no list of over 100 options and drops those that are left out, but a row can add one back.
            if len(kept) > MAX_ITEMS:
                kept.sort(key=self._cost_of_dropping, reverse=True)
                displaced = _labels(kept[MAX_ITEMS:])
                rows |= self._rows_with(displaced)
            changes[TAGS] = {"multi_select": {"options": [_fields(each, "id", "name") for each in kept[:MAX_ITEMS]]}}
        if remote.desired.layout == "tree" or not remote.desired.manifests:  # `prepare_database` has not seen this
            database = LoggedDatabase(database.id, database.source, "")
        if changes:
            self._journal.intend(DATABASE, {"": database})
            self._change(changes, rows, unwanted, displaced)
        self._journal.done(DATABASE, self._journal.differences(DATABASE, {"": database}))

    def _change(self, changes: Json, rows: dict[str, Json], unwanted: set[str], displaced: set[str]) -> None:
        """Change the schema, and give the displaced tags back to their rows."""
        notion, path = self._notion, f"data_sources/{self._database.source}"
        for row_id, row in rows.items():
            if row_id in self._keys and _labels(_tags_on(row)) & (unwanted | displaced):
                self._expect_tags(self._keys[row_id], _without(_tags_on(row), unwanted | displaced))
        if not displaced:
            notion.write("PATCH", path, {"properties": changes})
            return
        # Each of these writes is simply repeated, since reading back would no longer show what the rows had.
        retry_unconfirmed(notion, partial(notion.write, "PATCH", path, {"properties": {TAGS: changes.pop(TAGS)}}))
        for row_id, row in rows.items():
            if _labels(_tags_on(row)) & displaced:
                self._restore_tags(row_id, _without(_tags_on(row), unwanted))
        if changes:
            notion.write("PATCH", path, {"properties": changes})

    def _expect_tags(self, key: str, tags: list[Json]) -> None:
        """Log that the row is about to have only these tags, so that no later run takes that for a person's edit."""
        sent = self._remote.pages[key]
        expected = replace(sent, version="", columns=sent.columns | {TAGS: column_hash({"multi_select": tags})})
        self._journal.intend(SENT, {key: encrypt_page(self._remote.cipher, expected)})

    def _restore_tags(self, row_id: str, tags: list[Json]) -> None:
        body = {"properties": {TAGS: {"multi_select": [_fields(tag, "name", "color") for tag in tags]}}}
        retry_unconfirmed(self._notion, partial(self._notion.write, "PATCH", f"pages/{row_id}", body))
        if row_id in self._keys and row_id not in self._failed:
            key = self._keys[row_id]
            self._journal.done(SENT, {key: encrypt_page(self._remote.cipher, self._remote.pages[key])})

    def _cost_of_dropping(self, option: Json) -> tuple[bool, int]:
        """Rank people's tags highest, which wikic could not restore after a crash, and then the most used."""
        own, theirs = self._uses
        name = label(TAGS, option["name"])
        return bool(theirs[name] or not own[name]), own[name] + theirs[name]

    @cached_property
    def _uses(self) -> tuple[Counter[str], Counter[str]]:
        """Count the rows that have each label from their notes, and those that people gave it."""
        manifests = self._remote.desired.manifests
        own, theirs = Counter(name for manifest in manifests.values() for name in manifest.labels), Counter[str]()
        for row_id, row in self._listed.items():
            manifest = manifests.get(self._keys.get(row_id, ""))
            theirs.update(_labels_on(row).difference(manifest.labels if manifest else ()))
        return own, theirs

    @cached_property
    def _listed(self) -> dict[str, Json]:
        with suppress(Failed):  # a name that may be private goes even if nobody can tell who else uses it
            return {bare_id(row["id"]): row for row in self._notion.rows(self._database.source, {})[0]}
        return {}

    def _rows_with(self, labels: set[str]) -> dict[str, Json]:
        """Return the rows that have any of the labels. A query may lag or stop short, so each is read itself."""
        manifests = self._remote.desired.manifests
        ids = {row_id for row_id, row in self._listed.items() if _labels_on(row) & labels}
        ids |= {row_id for row_id, key in self._keys.items() if key in manifests and labels & {*manifests[key].labels}}
        rows = {row_id: self._read_row(row_id) for row_id in sorted(ids)}
        return {row_id: row for row_id, row in rows.items() if row and _labels_on(row) & labels}

    def _read_row(self, row_id: str) -> Json | None:
        try:
            return self._notion.live(f"pages/{row_id}")
        except Failed:
            if row_id not in self._listed:
                raise
            return self._listed[row_id]


def _labels(options: list[Json]) -> set[str]:
    return {label(TAGS, option["name"]) for option in options}


def _labels_on(row: Json) -> set[str]:
    return labels_on(row, row["properties"])


def _tags_on(row: Json) -> list[Json]:
    return row["properties"].get(TAGS, {}).get("multi_select") or []


def _without(options: list[Json], labels: set[str]) -> list[Json]:
    return [option for option in options if label(TAGS, option["name"]) not in labels]


def _fields(option: Json, *names: str) -> Json:
    return {name: option[name] for name in names if name in option}
