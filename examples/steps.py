"""Puts a reading time on every page, and on long ones the questions that they answer.

Copy this folder's contents beside wikic.toml, and add `modules = ["steps.py"]` under [steps].
"""

import math

import wikic

WORDS_PER_MINUTE = 200
PROMPT = (
    "Write three short questions that the page below answers, one on each line, in the page's own language. "
    "Reply with the questions alone.\n\n"
)


@wikic.step(version="1")
def minutes(page: wikic.Page) -> int:
    return math.ceil(len(page.text.split()) / WORDS_PER_MINUTE)


@wikic.step(version="1")
def questions(page: wikic.Page, minutes: int) -> list[str] | None:
    if minutes < 2:
        return []  # kept: a short page is quicker read than introduced
    reply = page.ask(PROMPT + page.text[:8000])
    lines = [line.lstrip("-*0123456789.) ").strip() for line in reply.splitlines()]
    return [line for line in lines if line.endswith(("?", "？", "؟"))][:3] or None  # None: ask again next time
