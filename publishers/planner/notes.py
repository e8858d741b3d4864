"""What a person should hear before pages become public."""

from collections import Counter
from collections.abc import Collection

_FOLDERS_NAMED = 8


def first_publish(pages: Collection[str]) -> str:
    folders = Counter(f"{path.partition('/')[0]}/" if "/" in path else "the top folder" for path in pages)
    named = [f"{folder} ({count})" for folder, count in folders.most_common(_FOLDERS_NAMED)]
    if len(folders) > _FOLDERS_NAMED:
        named.append(f"{len(folders) - _FOLDERS_NAMED} more folders")
    return f"this first publish makes {len(pages)} page{'s' * (len(pages) != 1)} public, from {', '.join(named)}"
