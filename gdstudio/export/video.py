"""An MP4, by handing each frame to the system's ffmpeg."""

import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gdstudio.errors import InputError
from gdstudio.export.options import FRAME_RATE, Progress

if TYPE_CHECKING:
    from gdstudio.export.film import Film

_UNSEEN = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # Windows would open a console
# What every player takes: even sides, and the colours of HD television, labelled as such.
_OUTPUT = (
    "-vf crop=trunc(iw/2)*2:trunc(ih/2)*2:0:0,scale=out_color_matrix=bt709 -pix_fmt yuv420p "
    "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -movflags +faststart -f mp4"
)


def find_ffmpeg() -> str:
    if program := shutil.which("ffmpeg"):
        return program
    raise InputError(
        "An MP4 needs the program ffmpeg, which is not installed or not on the PATH. "
        "Install it, or export a GIF or numbered frames."
    )


def write_video(path: Path, film: "Film") -> Progress:
    program, (width, height) = find_ffmpeg(), film.sheet.canvas.get_width_height()
    listed = subprocess.run(
        [program, "-encoders"], input=b"", capture_output=True, creationflags=_UNSEEN
    )
    codec = "libx264 -preset veryfast -crf 18" if b" libx264 " in listed.stdout else "mpeg4 -q:v 2"
    given = f"-v error -y -f rawvideo -pix_fmt rgba -s {width}x{height} -r {FRAME_RATE} -i -"
    command = [program, *f"{given} -c:v {codec} {_OUTPUT}".split(), f"file:{path}"]
    with tempfile.TemporaryFile() as log:
        encoder = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, creationflags=_UNSEEN
        )
        assert encoder.stdin
        try:
            with suppress(OSError):  # if it has stopped reading, its log says why
                for pixels, frames in film.shots():
                    for frame in frames:
                        encoder.stdin.write(pixels.data)
                        yield (frame + 1) / len(film.playheads)
                encoder.stdin.close()
            while encoder.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    encoder.wait(0.01)
                yield None
        finally:
            encoder.kill()
            encoder.wait()
            with suppress(OSError):
                encoder.stdin.close()
        if encoder.returncode:
            log.seek(0)
            said = " ".join(log.read(300).decode(errors="replace").split())
            raise InputError(f"ffmpeg could not write the video. {said}".strip())
