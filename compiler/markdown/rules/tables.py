"""A table drops the cells that a row has too many. An unescaped bar in a wikilink is the usual cause."""

from markdown_it.rules_core import StateCore

from compiler.markdown.patterns import deferred

_BAR = deferred(r"(?<!\\)\|")


def report_extra_cells(state: StateCore) -> None:
    if "|" not in state.src:
        return
    rows = [token for token in state.tokens if token.type in ("table_open", "th_open", "tr_open")]
    lines, columns = state.src.split("\n") if rows else [], 0
    for token in rows:
        if token.type != "tr_open":
            columns = columns + 1 if token.type == "th_open" else 0
        elif columns and token.map:
            row = lines[token.map[0]].lstrip("> \t").removeprefix("|").rstrip("| \t")
            if row.count("|") >= columns and len(_BAR.findall(row)) >= columns:
                message = "this row has more cells than the table, so its last are left out; write a | in a cell as \\|"
                state.env["tree"].warn("extra-cells", message, token.map[0])
