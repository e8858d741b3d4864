"""Render a tree as HTML with holes."""

import re
from collections.abc import Callable, Mapping
from html import escape

from compiler.document.code import code_html
from compiler.document.holes import Hole, hole, url_attributes
from compiler.document.kinds import UnknownKind, callout_family, closing_type, is_checked
from compiler.document.media import remote_medium, youtube_id
from compiler.document.page import Syntax
from compiler.document.tree import Token, Tree, fence_language
from compiler.document.typesetting import formula_of, highlight

_TASK_STATES = {" ": "Open", "/": "In progress", "-": "Cancelled"}
_ID = hole(Hole.ID)
_LONG_FORMULA = 16  # in characters; a shorter one fits on any screen
# No text has a `<` and no attribute's value has a quote, so neither stand-in can be forged.
_STAND_IN = re.compile(r'<wikic-kept data-wikic="(\d+)"></wikic-kept>|(<\w+) data-wikic="(\d+)"')


class HtmlRenderer:
    """Renders the tokens of one tree, and collects in `features` what the page needs of the theme.

    Whether raw HTML is safe depends on its place, so a page that has any is sanitized as a whole. What wikic itself
    made is set aside meanwhile, behind stand-ins that the sanitizer lets through.
    """

    def __init__(self, tree: Tree, syntax: Syntax) -> None:
        self.features: set[str] = set()
        self._tree = tree
        self._line_break = "\n" if syntax.strict_line_breaks else "<br>\n"
        self._kept: list[str] = []
        self._citations: set[str] = set()
        self._is_whole_page = False

    def render(self, tokens: list[Token]) -> str:
        """Return the HTML of the tree's tokens, or of a part of them."""
        if tokens and "canvas" in tokens[0].meta:
            from compiler.document.canvas import canvas_html

            self.features.add("canvas")
            return canvas_html(tokens, self.render)
        self._is_whole_page = tokens is self._tree.tokens
        html = self._render(tokens)
        if not self._tree.has_raw_html:
            return html
        from compiler.document.html_policy import cleaner  # imports nh3

        clean = cleaner("wikic-kept", "data-wikic").clean(html)
        return _STAND_IN.sub(lambda m: (m[2] or "") + self._kept[int(m[1] or m[3])], clean)

    def _render(self, tokens: list[Token]) -> str:
        parts = []
        for token in tokens:
            if token.type == "text":  # half of all tokens, so it is spared a call
                text = token.content
                parts.append(escape(text, False) if "&" in text or "<" in text or ">" in text else text)
            elif rule := _RULES.get(token.type):
                parts.append(rule(self, token))
            else:
                raise UnknownKind(token.type)
        return "".join(parts)

    def _keep(self, html: str) -> str:
        """Set an element aside, so that the sanitizer does not see it."""
        return f"<wikic-kept{self._keep_attributes(html)}></wikic-kept>" if self._tree.has_raw_html else html

    def _keep_attributes(self, attributes: str) -> str:
        """Set a tag's attributes aside, so that the sanitizer does not see them."""
        if not self._tree.has_raw_html or not attributes:
            return attributes
        self._kept.append(attributes)
        return f' data-wikic="{len(self._kept) - 1}"'

    def _opening(self, tag: str, token: Token, attributes: str = "") -> str:
        if "id" in token.meta:
            attributes += f' id="{_ID}{escape(token.meta["id"])}"'
        if token.attrs:
            attributes += _attributes(token.attrs)
        return f"<{tag}{self._keep_attributes(attributes)}>" if attributes else f"<{tag}>"

    def _element(self, token: Token) -> str:
        if token.hidden:
            return self._place(token) if token.meta else ""
        return self._opening(token.tag, token) if token.meta or token.attrs else f"<{token.tag}>"

    def _end_tag(self, token: Token) -> str:
        if token.hidden:
            return ""
        return f"</{token.tag}>\n" if token.block else f"</{token.tag}>"

    def _children(self, token: Token) -> str:
        place = self._place(token) if token.meta else ""
        return place + self._render(token.children or [])

    def _place(self, token: Token) -> str:
        """Return something for a link to lead to, where the block has no element to carry its id."""
        return self._opening("span", token) + "</span>" if "id" in token.meta else ""

    def _softbreak(self, _: Token) -> str:
        return self._line_break

    def _hardbreak(self, _: Token) -> str:
        return "<br>\n"

    def _code_inline(self, token: Token) -> str:
        return f"<code>{escape(token.content, quote=False)}</code>"

    def _heading_open(self, token: Token) -> str:
        block_id = token.meta.get("block_id")
        return self._element(token) + (self._keep(f'<span id="{_ID}{block_id}"></span>') if block_id else "")

    def _link_open(self, token: Token) -> str:
        attributes = hole(Hole.OPEN, token.meta["reference"]) if token.meta else ' class="external"'
        if token.attrs:
            attributes += _attributes(token.attrs)
        return f"<a{self._keep_attributes(attributes)}>"

    def _tag(self, token: Token) -> str:
        return self._keep(f"<a{hole(Hole.OPEN, token.meta['reference'])}>#{escape(token.content)}</a>")

    def _embed(self, token: Token) -> str:
        return self._place(token) + self._keep(hole(Hole.EMBED, token.meta["reference"]))

    def _image(self, token: Token) -> str:
        url, label = str(token.attrs["src"]), escape(str(token.attrs["alt"]))
        match remote_medium(url):
            case "image":
                return self._keep(f'<img{_attributes(token.attrs)} loading="lazy">')
            case "youtube":
                source = f"https://www.youtube-nocookie.com/embed/{youtube_id(url)}"
                frame = f'class="video" src="{source}" title="{label or "Video"}" loading="lazy" allowfullscreen'
                return self._keep(f"<iframe {frame}></iframe>")
            case "audio" | "video" as tag:
                return self._keep(f'<{tag} src="{escape(url)}" aria-label="{label}" controls preload="none"></{tag}>')
        return self._keep(f'<a href="{escape(url)}" class="external">{label or escape(url)}</a>')

    def _fence(self, token: Token) -> str:
        language = fence_language(token)
        if language == "math":
            return self._math_block(token)
        code = escape(token.content, quote=False)
        self.features.add("mermaid" if language == "mermaid" else "code")
        if language == "mermaid":
            links = "".join(hole(Hole.NODE, number) for number in token.meta.get("references", {}).values())
            return self._place(token) + self._keep(f'<pre class="mermaid">{code}{links}</pre>\n')
        if language:
            code = highlight(token.content, language)
        return self._place(token) + self._keep(code_html(token, language, code))

    def _math_inline(self, token: Token) -> str:
        formula = formula_of(token)
        if formula.is_blank:
            return ""
        self.features.add("math")
        if formula.mathml is None:
            return self._keep(f'<code class="math-source">{escape(token.content)}</code>')
        display = "block" if formula.is_display else "inline"
        anchor = f' id="{_ID}{formula.anchor}"' if formula.anchor else ""
        html = f'<math alttext="{escape(formula.for_katex())}" display="{display}"{anchor}>{formula.mathml}</math>'
        if formula.target and self._is_whole_page:  # a part of it may lack the target
            html = f'<a href="#{_ID}{formula.target}">{html}</a>'
        if not formula.is_block and (formula.is_display or formula.size > _LONG_FORMULA):
            html = f'<span class="{"math" if formula.is_display else "math-long"}">{html}</span>'
        return self._keep(html)

    def _math_block(self, token: Token) -> str:
        html = self._math_inline(token)
        return self._opening("div", token, ' class="math"') + html + "</div>\n" if html else self._place(token)

    def _list_item_open(self, token: Token) -> str:
        if "task" not in token.meta:
            return self._element(token)
        mark = token.meta["task"]
        state = f'aria-label="{_TASK_STATES.get(mark, "Done")}"' + (" checked" if is_checked(mark) else "")
        item = self._opening("li", token, f' class="task" data-task="{escape(mark)}"')
        return item + self._keep(f'<input type="checkbox" disabled {state}> ')

    def _callout_open(self, token: Token) -> str:
        attributes = f' class="callout callout-{callout_family(token.info)}" data-callout="{escape(token.info)}"'
        if token.markup == "+":
            attributes += " open"
        return self._opening("details" if token.markup else "div", token, attributes)

    def _callout_close(self, token: Token) -> str:
        return "</details>\n" if token.markup else "</div>\n"

    def _tabs_open(self, token: Token) -> str:
        return self._opening("div", token, ' class="tabs"')

    def _tab_open(self, token: Token) -> str:
        return self._opening("section", token, ' class="tab" data-selected' if token.markup else ' class="tab"')

    def _callout_title_open(self, token: Token) -> str:
        css_class = f' class="{token.info or "callout"}-title"'
        if token.tag == "p":
            return self._opening("summary" if token.markup else "p", token, css_class)
        return self._opening("summary" if token.markup else "div", token, css_class) + f"<{token.tag}>"

    def _callout_title_close(self, token: Token) -> str:
        if token.tag == "p":
            return "</summary>\n" if token.markup else "</p>\n"
        return f"</{token.tag}></{'summary' if token.markup else 'div'}>\n"

    def _footnote_ref(self, token: Token) -> str:
        number = token.meta["id"] + 1
        place = f"fnref:{number}:{token.meta.get('subId', 0)}"
        self._citations.add(place)
        link = f'<a href="#{_ID}fn:{number}" id="{_ID}{place}">{number}</a>'
        return self._keep(f'<sup class="footnote-ref">{link}</sup>')

    def _footnote_block_open(self, _: Token) -> str:
        return '<section class="footnotes"><ol>\n'

    def _footnote_block_close(self, _: Token) -> str:
        return "</ol></section>\n"

    def _footnote_open(self, token: Token) -> str:
        number = token.meta["id"] + 1
        attributes = f' id="{_ID}fn:{number}" value="{number}"'
        return f"<li{self._keep_attributes(attributes)}>"

    def _footnote_close(self, _: Token) -> str:
        return "</li>\n"

    def _footnote_anchor(self, token: Token) -> str:
        place = f"fnref:{token.meta['id'] + 1}:{token.meta['subId']}"
        if place not in self._citations:  # it lies outside the excerpt
            return ""
        return self._keep(f' <a href="#{_ID}{place}" class="footnote-back" aria-label="Back to the text">↩\ufe0e</a>')

    def _html_tag(self, token: Token) -> str:
        if token.info:
            return f"</{token.tag}>"
        references = token.meta["references"]
        made = "".join(
            hole(Hole.OPEN, references[name]) if name == "href" else f' {name}="{value}"'
            for name, value in url_attributes(references, token.meta.get("srcset", ())).items()
        )
        typed = dict(token.attrs)
        if name := typed.pop("id", "") or typed.pop("name", ""):
            made += f' id="{_ID}{escape(str(name))}"'
        if str(typed.get("src")).startswith("data:"):  # the reader lets only images through
            made += _attributes({"src": typed.pop("src")})
        return f"<{token.tag}{self._keep_attributes(made)}{_attributes(typed)}>"


