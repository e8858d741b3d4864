"""The official client against `wikic mcp`."""

import re
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

import wikic
from tests.support.vault import REPOSITORY, WEBSITE, Vault, write_marks

LONG = "\n\n".join(f"Paragraph {number} is about nothing much. " * 20 for number in range(40))
NOTES = {
    "Bees.md": "---\nstatus: done\nSECRETkey: SECRET\nsalary: 90\nboss: '[[Hive]]'\ntags: insect\n---\n"
    "Bees live in a [[Hive]]. %% SECRET %%\n\n## Honey\n\nThey make honey.\n\n- [ ] harvest\n\n![[Hive#Wax]]\n\n"
    "## Dead\n\nSee [[SECRET-draft|this]].\n\nSee [[nowhere|this]].\n\n![[SECRET-draft]]\n\n> [!private]\n> SECRET\n\n"
    '```dataview\nLIST FROM "SECRET" WHERE (\n```\n\n```dataview\nTABLE SECRETkey\n```',
    "guide/Hive.md": "A hive has combs. See [[Bees#SECRET|there]], [[twin|it]].\n\n## Wax\n\nCombs are wax.",
    "Long.md": LONG,
    "quiet.md": "---\nunlisted: true\n---\nOnly by its address. [[Bees]]",
    "SECRET-draft.md": "---\ndraft: maybe\ntags: insect\n---\nSECRET bees honey [[Bees]] [[gone]]\n\n- [ ] SECRET",
    "SECRET/twin.md": "SECRET bees [[Bees]]",
    "SECRET-damaged.md": b"SECRET \xff",
}
SETTINGS = '[content]\nexclude = ["SECRET/", "SECRET-idle/"]\nproperties = ["status"]'


class Agent:
    """Calls tools, and keeps all that it is told."""

    def __init__(self, client):
        self.client, self.heard = client, []

    async def call(self, tool, **arguments):
        """The tool's result, or its error's text."""
        result = await self.client.call_tool(tool, arguments)
        self.heard.append(result)
        return result.content[0].text if result.is_error else result.structured_content

    async def found(self, query):
        return [hit["path"] for hit in (await self.call("search", query=query))["results"]]

    async def resource(self, path):
        try:
            return (await self.client.read_resource(f"wikic://pages/{path}")).contents[0].text
        except MCPError as error:
            return error.message


def converse(server, talk):
    async def session():
        async with Client(server) as client:
            await talk(agent := Agent(client))
        return agent.heard

    return anyio.run(session)


def server_of(vault):
    with wikic.open(vault.root) as project:
        return project.mcp_server()


def test_the_command_serves_an_agent_over_stdio_and_changes_nothing(vault):
    vault.write(NOTES).configure(SETTINGS).build()
    before = write_marks(vault.root)

    async def talk(agent):
        tools = (await agent.client.list_tools()).tools
        assert [tool.name for tool in tools] == ["search", "read", "links", "query", "check", "status"]
        assert all(tool.annotations.read_only_hint and tool.description and tool.output_schema for tool in tools)
        assert await agent.found("honey") == ["Bees.md"]

        page = await agent.call("read", page="bees")
        assert "- status: done" in page["text"] and "[Hive](guide/Hive.md)" in page["text"]
        section = await agent.call("read", page="Bees.md", section="Honey")
        assert section == await agent.call("read", page="bees/#honey")
        assert "Combs are wax." in section["text"] and "Dead" not in section["text"] and "Dead" in section["sections"]
        pieces = [await agent.call("read", page="Long", part=number) for number in (1, 2)]
        assert "\n\n".join(piece["text"] for piece in pieces).split() == f"# Long {LONG}".split()
        assert "from 1 to 2" in await agent.call("read", page="Long", part=3)

        links = await agent.call("links", page="Hive")
        assert [(each["path"], each["sentence"]) for each in links["back"]] == [("Bees.md", "Bees live in a Hive.")]
        assert [each["path"] for each in links["out"]] == ["Bees.md"]
        for language, query, shown in (
            ("dataview", "TABLE status FROM #insect", "done"),
            ("dataview", "TASK", "harvest"),
            ("tasks", "not done", "harvest"),
            ("query", "combs", "guide/Hive.md"),
            ("base", "views:\n- {type: table, name: A, order: [file.name, status]}", "done"),
        ):
            assert shown in (await agent.call("query", query=query, language=language))["text"]
        assert "Hive" in (await agent.call("query", query="LIST FROM outgoing([[]])", page="Bees"))["text"]
        assert "is not shown" in await agent.call("query", query="LIST WHERE (")
        assert (await agent.call("status"))["verdict"] == "failed"

        resources = (await agent.client.list_resources()).resources
        assert [each.name for each in resources] == ["Bees.md", "Long.md", "guide/Hive.md"]
        assert "A hive has combs." in (await agent.client.read_resource(resources[-1].uri)).contents[0].text
        assert "Only by its address." in await agent.resource("quiet.md")

    arguments = ["-m", "wikic", "-C", str(vault.root), "mcp"]
    converse(StdioServerParameters(command=sys.executable, args=arguments, env={"PYTHONPATH": str(REPOSITORY)}), talk)
    assert write_marks(vault.root) == before


