"""Why a page could not be read or compiled."""

from compiler.problems import OverLimit, Problem


def refusal(error: Exception) -> Problem:
    """An unforeseen error is named only by its type, since its message could quote private text."""
    if isinstance(error, OverLimit):
        return error.problem
    message = f"withheld: wikic failed on this page ({type(error).__name__}); please report this as a bug"
    return Problem("withheld", message, severity="error")
