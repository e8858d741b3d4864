"""Measures how often the site's search finds a page by its title with a typo, and by a phrase from its text.

python -m benchmarks.search_finding WIKI WORK
"""

import random
import re
import string
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.search_quality import built_copy, by_browser, with_wiki
from compiler.fulltext.tokens import words
from tests.site.browsing import Reader, chromium, hosted

SAMPLES, OPENED, PHRASE_WORDS = 300, 100, 5

_PHRASE_IN_VIEW = """(phrase) => {
  const shown = [...document.querySelectorAll("main mark.found")].filter((mark) => {
    const { top, bottom } = mark.getBoundingClientRect();
    return mark.checkVisibility() && top >= 0 && bottom <= innerHeight;
  });
  const letters = (text) => text.toLowerCase().replace(/[^a-z]/g, "");
  return letters(shown.map((mark) => mark.textContent).join("")).includes(letters(phrase));
}"""


def with_typo(title, chance):
    """Add, drop, replace or swap one letter, anywhere in a word of four letters or more."""
    at = chance.choice([at for word in re.finditer("[A-Za-z]{4,}", title) for at in range(*word.span())])
    letter, before, rest = chance.choice(string.ascii_lowercase), title[:at], title[at:]
    typos = [letter + rest, rest[1:], letter + rest[1:]] + [rest[1:2] + rest[0] + rest[2:]] * rest[1:2].isalpha()
    return before + chance.choice([typo for typo in typos if typo.lower() != rest.lower()])


def cases(wiki):
    """Return titles with a typo, each with the pages of that title, and phrases that stand on one page, with it."""
    chance, titled, pages_with = random.Random(0), defaultdict(list), defaultdict(set)
    plain = defaultdict(list)
    for path in wiki.pages.paths:
        titled[wiki.catalog.meta[path].title].append(path)
        passages = wiki.pages.compiled[path].passages
        found = words("\n".join(passage.text for passage in passages))
        for at in range(len(found)):
            pages_with[" ".join(found[at : at + PHRASE_WORDS])].add(path)
        prose = "\n".join(passage.text for passage in passages if passage.kind == "prose")
        plain[path] = re.findall(rf"(?<!\S)(?=((?:[A-Za-z]+ ){{{PHRASE_WORDS - 1}}}[A-Za-z]+)\b(?![\w+#]))", prose)
    titles = [title for title in titled if re.search("[A-Za-z]{4}", title)]
    typos = [(with_typo(title, chance), titled[title]) for title in chance.choices(titles, k=SAMPLES)]
    phrases = [(each, path) for path in plain for each in plain[path] if len(pages_with[each.lower()]) == 1]
    return typos, chance.sample(phrases, SAMPLES)


def report(what, missed, count):
    """Print the share that was found, and some that were not."""
    print(f"{what}: {count - len(missed)} of {count} ({1 - len(missed) / count:.1%})", *missed[:10], sep="\n  ")


def open_in_view(work, phrases):
    """Type each phrase into the dialog and press Enter at once. Return those that are not then marked and in view."""
    addresses, missed = with_wiki(work, lambda wiki: wiki.catalog.addresses()), []
    with hosted(work / "site") as url, chromium() as browser:
        reader = Reader(browser, url)
        for phrase, path in phrases:
            page = reader.open("-/recent/")
            page.keyboard.press("/")
            page.get_by_role("combobox").fill(phrase)
            with page.expect_navigation():
                page.keyboard.press("Enter")
            page.wait_for_function("!location.search")
            here = page.evaluate("async (url) => (await import(`${url}-/assets/site.js`)).here", url)
            if here != addresses[path] or not page.evaluate(_PHRASE_IN_VIEW, phrase):
                missed.append(phrase)
    return missed


def main(notes, work):
    """Build the wiki, and print each measurement."""
    built_copy(notes, work)
    typos, phrases = with_wiki(work, cases)
    found = zip(typos, by_browser(work, [typo for typo, _ in typos]), strict=True)
    missed = [typo for (typo, meant), paths in found if set(meant).isdisjoint(paths[:3])]
    report("titles with one typo in the top three", missed, SAMPLES)
    for how, form in (("phrases", "{}"), ("quoted phrases", '"{}"')):
        found = zip(phrases, by_browser(work, [form.format(phrase) for phrase, _ in phrases]), strict=True)
        report(f"{how} first", [phrase for (phrase, path), paths in found if paths[:1] != [path]], SAMPLES)
    report("phrases first, and open marked and in view", open_in_view(work, phrases[:OPENED]), OPENED)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
