"""Pictures for screens and signs, mostly black. They are arrays of sRGB values from 0 to 1, top row first."""

import math
import struct
import zlib
from random import Random
from string import ascii_uppercase

import numpy as np

from geometry import Vec

# Five rows of three dots for each letter, one octal digit a row.
LETTER_ROWS = (
    "25755 65656 34443 65556 74647 74644 34553 55755 72227 11152 55655 44447 57755 "
    "65555 25552 65644 25563 65655 34216 72222 55557 55552 55775 55255 55222 71247"
)
FONT = dict(zip(ascii_uppercase, LETTER_ROWS.split(), strict=True))
WORDS = ["ARCADE", "BAR", "CAFE", "DISCO", "EXIT", "GAMES", "HOTEL", "JAZZ", "OPEN", "PIZZA", "PLAY", "SALE", "TAXI"]


def encode_png(picture: np.ndarray) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    pixels = (picture * 255).round().astype(np.uint8)
    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def srgb_to_linear(picture: np.ndarray) -> np.ndarray:
    return np.where(picture <= 0.04045, picture / 12.92, ((picture + 0.055) / 1.055) ** 2.4)


def write(picture: np.ndarray, rng: Random, color: Vec, dot: int, top: int) -> None:
    """A word at a random place along one line, in dots that are `dot` texels wide."""
    rows = np.array([[int(digit) for digit in FONT[letter]] for letter in rng.choice(WORDS)]).T
    dots = (rows[..., None] & [4, 2, 1, 0]).reshape(5, -1) > 0
    ink = dots.repeat(dot, axis=0).repeat(dot, axis=1)
    left = rng.randint(2, picture.shape[1] - ink.shape[1] - 2)
    picture[top : top + ink.shape[0], left : left + ink.shape[1]][ink] = color


def paint_disc(picture: np.ndarray, rng: Random, color: Vec, radius: int) -> None:
    """A disc that fades towards its bottom, like a setting sun."""
    rows, columns = (np.arange(size) - rng.randint(radius + 2, size - radius - 3) for size in picture.shape[:2])
    y, x = np.meshgrid(rows / radius, columns / radius, indexing="ij")
    inside = np.hypot(x, y) < 1
    picture[inside] = (0.7 - 0.3 * y[inside, None]) * color


def sign(rng: Random, colors: list[Vec]) -> np.ndarray:
    picture = np.zeros((32, 128, 3))
    write(picture, rng, rng.choice(colors), 3, 8)
    return picture


def billboard(rng: Random, colors: list[Vec]) -> np.ndarray:
    picture = np.zeros((128, 256, 3))
    paint_disc(picture, rng, rng.choice(colors), rng.randint(16, 36))
    write(picture, rng, rng.choice(colors), 6, rng.randint(4, 50))
    write(picture, rng, rng.choice(colors), 3, rng.randint(90, 108))
    return picture


def monitor(rng: Random, colors: list[Vec]) -> np.ndarray:
    """A few lines of text, or switched off."""
    picture, color = np.zeros((48, 64, 3)), rng.choice(colors)
    for line in range(rng.randrange(6)):
        write(picture, rng, color, 1, 4 + 8 * line)
    return picture


def atlas(tiles: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """A square number of tiles in one picture, and each one's UV corners, counter-clockwise from its bottom left.

    Tiles have black borders, so filtering carries nothing from one to the next.
    """
    side = math.isqrt(len(tiles))
    picture = np.vstack([np.hstack(tiles[row * side : (row + 1) * side]) for row in range(side)])
    top_left = np.array([(index % side, index // side) for index in range(len(tiles))])
    return picture, (top_left[:, None] + [(0, 1), (1, 1), (1, 0), (0, 0)]).reshape(-1, 2) / side