def test_no_answer_or_error_tells_of_anything_private(vault, models):
    vault.write(NOTES).configure(SETTINGS, WEBSITE, models.embedding_table()).build()

    async def talk(agent):
        for tool in ("read", "links", "check"):
            names = ["SECRET-draft.md", "SECRET/twin", "twin", "SECRET-draf", "../wikic.toml", "quie", "a\0"]
            answers = {await agent.call(tool, page=name) for name in [*names, str(vault.content / "Bees.md")]}
            assert answers == {await agent.call(tool, page="nowhere.md")}
            assert isinstance(await agent.call(tool, page="Bees"), dict)
        assert await agent.resource("SECRET-draft.md") == await agent.resource("nowhere.md")
        agent.heard += [await agent.resource("Bees.md"), await agent.client.list_resources(), agent.client.instructions]
        assert "Bees.md" in await agent.found("bees honey")

        # A filter would tell an unlisted key's value bit by bit.
        nothing = await agent.call("query", query="LIST WHERE nokey > 50")
        for query in ("LIST WHERE salary > 50", "LIST WHERE salary = 90", "LIST WHERE file.frontmatter.salary"):
            assert await agent.call("query", query=query) == nothing
        assert "Bees" in (await agent.call("query", query='LIST WHERE status = "done"'))["text"]
        for query in ("TABLE file, file.frontmatter, file.inlinks, file.outlinks", "TASK", "LIST this"):
            assert isinstance(await agent.call("query", query=query, page="Bees"), dict)
        assert "Bees" not in (await agent.call("query", query="[salary:90]", language="query"))["text"]

        dead = [each for each in (await agent.call("check"))["problems"] if each["sentence"] == "See this."]
        assert len(dead) == 2 and dead[0] | {"line": 0} == dead[1] | {"line": 0}
        await agent.call("status")

        vault.configure("[content]\nSECRET = 1")
        arguments = {"search": {"query": "a"}, "read": {"page": "Bees"}, "links": {"page": "Bees"}, "check": {}}
        for tool, given in (arguments | {"query": {"query": "LIST"}}).items():
            assert "cannot answer" in await agent.call(tool, **given)
        assert (await agent.call("status"))["verdict"] == "failed"
        agent.heard.append(await agent.resource("Bees.md"))

    heard = repr([converse(server_of(vault), talk), models.chunks])
    assert not re.search(f"(?i)secret|salary|boss|quiet|{re.escape(str(vault.root))}", heard)


