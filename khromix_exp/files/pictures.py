"""Reading a picture as it looks in a viewer."""

import warnings
from pathlib import Path
from typing import Final

import numpy as np
from PIL import Image, ImageOps

from khromix_exp.errors import KhromixError

_MOST_PIXELS: Final = 50_000_000


def read_picture(path: Path) -> Image.Image:
    """Return it upright, as RGBA."""
    if not path.is_file():
        raise KhromixError(f"There is no picture {path}.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(path, formats=["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP"]) as file:
                if file.width * file.height > _MOST_PIXELS:
                    raise ValueError("it has over 50 million pixels")
                picture = ImageOps.exif_transpose(file)
                if picture.mode.startswith("I"):
                    # Converting 16-bit grey would clip it to white.
                    picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
                return picture.convert("RGBA")
    except Exception as error:  # Pillow raises whatever a damaged file leads it to.
        raise KhromixError(
            f"{path} cannot be read as a picture ({error}). Save it as PNG or JPEG."
        ) from error
