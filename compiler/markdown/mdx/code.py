"""The rules for Docusaurus's code blocks: comments that mark lines, and `npm2yarn`."""

import re

from markdown_it.rules_block import StateBlock, fence
from markdown_it.rules_core import StateCore

from compiler.markdown.rules.containers import line_text, tab, warn

_MAGIC_COMMENT = re.compile(r"\s*+(?://|#|--|%|;+|'|/\*|\{\s*+/\*|<!--)\s*+highlight-(next-line|start|end)[\s*/}>-]*+")
_OWN_RANGE = re.compile(r"\{[\d,-]++\}")
_NPM2YARN = re.compile(r"(?:`{3,}+|~{3,}+)\S++\s++npm2yarn\s*+$")
_COMMAND = re.compile(r"(?<![\w./@-])(np[mx])(?= |$)([^&|;#\n]*+)", re.MULTILINE)

_MANAGERS = {"yarn": "Yarn", "pnpm": "pnpm", "bun": "Bun"}
_DEV_FLAGS = {"yarn": "--dev", "pnpm": "--save-dev", "bun": "--dev"}
_RUNNERS = {"yarn": "yarn dlx", "pnpm": "pnpm dlx", "bun": "bun x"}
_VERBS = {"install": "add", "i": "add", "add": "add", "uninstall": "remove", "remove": "remove", "rm": "remove"}


def read_magic_comments(state: StateCore) -> None:
    """Take comments such as `// highlight-next-line` out of each fence, and mark the lines that they mean."""
    for token in state.tokens:
        if token.type == "fence" and "highlight-" in token.content and not _OWN_RANGE.search(token.info):
            kept, marked, order = list[str](), [], "end"
            for line in token.content.splitlines(keepends=True):
                if comment := _MAGIC_COMMENT.fullmatch(line):
                    order = comment[1]
                    continue
                kept.append(line)
                marked += [] if order == "end" else [len(kept)]
                order = "end" if order == "next-line" else order
            token.content, token.meta["marked_lines"] = "".join(kept), marked


def npm2yarn(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read a fence of npm's commands as one tab for each package manager."""
    if silent or not _NPM2YARN.match(line_text(state, line)) or not fence(state, line, end, silent):
        return False
    code = state.tokens[-1]
    try:
        others = {title: _translated(code.content, program) for program, title in _MANAGERS.items()}
    except LookupError:
        warn(state, "wikic cannot translate this command of npm, so it is shown for npm only", line)
        return True
    state.tokens.pop()
    for title, content in {"npm": code.content, **others}.items():
        with tab(state, line, title, first=title == "npm"):
            state.tokens.append(code.copy(content=content, level=state.level, meta={}))
    return True


def _translated(commands: str, program: str) -> str:
    """Return the commands for another program, or raise `LookupError` if one is not known."""

    def translate(command: re.Match[str]) -> str:
        words = command[2].split()
        space = command[2][len(command[2].rstrip()) :]
        return " ".join([_RUNNERS[program], *words] if command[1] == "npx" else _command(program, *words)) + space

    return _COMMAND.sub(translate, commands)


def _command(program: str, verb: str = "", *words: str) -> list[str]:
    if verb in ("init", "create") and words and words[0][0] != "-":
        return [program, "create", *(word.removesuffix("@latest") for word in words if word != "--")]
    if verb in ("run", "start", "test"):
        script = [word for word in (words if verb == "run" else (verb, *words)) if word != "--"]
        return [program, *script] if program == "yarn" else [program, "run", *script]
    flags = {"--save": [], "-S": [], "--save-dev": [_DEV_FLAGS[program]], "-D": ["-D"], "-E": ["-E"]}
    flags |= {"--save-exact": ["--save-exact" if program == "pnpm" else "--exact"]}
    flags |= dict.fromkeys(("-g", "--global"), [] if program == "yarn" else ["--global"])
    rest = [each for word in words for each in (flags[word] if word[0] == "-" else [word])]
    scope = ["global"] if program == "yarn" and {"-g", "--global"} & {*words} else []
    return [program, *scope, _VERBS[verb] if rest or _VERBS[verb] != "add" else "install", *rest]
