"""Reading the results of queries from a built page."""

from html.parser import HTMLParser

from compiler.document.html_policy import VOID_TAGS

_BREAKS_WORDS = {"p", "li", "br", "td", "th", "ul", "div"}


class Element:
    def __init__(self, tag, attributes=()):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def all(self, *tags):
        return [element for element in self.walk() if element.tag in tags]

    def _text(self):
        text = "".join(child if isinstance(child, str) else child._text() for child in self.children)
        return f" {text} " if self.tag in _BREAKS_WORDS else text

    @property
    def text(self):
        return " ".join(self._text().split())

    @property
    def rows(self):
        """The texts of the cells, with the head as the first row."""
        return [[cell.text for cell in row.all("th", "td")] for row in self.all("tr")]

    @property
    def items(self):
        """The texts of the outermost lists' items."""
        return [
            item.text
            for each in self.children
            if getattr(each, "tag", "") == "ul"
            for item in each.children
            if item != "\n"
        ]


class _Builder(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.opened = [Element("")]
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.opened[-1].children.append(element := Element(tag, attrs))
        if tag not in VOID_TAGS:
            self.opened.append(element)

    def handle_endtag(self, tag):
        assert self.opened.pop().tag == tag

    def handle_data(self, data):
        self.opened[-1].children.append(data)


def results(vault, address, *languages):
    """A page's results, or those in some languages."""
    found = [each for each in _Builder(vault.article(address)).opened[0].walk() if "data-query" in each.attributes]
    return [each for each in found if not languages or each.attributes["data-query"] in languages]
