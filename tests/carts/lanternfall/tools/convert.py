"""convert.py gb|gba DIR: writes art.bin, assets.h, maps.inc and the re-encoded sources to DIR."""

import re
import sys
from pathlib import Path

from drawing import (
    ART,
    CLEAR,
    Image,
    Painter,
    blank,
    double,
    flip,
    read_drawings,
    read_lines,
    stamp,
)

FONT = read_drawings("font.txt")
DRAWINGS = read_drawings("drawings.txt")
PALETTE = {words[0]: words for words in read_lines("palette.txt")}
CREATURES = ["wickit", "glimmoth", "puddlop", "burrling", "gloomowl"]
CODES = {"|": 2, "@": 3, "*": 4, "#": 5} | {
    " " if name == "space" else name: 0x80 + place for place, name in enumerate(FONT)
}
# How many cells the Game Boy has left for a picture, beside the font and any portraits.
GB_CELLS = 256 - len(FONT)
GB_BATTLE_CELLS = GB_CELLS - 72


def crop(image: Image, left: int, top: int, width: int, height: int) -> Image:
    return [row[left : left + width] for row in image[top : top + height]]


def glyph(image: Image) -> Image:
    """Puts a letter on paper with its shadow. Pieces of boxes are whole already."""
    if len(image[0]) == 8:
        return image
    cell = blank(8, 8, "w")
    for colour, left, top in (("z", 2, 1), ("z", 2, 0), ("k", 1, 0)):
        stamp(cell, [[colour if p == "#" else CLEAR for p in row] for row in image], left, top)
    return cell


def layered(names: list[str]) -> Image:
    tile = blank(16, 16)
    for image in (DRAWINGS[name] for name in names):
        for top in range(0, 16, len(image)):
            for left in range(0, 16, len(image[0])):
                stamp(tile, image, left, top)
    return tile


def sprites() -> dict[str, Image]:
    poses = {}
    for figure in ("hero", "woman", "man"):
        for gait in ("", "_stride"):
            for facing, legs in (("down", "legs"), ("up", "legs"), ("left", "side_legs")):
                pose = DRAWINGS[f"{figure}_{facing}"] + DRAWINGS[legs + gait]
                poses[f"{figure}_{facing}{gait}"] = pose
            poses[f"{figure}_right{gait}"] = flip(poses[f"{figure}_left{gait}"])
    return poses | {"moth": DRAWINGS["moth"]}