# A node of one of these kinds is simply the element that its token names.
_ELEMENTS = (
    *("paragraph_open", "blockquote_open", "bullet_list_open", "ordered_list_open"),
    *("table_open", "thead_open", "tbody_open", "tr_open", "th_open", "td_open"),
    *("definition_list_open", "term_open", "definition_open"),
    *("em_open", "strong_open", "s_open", "mark_open"),
)
_RULES: dict[str, Callable[[HtmlRenderer, Token], str]] = {
    **dict.fromkeys((*_ELEMENTS, "hr"), HtmlRenderer._element),
    **dict.fromkeys(map(closing_type, _ELEMENTS), HtmlRenderer._end_tag),
    **dict.fromkeys(
        ("heading_close", "list_item_close", "link_close", "tabs_close", "tab_close"), HtmlRenderer._end_tag
    ),
    "inline": HtmlRenderer._children,
    "html_block": HtmlRenderer._children,
    "code_block": HtmlRenderer._fence,
    "softbreak": HtmlRenderer._softbreak,
    "hardbreak": HtmlRenderer._hardbreak,
    "code_inline": HtmlRenderer._code_inline,
    "math_inline": HtmlRenderer._math_inline,
    "link_open": HtmlRenderer._link_open,
    "image": HtmlRenderer._image,
    "embed": HtmlRenderer._embed,
    "tag": HtmlRenderer._tag,
    "footnote_ref": HtmlRenderer._footnote_ref,
    "html_tag": HtmlRenderer._html_tag,
    "heading_open": HtmlRenderer._heading_open,
    "list_item_open": HtmlRenderer._list_item_open,
    "fence": HtmlRenderer._fence,
    "math_block": HtmlRenderer._math_block,
    "tabs_open": HtmlRenderer._tabs_open,
    "tab_open": HtmlRenderer._tab_open,
    "callout_open": HtmlRenderer._callout_open,
    "callout_close": HtmlRenderer._callout_close,
    "callout_title_open": HtmlRenderer._callout_title_open,
    "callout_title_close": HtmlRenderer._callout_title_close,
    "footnote_block_open": HtmlRenderer._footnote_block_open,
    "footnote_block_close": HtmlRenderer._footnote_block_close,
    "footnote_open": HtmlRenderer._footnote_open,
    "footnote_close": HtmlRenderer._footnote_close,
    "footnote_anchor": HtmlRenderer._footnote_anchor,
}


def _attributes(attributes: Mapping[str, object]) -> str:
    return "".join([f' {name}="{escape(str(value))}"' for name, value in attributes.items()])
