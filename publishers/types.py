"""The values that a destination's `type` can have."""

from publishers.files.settings import FILE_DESTINATIONS
from publishers.notion.settings import NotionSettings
from publishers.settings import DestinationSettings

DESTINATION_TYPES: dict[str, type[DestinationSettings]] = {**FILE_DESTINATIONS, "notion": NotionSettings}
