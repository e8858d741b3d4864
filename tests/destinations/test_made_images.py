"""The smaller copies of an image are sent once, whichever encoder makes them."""

from compiler.attachments import pixels
from tests.site.test_images import noisy, saved
from tests.support.vault import files_in

IMAGES = "-/images/"


def copies_at(place):
    return {path: data for path, data in place.files().items() if path.startswith(IMAGES)}


def test_another_encoder_sends_nothing_again(vault, place, monkeypatch):
    vault.write({"index.md": "![[a.png]]", "a.png": saved(noisy((300, 300)), "PNG")}).publish()
    version, sent = place.version(), copies_at(place)
    monkeypatch.setattr(pixels, "_EFFORT", 0)
    vault.build(force=True)
    assert sent and set(files_in(vault.site / IMAGES).values()).isdisjoint(sent.values())
    assert vault.publish().problems == vault.publish(deep=True).problems == []
    assert place.version() == version

    assert vault.write({"b.md": "Another page."}).publish().problems == vault.publish(deep=True).problems == []
    assert copies_at(place) == sent
    place.write(dict.fromkeys(sent))
    assert vault.publish(deep=True).problems == []
    assert list(copies_at(place).values()) == list(files_in(vault.site / IMAGES).values())
    assert vault.write({"index.md": "No image."}).publish().problems == []
    assert not copies_at(place)
