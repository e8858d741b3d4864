"""In Notion a canvas is an outline, and a drawing is an image."""

from tests.canvas.boards import HIDDEN, PLAN


def test_a_canvas_is_sent_without_its_private_parts(vault, publish, notion):
    vault.configure(notion.settings("tree"), '[content]\nexclude = ["internal/"]')
    publish(PLAN | HIDDEN)
    sent, uploads = str([request.body for request in notion.requests]), repr(notion.uploads)
    assert "bulleted_list_item" in sent and "after <six> weeks" in sent and "They aerate." in sent
    assert "Drawn" in uploads and "secret" not in (sent + uploads).lower()