def test_a_query_reads_no_name_behind_a_label_and_finds_no_unlisted_page(vault):
    links = "[[SECRET-draft|him]] [x](SECRET/twin.md) ![[SECRET-draft]] [[Bees#SECRET|b]]"
    note = f"---\nstatus: '[[SECRET-draft|a]]'\n---\nwho:: [[SECRET-draft|her]]\n\n- [ ] {links} [[Hive|y]] [[gone]]"
    note += "\n- [ ] <a href='SECRET.md'>c</a>"
    vault.write(NOTES | {"z.md": note, "deep/shy.md": NOTES["quiet.md"]}).configure(SETTINGS).build()

    async def talk(agent):
        async def shown(value):
            return (await agent.call("query", query=f'LIST WITHOUT ID {value} FROM "z"'))["text"]

        for value in ("who", "status", "file.frontmatter", "file.tasks.text", "file.tasks.outlinks", "file.outlinks"):
            await shown(f'replace(string({value}), "[", "(")')
        assert "((guide/Hive.md|y" in await shown('replace(string(file.outlinks), "[", "(")')
        assert r"him x (not available\] ((Bees|b\]\] ((Hive|y" in await shown('replace(file.tasks.text, "[", "(")')
        assert "gone" in await shown("file.outlinks")
        assert "z.md" not in (await agent.call("query", query="task:SECRET", language="query"))["text"]
        assert "deep" not in await shown("[[shy]].file.path") + await shown("[[shy]]")
        assert "deep/shy.md" in await shown("[[deep/shy]].file.path")

    assert "SECRET" not in repr(converse(server_of(vault), talk))


def test_each_change_shows_in_the_next_answer_and_no_build_is_held_up(vault, monkeypatch):
    from wikic.agents import warm

    vault.write({"a.md": "Apples.", "deep/b.md": "Bridges.", "c.md": "Comets.", "d.md": "Dunes."}).commit()
    vault.build()
    dry_runs, open_dry_run = [], warm.open_dry_run
    monkeypatch.setattr(warm, "open_dry_run", lambda *given: dry_runs.append(1) or open_dry_run(*given))

    async def talk(agent):
        for change, word, expected in (
            (lambda: vault.write({"a.md": "Acorns."}), "acorns", ["a.md"]),
            (lambda: vault.write({"deep/er/new.md": "Newts."}), "newts", ["deep/er/new.md"]),
            (lambda: vault.build(force=True), "bridges", ["deep/b.md"]),
            (lambda: vault.write({"a.md": "---\ndraft: true\n---\nAcorns."}), "acorns", []),
            (lambda: vault.write({"d.md": None}), "dunes", []),
            (lambda: (vault.root / ".gitignore").write_text("er/"), "newts", []),
            (lambda: vault.configure('[content]\nexclude = ["deep/"]'), "bridges", []),
        ):
            await anyio.sleep(0.05)  # until the files are old enough for their stamps to be trusted
            await agent.found("comets")
            dry_runs.clear()
            assert await agent.found("comets") == ["c.md"] and not dry_runs
            await anyio.to_thread.run_sync(change)
            assert await agent.found(word) == expected

    converse(server_of(vault), talk)


def test_the_private_project_of_the_manual_sees_more_and_cannot_be_published(vault, tmp_path):
    vault.write({"a.md": "---\npublish: true\n---\nBees.", "unmarked.md": "Bees.", "internal/b.md": "Bees."})
    vault.configure('[content]\npublish = "marked"\nexclude = ["internal/"]', WEBSITE).commit()
    (vault.root / ".gitignore").write_text("journal/")
    vault.write({"journal/c.md": "Bees.", "draft.md": "---\ndraft: true\n---\nBees."})
    [settings] = re.findall(r"(?s)```toml\n(\[content\].*?)```", Path(REPOSITORY, "docs/agents.md").read_text("utf-8"))
    mine = Vault(tmp_path / "mine").configure(settings.replace("~/my-vault", vault.content.as_posix()))
    before = write_marks(vault.root)
    mine.build()

    async def talk(agent):
        assert sorted(await agent.found("bees")) == ["a.md", "internal/b.md", "journal/c.md", "unmarked.md"]

    converse(server_of(mine), talk)
    with pytest.raises(wikic.SettingsError, match="names no destination"):
        mine.publish()
    assert write_marks(vault.root) == before and vault.publish().pages == 1


def test_a_missing_sdk_is_named_with_its_extra(vault, monkeypatch):
    monkeypatch.delitem(sys.modules, "wikic.agents.server", raising=False)
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    with pytest.raises(wikic.SettingsError, match=r"pip install .*\[mcp\]"):
        server_of(vault)
