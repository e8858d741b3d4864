"""List the dialect's rules. Syntax that could be meant as plain text is read only if its extension is on."""

from functools import partial

from compiler.dialects import Dialect
from compiler.markdown.mkdocs import blocks, html, ids, inlines, macros, text, unsupported
from compiler.markdown.mkdocs.extensions import is_on
from compiler.markdown.parser import Rule
from compiler.markdown.rules import attributes, definitions, math
from compiler.markdown.tokenizer import ANY_BLOCK


def rules(dialect: Dialect) -> list[Rule]:
    """Return the rules for the extensions that the dialect's options list."""
    on, options = partial(is_on, dialect.options), dialect.options
    has_attributes, runs_code = on("attr_list"), bool(options.get("has_hooks") or options.get("macros"))
    has_autorefs, has_macros = bool(options.get("has_autorefs")), bool(options.get("macros"))
    # `#tag` at the start of a line is no heading in a vault.
    has_tight_headings = not (on("saneheaders") or dialect.tags)
    return [
        Rule("core", "normalize", unsupported.warn_of_hook_comments, enabled=bool(options.get("has_hooks"))),
        Rule("core", "normalize", macros.cut_own_statements, enabled=has_macros),
        Rule("core", "block", macros.cut_included_statements, enabled=has_macros),
        Rule("block", "fence", blocks.admonition, "!?", ANY_BLOCK),
        Rule("block", "fence", blocks.tabbed, "=", ANY_BLOCK),
        Rule("block", "fence", blocks.slashed_block, "/", ANY_BLOCK),
        Rule("block", "fence", unsupported.generated_reference, ":#", ("paragraph",)),
        Rule(
            "block", "fence", definitions.definition, ":", ("paragraph",), enabled=on("def_list", "blocks.definition")
        ),
        Rule("block", "fence", text.abbreviation, "*", ("paragraph", "reference"), enabled=on("abbr")),
        Rule("block", "fence", blocks.tight_heading, "#", ("paragraph",), enabled=has_tight_headings),
        Rule("block", "fence", math.bracketed_block, "\\", enabled=on("arithmatex")),
        Rule("block", "fence", blocks.table_of_contents, "["),
        Rule("block", "html_block", html.html_element, "<"),
        Rule("block", "html_block", blocks.link_definition, "[", ("paragraph",)),
        Rule("core", "inline", ids.name_tabs),
        Rule("core", "inline", attributes.heading_attributes, enabled=has_attributes),
        Rule("core", "inline", attributes.block_attributes, enabled=has_attributes),
        Rule("inline", "escape", math.bracketed_inline, "\\", enabled=on("arithmatex")),
        Rule("inline", "image", inlines.spaced_link, "[!"),
        Rule("inline", "autolink", inlines.cross_reference, "[", enabled=has_autorefs),
        Rule("inline", "strikethrough", inlines.critic, "{", enabled=on("critic")),
        Rule("inline", "strikethrough", attributes.inline_attributes, "{", enabled=has_attributes),
        Rule("inline", "strikethrough", inlines.keys, "+", enabled=on("keys")),
        Rule("inline", "strikethrough", inlines.caret, "^", enabled=on("caret")),
        Rule("inline", "strikethrough", inlines.tilde, "~", enabled=on("tilde")),
        Rule("core", "linkify", attributes.apply_inline_attributes, enabled=has_attributes),
        Rule("core", "linkify", unsupported.warn_of_templates, enabled=runs_code),
        Rule("core", "linkify", unsupported.warn_of_cross_references, enabled=has_autorefs),
        Rule("core", "linkify", text.replace_icons, enabled=on("emoji")),
        Rule("core", "linkify", text.replace_symbols, enabled=on("smartsymbols")),
        Rule("core", "linkify", text.read_marks_in_code),
        Rule("core", "smartquotes", text.mark_abbreviations),
    ]
