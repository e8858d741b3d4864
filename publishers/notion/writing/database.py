"""Makes the database of the database layout, and keeps its schema to what the public notes need."""

from compiler.engine.hashing import digest
from compiler.problems import Problem
from publishers.log.journal import Journal
from publishers.notion.columns import TAGS, column_for, label, labels_on, schema
from publishers.notion.connection import Connection
from publishers.notion.limits import MAX_ITEMS, MAX_TEXT, pieces
from publishers.notion.logged import DATABASE, LABEL, Database
from publishers.notion.register import Register
from publishers.notion.wire import Json, bare, dashed


def prepare_database(notion: Connection, register: Register, journal: Journal, *, check: bool) -> None:
    """Before any row is written. A listed property has a column only while a public note has the property."""
    settings, database = register.context.wiki.settings, register.database
    labels = register.outline.labels
    journal.done(LABEL, dict.fromkeys(sorted(labels - journal.live.known(LABEL, bool).keys()), True))
    listed = [name for name in settings.content.properties if label(column_for(name)) in labels]
    types = schema(register.context.project, listed)
    wanted: Json = {name: {kind: {}} for name, kind in types.items()}
    version = digest(types)[:12]
    if database is None:
        body = {
            "parent": {"type": "page_id", "page_id": dashed(register.root_id)},
            "title": [{"text": {"content": text}} for text in pieces(settings.site.title or "Wiki", MAX_TEXT)],
            "initial_data_source": {"properties": wanted},
        }
        journal.intend(DATABASE, {"": Database("", "", version)})
        made = notion.write("POST", "databases", body)
        database = Database(bare(made["id"]), bare(made["data_sources"][0]["id"]), version)
    elif check or database.schema != version:
        present = (notion.get(f"data_sources/{database.source}") or {}).get("properties", {})
        if lacking := {name: kind for name, kind in wanted.items() if name not in present and "title" not in kind}:
            journal.intend(DATABASE, {"": database})
            notion.write("PATCH", f"data_sources/{database.source}", {"properties": lacking})
    register.database = Database(database.id, database.source, version)
    journal.done(DATABASE, journal.differences(DATABASE, {"": register.database}))


def prune_schema(notion: Connection, register: Register, journal: Journal, *, is_complete: bool) -> list[Problem]:
    """After the rows are written: takes out the tags and listed properties that wikic put there and no row has.

    Their names may have turned private. Until the publish `is_complete`, those that must stay are tried again.
    """
    database, unwanted = register.database, register.unwanted_labels()
    if not (database and unwanted):
        return []
    journal.done(
        LABEL, journal.differences(LABEL, dict.fromkeys(sorted(register.labels | register.outline.labels), True))
    )
    source = notion.live(f"databases/{database.id}") and notion.get(f"data_sources/{database.source}")
    columns = source["properties"] if source else {}
    options = (columns.get(TAGS, {}).get("multi_select") or {}).get("options", [])
    present = unwanted & {*map(label, columns), *(label(TAGS, option["name"]) for option in options)}
    in_use = _in_use(notion, database, present) if present else set()
    doomed, problems = present - in_use, []
    changes: Json = {name: None for name in columns if label(name) in doomed}
    kept = [option for option in options if label(TAGS, option["name"]) not in doomed]
    if len(options) > len(kept) > MAX_ITEMS:
        cure = f"delete the options of {TAGS} that no row has, in Notion"
        message = f"a tag that no public note has stays, since Notion takes no list of over {MAX_ITEMS} options; {cure}"
        problems.append(Problem("tag-stays", message, path="wikic.toml"))
    elif len(options) > len(kept):
        named = [{key: option[key] for key in ("id", "name") if key in option} for option in kept]
        changes[TAGS] = {"multi_select": {"options": named}}
    if register.outline.layout == "tree" or not register.outline.briefs:  # `prepare_database` has not seen this change
        database = Database(database.id, database.source, "")
    if changes:
        journal.intend(DATABASE, {"": database})
        notion.write("PATCH", f"data_sources/{database.source}", {"properties": changes})
    journal.done(DATABASE, journal.differences(DATABASE, {"": database}))
    journal.done(LABEL, dict.fromkeys(sorted(unwanted if is_complete else unwanted - in_use)))
    return problems


def _in_use(notion: Connection, database: Database, labels: set[str]) -> set[str]:
    """A query may lag, so each row that seems to have one is read itself."""
    rows, is_all = notion.rows(database.source, {})
    found: set[str] = set()
    for row in rows:
        if labels_on(row, row["properties"]) & (labels - found) and (now := notion.live(f"pages/{row['id']}")):
            found |= labels_on(now, now["properties"]) & labels
    return found if is_all else labels


def restore_database(notion: Connection, register: Register, journal: Journal) -> None:
    """One that was deleted for good is forgotten, with its rows, and so made again."""
    if database := register.database:
        found = notion.get(f"databases/{database.id}")
        if found is None:
            register.database = None
            register.pages = {key: sent for key, sent in register.pages.items() if sent.parent != database.source}
        elif found.get("in_trash"):
            journal.intend(DATABASE, {"": database})
            notion.write("PATCH", f"databases/{database.id}", {"in_trash": False})
