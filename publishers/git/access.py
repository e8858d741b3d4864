"""A remote's address, and apart from it the secret that opens it."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from compiler.errors import SettingsError

GITHUB_TOKEN = "GITHUB_TOKEN"
TOKEN_USER = "x-access-token"  # GitHub's name for it; most other hosts take any name with a token


@dataclass(frozen=True)
class Access:
    url: str  # with no secret in it
    user: str = TOKEN_USER
    token: str = field(default="", repr=False)


def public_url(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)


def access_to(url: str, token_env: str | None = None, user: str | None = None) -> Access:
    """With no token, git finds its own way in, as it would for a person. GitHub's token goes only to GitHub."""
    if not url.startswith(("http://", "https://")):
        return Access(url)
    parts, bare = urlsplit(url), public_url(url)
    user = user or unquote(parts.username or "") or TOKEN_USER
    if token_env:
        return Access(bare, user, require_token(token_env))
    if parts.password:
        return Access(bare, user, unquote(parts.password))
    if bare.startswith(os.environ.get("GITHUB_SERVER_URL", "https://github.com").rstrip("/") + "/"):
        return Access(bare, TOKEN_USER, os.environ.get(GITHUB_TOKEN, "").strip() or unquote(parts.username or ""))
    return Access(bare)


def require_token(variable: str) -> str:
    token = os.environ.get(variable, "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise SettingsError(f"{variable} holds no token; set it to one that may write to the repository")
    return token
