"""Reads the art's text files into images: lists of rows of palette letters."""

from itertools import pairwise
from pathlib import Path

Image = list[list[str]]

ART = Path(__file__).resolve().parent.parent / "art"
CLEAR = "."
DITHER = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]


def read_lines(name: str) -> list[list[str]]:
    lines = (ART / name).read_text(encoding="ascii").splitlines()
    return [line.split() for line in lines if line and not line.startswith(";")]


def blank(width: int, height: int, colour: str = CLEAR) -> Image:
    return [[colour] * width for _ in range(height)]


def flip(image: Image) -> Image:
    return [row[::-1] for row in image]


def recolour(image: Image, pairs: list[str]) -> Image:
    changes = {pair[0]: pair[1] for pair in pairs}
    return [[changes.get(pixel, pixel) for pixel in row] for row in image]


def stamp(canvas: Image, image: Image, left: int, top: int) -> None:
    for y, row in enumerate(image, top):
        for x, pixel in enumerate(row, left):
            if pixel != CLEAR and 0 <= y < len(canvas) and 0 <= x < len(canvas[0]):
                canvas[y][x] = pixel


def double(image: Image) -> Image:
    """Doubles the size and rounds off stair steps."""
    height, width = len(image), len(image[0])

    def at(x: int, y: int) -> str:
        return image[y][x] if 0 <= x < width and 0 <= y < height else CLEAR

    def quarter(x: int, y: int, dx: int, dy: int) -> str:
        side, end = at(x + dx, y), at(x, y + dy)
        is_corner = side == end and side not in (at(x - dx, y), at(x, y - dy))
        return side if is_corner else at(x, y)

    return [
        [quarter(x, y, dx, dy) for x in range(width) for dx in (-1, 1)]
        for y in range(height)
        for dy in (-1, 1)
    ]


def derive(operation: str, image: Image, pairs: list[str]) -> Image:
    if operation == "turn":
        return [list(row) for row in zip(*image[::-1], strict=True)]
    return flip(image) if operation == "flip" else recolour(image, pairs)


def read_drawings(file: str) -> dict[str, Image]:
    drawings: dict[str, Image] = {}
    names: list[str] = []
    for words in read_lines(file):
        if words[0] == ":":
            names = words[1:]
        elif words[0] == "=":
            drawings[words[1]] = derive(words[2], drawings[words[3]], words[4:])
        else:
            for name, word in zip(names, words, strict=True):
                image = drawings.setdefault(name.rstrip("|"), [])
                image.append(list(word + word[::-1] if name.endswith("|") else word))
                if len(image[-1]) != len(image[0]):
                    raise ValueError(f"{file}: row {len(image)} of {name} has another width")
    return drawings


def inside(points: list[tuple[int, int]], x: float, y: float) -> bool:
    crossings = sum(
        (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)
        for (x0, y0), (x1, y1) in pairwise([*points, points[0]])
    )
    return crossings % 2 == 1


class Painter:
    """Runs the commands of pictures.txt."""

    def __init__(self, drawings: dict[str, Image], font: dict[str, Image]) -> None:
        self.drawings, self.font = drawings, font
        self.scripts: dict[str, list[list[str]]] = {}
        self.canvas: Image = []
        script: list[list[str]] = []
        for words in read_lines("pictures.txt"):
            if words[0] == "picture":
                script = self.scripts[words[1]] = []
            else:
                script.append(words)

    def paint(self, name: str) -> Image:
        self.canvas = blank(240, 160)
        for command, *arguments in self.scripts[name]:
            getattr(self, f"do_{command}")(*arguments)
        return self.canvas

    def plot(self, x: int, y: int, colour: str) -> None:
        stamp(self.canvas, [[colour[(x + y) % len(colour)]]], x, y)

    def do_raise(self, name: str, rows: str) -> None:
        canvas = self.canvas
        stamp(canvas, self.paint(name), 0, -int(rows))
        self.canvas = canvas

    def do_sky(self, top: str, bottom: str, upper: str, lower: str) -> None:
        rows = range(int(top), int(bottom))
        for y in rows:
            level = (y - rows.start) * 16 // len(rows)
            self.canvas[y] = [lower if cut < level else upper for cut in DITHER[y % 4]] * 60

    def do_oval(self, *arguments: str) -> None:
        x, y, rx, ry = map(int, arguments[:4])
        for dy in range(-ry, ry):
            for dx in range(-rx, rx):
                if ((2 * dx + 1) * ry) ** 2 + ((2 * dy + 1) * rx) ** 2 <= (2 * rx * ry) ** 2:
                    self.plot(x + dx, y + dy, arguments[4])

    def do_shape(self, colour: str, *numbers: str) -> None:
        xs, ys = [int(n) for n in numbers[::2]], [int(n) for n in numbers[1::2]]
        points = list(zip(xs, ys, strict=True))
        for y in range(min(ys), max(ys)):
            for x in range(min(xs), max(xs)):
                if inside(points, x + 0.5, y + 0.5):
                    self.plot(x, y, colour)

    def do_dots(self, colour: str, *numbers: str) -> None:
        for x, y in zip(numbers[::2], numbers[1::2], strict=True):
            self.plot(int(x), int(y), colour)

    def do_stamp(self, name: str, x: str, y: str) -> None:
        stamp(self.canvas, self.drawings[name], int(x), int(y))

    def do_text(self, x: str, y: str, scale: str, upper: str, lower: str, *words: str) -> None:
        for place, letter in enumerate(" ".join(words)):
            if letter == " ":
                continue
            glyph = double(self.font[letter]) if scale == "2" else self.font[letter]
            left, top, half = int(x) + place * 6 * int(scale), int(y), 4 * int(scale)
            for dx in (-1, 0, 1):
                for dy in range(-1, int(scale) + 1):
                    stamp(self.canvas, recolour(glyph, ["#k"]), left + dx, top + dy)
            stamp(self.canvas, recolour(glyph, ["#" + lower]), left, top)
            stamp(self.canvas, recolour(glyph[:half], ["#" + upper]), left, top)
