"""A GIF, written frame by frame. One table of colours serves them all, so nothing flickers."""

import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from gdstudio.export.film import Film, Pixels
from gdstudio.export.options import FRAME_RATE, Progress

_LOOP = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_REST = 1000  # milliseconds on the last frame, before it starts again
_CLEAR = 0  # the place in the table that lets the frame before show through

Codes = NDArray[np.uint32]  # a colour as one number


def write_gif(path: Path, film: Film) -> Progress:
    palette, total, samples = film.sheet.scene.palette, len(film.playheads), []
    for index in np.linspace(0, total - 1, 5).astype(int):
        samples.append(_codes(film.frame(film.playheads[index]))[::3, ::2])
        yield None
    runs = [run.colour for run in film.sheet.scene.runs]
    colours = _Colours([palette.ground, palette.ink, palette.muted, *runs], np.array(samples))
    before = None
    with path.open("wb") as file:
        for pixels, frames in film.shots():
            now = _codes(pixels)
            if before is None:  # the header: size, and a table of 256 colours
                file.write(b"GIF89a" + struct.pack("<HHBBB", *now.shape[::-1], 0xF7, 1, 0))
                file.write(bytes(3) + colours.table.tobytes().ljust(3 * 255, b"\0") + _LOOP)
                before = ~now
            changed, patch = now != before, np.full(now.shape, _CLEAR, np.uint8)
            patch[changed] = colours.places(now[changed])
            image = Image.fromarray(patch)
            box = image.getbbox() or (0, 0, 1, 1)
            delay = 1000 * len(frames) // FRAME_RATE + _REST * (frames.stop == total)
            parts = GifImagePlugin.getdata(
                image.crop(box), box[:2], duration=delay, transparency=_CLEAR, disposal=1
            )
            file.writelines(parts)
            parts.clear()  # Pillow leaves this list in a reference cycle
            before = now
            yield frames.stop / total
        file.write(b";")


def _codes(pixels: Pixels) -> Codes:
    return np.asarray(pixels.view("<u4")[..., 0] & 0xFFFFFF)


def _rgb(codes: Codes) -> Pixels:
    return codes.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3]


class _Colours:
    """255 colours: the `exact` ones, and those that best stand for the samples."""

    def __init__(self, exact: Sequence[str], samples: Codes) -> None:
        kept = np.array([list(bytes.fromhex(c[1:])) for c in dict.fromkeys(exact)], np.uint8)
        codes, counts = np.unique(samples, return_counts=True)
        # By plain counts the ground and the shading would leave nothing for the edges of lines.
        weighted = Image.fromarray(_rgb(np.repeat(codes, np.sqrt(counts).astype(int)))[None])
        found = weighted.quantize(255 - len(kept), Image.Quantize.MEDIANCUT).getpalette()
        self.table = np.vstack([kept, np.array(found, np.uint8).reshape(-1, 3)])[:255]
        self._places = np.zeros(2**24, np.uint8)  # filled in as colours turn up

    def places(self, codes: Codes) -> NDArray[np.uint8]:
        """The nearest colour's place. Pillow's own look-up is coarse, and would turn white grey."""
        new, table = np.unique(codes[self._places[codes] == _CLEAR]), self.table.astype(np.float32)
        for some in np.split(new, range(4096, len(new), 4096)):
            distances = (table**2).sum(axis=1) - 2 * np.einsum("ic,jc->ij", _rgb(some), table)
            self._places[some] = 1 + distances.argmin(axis=1)
        return self._places[codes]
