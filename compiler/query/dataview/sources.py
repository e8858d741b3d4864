"""The pages that a Dataview query starts from."""

from collections.abc import Collection

from compiler.query.candidates import Candidates, constant, intersect
from compiler.query.evaluation import Evaluator
from compiler.query.expressions import Call, Expression, Literal, Member, Name, Not, Operation
from compiler.query.fields import ANY_VALUE, field_name, index_term
from compiler.query.values import Link, QueryError, is_note

_OUTLINKS = Member(Name("file"), Literal("outlinks"))
_NOT_FIELDS = ("file", "this")


def source_files(evaluator: Evaluator, source: Expression) -> Collection[str]:
    """Return the files that `FROM` names. Attachments may be among them."""
    match source:
        case Not(operand):
            everything = evaluator.wiki.files("")
            evaluator.spend(len(everything) // 10)
            return set(everything).difference(source_files(evaluator, operand))
        case Operation(first, rest):
            files = source_files(evaluator, first)
            for symbol, operand in rest:
                other = source_files(evaluator, operand)
                evaluator.spend((len(files) + len(other)) // 10)
                files = (intersect(files, other) or ()) if symbol == "&" else {*files, *other}
            return files
        case Call(Name(kind), (Literal(str(argument)),)):
            return _named_files(evaluator, kind, argument)
    raise AssertionError(source)


def is_in_source(evaluator: Evaluator, source: Expression, path: str) -> bool:
    """Return whether `FROM` names a file. Unlike `source_files`, this does not depend on the other files."""
    evaluator.spend(1)
    match source:
        case Not(operand):
            return not is_in_source(evaluator, operand, path)
        case Operation(first, rest):
            found = is_in_source(evaluator, first, path)
            for symbol, operand in rest:
                found = is_in_source(evaluator, operand, path) if found == (symbol == "&") else found
            return found
        case Call(Name("folder"), (Literal(str(written)),)):
            name = evaluator.wiki.within_content(written)
            if path not in (name, f"{name}.md"):
                return path in evaluator.wiki.files("" if name == "/" else name)
    return path in source_files(evaluator, source)


def _named_files(evaluator: Evaluator, kind: str, name: str) -> Collection[str]:
    wiki = evaluator.wiki
    if kind == "tag":
        return wiki.tagged(name.lower())
    if kind == "folder":
        name = wiki.within_content(name)
        in_folder = wiki.files("" if name == "/" else name)
        return in_folder or [path for path in (name, f"{name}.md") if path in wiki.files("")]
    path = wiki.resolve(name, evaluator.origin) if name else evaluator.origin
    if path is None or kind == "incoming":
        return wiki.linking_to(path or name, False)
    if not is_note(path):
        raise QueryError("`outgoing` wants a link to a note")
    targets = (link.target.partition("#")[0] for link in evaluator.links(path))
    paths = {wiki.resolve(target, path) if target else path for target in targets}
    return {found for found in paths if found and found in wiki.files("")}


def look_up(evaluator: Evaluator, condition: Expression) -> Candidates:
    """Return at least the pages that pass a simple condition, if an index can tell."""
    match condition:
        case Name(name) if name not in _NOT_FIELDS:
            return evaluator.wiki.having(field_name(name), ANY_VALUE)
        case Operation(Name(name), (("=", other),)) | Operation(other, (("=", Name(name)),)) if name not in _NOT_FIELDS:
            value = constant(evaluator, other)
            return None if value is None else evaluator.wiki.having(field_name(name), index_term(value))
        case Call(Name("contains" | "icontains" | "econtains"), (haystack, other)):
            value = constant(evaluator, other)
            if isinstance(value, Link) and haystack == _OUTLINKS:
                return evaluator.wiki.linking_to(evaluator.resolved(value).path, False)
            # A list of needles gives a list of answers, which is true for any page.
            is_field = isinstance(haystack, Name) and haystack.name not in _NOT_FIELDS
            if is_field and value is not None and not isinstance(value, list):
                return look_up(evaluator, haystack)
    return None