class Assets:
    """The art in one system's format, and the C constants that locate it."""

    def __init__(self, is_gb: bool) -> None:
        self.is_gb = is_gb
        self.art = bytearray()
        self.constants: dict[str, object] = {}

    def name_all(self, prefix: str, names: list[str]) -> None:
        for place, name in enumerate([*names, "count"]):
            self.constants[f"{prefix}_{name}".upper()] = place

    def cell(self, image: Image, left: int, top: int, is_sprite: bool = False) -> bytes:
        rows = crop(image, left, top, 8, 8)
        if not self.is_gb:
            order = [CLEAR, *PALETTE]
            return bytes(order.index(pixel) for row in rows for pixel in row)
        shades = [1, 2, 2, 3] if is_sprite else [0, 1, 2, 3]
        values = [[0 if p == CLEAR else shades[int(PALETTE[p][2])] for p in row] for row in rows]
        return bytes(
            sum((value >> plane & 1) << (7 - x) for x, value in enumerate(row))
            for row in values
            for plane in (0, 1)
        )

    def add(self, name: str, images: list[Image], is_sprite: bool = False) -> None:
        """Cells go column by column, but for the GBA's sprites."""
        self.constants[name] = len(self.art)
        for image in images:
            steps = range(0, len(image), 8)
            for outer in steps:
                for inner in steps:
                    left, top = (inner, outer) if is_sprite and not self.is_gb else (outer, inner)
                    self.art += self.cell(image, left, top, is_sprite)

    def add_palette(self) -> None:
        self.constants["ART_PALETTE"] = len(self.art)
        colours = bytearray(2)
        for words in PALETTE.values():
            red, green, blue = (channel >> 3 for channel in bytes.fromhex(words[1]))
            colours += (red | green << 5 | blue << 10).to_bytes(2, "little")
        self.art += colours.ljust(512, b"\0")

    def add_picture(self, name: str, picture: Image) -> str:
        """Returns the offset of its cells, their number and the offset of their map."""
        image = crop(picture, 40, 8, 160, 144) if self.is_gb else picture
        cells: dict[bytes, int] = {}
        places = [
            cells.setdefault(self.cell(image, left, top), len(FONT) + len(cells))
            for top in range(0, len(image), 8)
            for left in range(0, len(image[0]), 8)
        ]
        if self.is_gb and len(cells) > (GB_BATTLE_CELLS if name == "battle" else GB_CELLS):
            raise ValueError(f"picture {name} has {len(cells)} different cells, too many")
        start = len(self.art)
        self.art += b"".join(cells)
        entry = f"{{{start}, {len(cells)}, {len(self.art)}}}"
        self.art += b"".join(place.to_bytes(1 if self.is_gb else 2, "little") for place in places)
        return entry

    def add_pictures(self) -> None:
        painter = Painter(DRAWINGS, FONT)
        names = [name for name in painter.scripts if not name.startswith("_")]
        self.name_all("picture", names)
        entries = [self.add_picture(name, painter.paint(name)) for name in names]
        self.constants["PICTURES"] = "{" + ", ".join(entries) + "}"

    def add_font(self) -> None:
        self.add("ART_FONT", [glyph(image) for image in FONT.values()])
        order = list(FONT)
        for name in ("space", "box", "cursor", "more", "blank", "bar"):
            self.constants[f"GLYPH_{name.upper()}"] = order.index(name)
        self.constants |= {"GLYPH_ZERO": order.index("0"), "GLYPH_COUNT": len(order)}

    def add_maps(self) -> str:
        """Returns the maps' C tables."""
        lines = read_lines("maps.txt")
        tiles = [words[1:] for words in lines if words[0] == "tile"]
        letters = [tile[0] for tile in tiles]
        maps: dict[tuple[str, str], list[str]] = {}
        rows: list[str] = []
        for words in lines[len(tiles) :]:
            if words[0] == "map":
                rows = maps[words[1], words[2]] = []
            else:
                rows.append(words[0])
        shapes: list[str] = []
        grid: list[int] = []
        for (name, filler), rows in maps.items():
            if len({len(row) for row in rows}) != 1:
                raise ValueError(f"the rows of map {name} differ in length")
            offset = f"{{{len(grid) & 255}, {len(grid) >> 8}}}"
            shapes.append(f"{{{len(rows[0])}, {len(rows)}, {letters.index(filler)}, {offset}}}")
            grid += [letters.index(letter) for letter in "".join(rows)]
        self.name_all("tile", [tile[1] for tile in tiles])
        self.name_all("map", [name for name, _ in maps])
        self.add("ART_TILES", [layered(tile[3:]) for tile in tiles])
        return (
            f"const u8 tile_kinds[] = {{{', '.join(tile[2] for tile in tiles)}}};\n"
            f"const MapShape map_shapes[] = {{{', '.join(shapes)}}};\n"
            f"const u8 map_tiles[] = {{{', '.join(map(str, grid))}}};\n"
        )


def encode(match: re.Match[str]) -> str:
    return '"' + "".join(f"\\{CODES[letter]:03o}" for letter in match[1]) + '"'


def main(system: str, out: Path) -> None:
    assets = Assets(system == "gb")
    if not assets.is_gb:
        assets.add_palette()
    assets.add_font()
    (out / "maps.inc").write_text(assets.add_maps())
    assets.name_all("sprite", list(sprites()))
    assets.add("ART_SPRITES", list(sprites().values()), is_sprite=True)
    assets.add("ART_PORTRAITS", [double(DRAWINGS[name]) for name in CREATURES])
    assets.add_pictures()
    (out / "art.bin").write_bytes(assets.art)
    defines = [f"#define {name} {value}\n" for name, value in assets.constants.items()]
    (out / "assets.h").write_text("".join(defines))
    for source in ART.parent.glob("*.c"):
        (out / source.name).write_text(re.sub(r'\bT\("([^"]*)"\)', encode, source.read_text()))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
