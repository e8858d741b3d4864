"""Measures what a phone loads of a page with ten photos of 12 megapixels, half of them upright.

python -m benchmarks.photos WORK [FOLDER OF JPEGS]

Without a folder, the photos are noise with as much detail at every scale as foliage has, which compresses badly.
"""

import sys
import time
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from tests.site.browsing import chromium, hosted
from tests.support.vault import Vault

COUNT, SIZE = 10, (4032, 3024)
PHONES = ((375, 667, 2), (390, 844, 3), (412, 915, 2.625), (430, 932, 3))  # width, height and density
TURNED = 6

_LOAD_ALL = """async () => {
  for (const image of document.querySelectorAll("article img")) {
    image.scrollIntoView();
    await image.decode();
  }
  const entries = ["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type));
  return entries.reduce((sum, entry) => sum + entry.transferSize, 0);
}"""


def foliage(seed):
    """Return a picture that has noise of the same strength in each octave."""
    chance, total = np.random.default_rng(seed), np.full(SIZE[::-1], 128, np.float32)
    for octave in range(9):
        noise = chance.standard_normal((SIZE[1] >> octave, SIZE[0] >> octave), np.float32)
        total += 14 * np.asarray(Image.fromarray(noise).resize(SIZE, Image.Resampling.BILINEAR))
    grey = Image.fromarray(total.clip(0, 255).astype(np.uint8))
    return ImageOps.colorize(grey, "#102000", "#f0f8ff", "#609030")


def main(work, folder=None):
    """Build the page, and print its weight on each phone with every photo loaded and nothing compressed."""
    vault = Vault(Path(work, "photos"))
    files = sorted(Path(folder).glob("*.jpg"), key=lambda file: -file.stat().st_size) if folder else []
    for number in range(COUNT):
        photo = ImageOps.fit(Image.open(files[number]), SIZE) if files else foliage(number)
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = TURNED if number % 2 else 1
        photo.save(vault.content / f"{number}.jpg", quality=92, exif=exif)
    vault.write({"index.md": "\n\n".join(f"![[{number}.jpg]]" for number in range(COUNT))})
    started = time.perf_counter()
    vault.build()
    originals = sum(file.stat().st_size for file in vault.content.glob("*.jpg"))
    print(f"{originals / 1e6:.1f} MB of photos, built in {time.perf_counter() - started:.1f} s")
    with hosted(vault.site) as url, chromium() as browser:
        for width, height, density in PHONES:
            viewport = {"width": width, "height": height}
            page = browser.new_page(viewport=viewport, device_scale_factor=density, is_mobile=True)
            page.goto(url)
            print(f"{width} px at {density}x: {page.evaluate(_LOAD_ALL) / 1e6:.2f} MB")
            page.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
