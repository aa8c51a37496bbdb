"""Video as a stream of upright RGB frames with their own time stamps."""

import configparser
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from gazewise.core.errors import InputError, about, needs_extra
from gazewise.files.output import atomic

VIDEO_SUFFIXES = {".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
STAMP_ROUNDING_S = 0.001  # Matroska keeps whole milliseconds, which makes an even rate look uneven
CUT_MARGIN_S = 0.5  # headers of whole files overstate their length by a frame or two
SEEK_MARGINS_S = (0, 3, 30, np.inf)  # in a file with no index, a seek ends at the key frame after the time asked for
WRITE_TICK_S = Fraction(1, 90_000)


@dataclass
class Frame:
    index: int
    time_s: float
    decode: Callable[[], np.ndarray]

    @cached_property
    def image(self) -> np.ndarray:
        """(height, width, 3) RGB. Frames that nobody looks at are never converted."""
        return self.decode()


@dataclass(frozen=True)
class Video:
    """Iterate over it, as often as needed, for its frames."""

    path: Path
    width: int
    height: int
    rate_hz: float
    frame_count: int | None

    def __iter__(self) -> Iterator[Frame]:
        if self.path.is_dir():
            for index, image in enumerate(_image_files(self.path)):
                yield Frame(index, index / self.rate_hz, partial(_read_image, image, (self.height, self.width)))
        else:
            yield from _decode(self)

    def between(self, start_s: float, end_s: float, side_px: int) -> Iterator[Frame]:
        """A file's frames in that time, without decoding all before them, shrunk to fit a square of this side."""
        scale = min(1, side_px / max(self.width, self.height))
        for margin_s in SEEK_MARGINS_S:
            with _container(self.path) as container:
                stream = container.streams.video[0]
                stream.thread_type = "AUTO"
                size, frames = (round(scale * stream.width), round(scale * stream.height)), container.decode(stream)
                first = next(frames)
                origin_s = first.time or 0.0
                if start_s > margin_s:
                    container.seek(round((origin_s + start_s - margin_s) / stream.time_base), stream=stream)
                    first = next(frames := container.decode(stream), None)
                    if first is None or first.time is None or first.time - origin_s > start_s:
                        continue
                for frame in (frame for frame in chain([first], frames) if frame.time is not None):
                    if (time_s := frame.time - origin_s) >= end_s:
                        break
                    if time_s >= start_s:
                        yield Frame(round(time_s * self.rate_hz), time_s, partial(_upright, frame, *size))
                return


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def open_video(path: str | Path, rate_hz: float | None = None) -> Video:
    """A video file, or a folder of numbered images, whose rate is `rate_hz` or stands in a seqinfo.ini."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        return _open_folder(path, rate_hz)
    if rate_hz is not None:
        raise InputError(f"{path}: a video file has its own time stamps; give a rate only for a folder of frames")
    with _container(path) as container:
        stream = container.streams.video[0]
        first = next(container.decode(stream), None)
        if first is None:
            raise InputError("it holds no frames")
        height, width = _upright(first, first.width, first.height).shape[:2]
        return Video(path, width, height, float(stream.average_rate or stream.guessed_rate), stream.frames or None)


@contextmanager
def write_video(path: Path, rate_hz: float) -> Iterator[Callable[[np.ndarray, float], None]]:
    """Yield `write(image, time_s)`, which adds an RGB frame to an H.264 file. It appears only once it is whole."""
    with needs_extra("video"):
        import av

    with atomic(path) as scratch, av.open(str(scratch), "w") as container:
        rate = Fraction(rate_hz).limit_denominator(1001)
        stream: Any = container.add_stream("libx264", rate, options={"preset": "veryfast"})
        stream.codec_context.time_base = WRITE_TICK_S

        def write(image: np.ndarray, time_s: float) -> None:
            if not stream.codec_context.is_open:
                stream.height, stream.width = (side // 2 * 2 for side in image.shape[:2])  # H.264 needs even sides
            pixels = np.ascontiguousarray(image[: stream.height, : stream.width])
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base = round(time_s / WRITE_TICK_S), WRITE_TICK_S
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode())


@contextmanager
def _container(path: Path) -> Iterator[Any]:
    with needs_extra("video"):
        import av

    with about(path):
        try:
            # A playlist dressed as a video must not reach the network.
            with av.open(str(path.resolve()), options={"protocol_whitelist": "file"}) as container:
                if not container.streams.video or container.format.name == "tty":  # FFmpeg can play text files
                    raise InputError("this is not a video")
                yield container
        except av.FFmpegError as error:
            raise InputError(
                f"this is not a readable video, or it is damaged or cut short ({error.strerror}); "
                "copy or export it again"
            ) from None


def _decode(video: Video) -> Iterator[Frame]:
    with _container(video.path) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        size = stream.width, stream.height
        index, origin_s, time_s = -1, 0.0, -1 / video.rate_hz
        for index, frame in enumerate(container.decode(stream)):
            if index == 0:
                origin_s = frame.time or 0.0
            is_stamped = frame.time is not None and frame.time - origin_s > time_s
            time_s = frame.time - origin_s if is_stamped else time_s + 1 / video.rate_hz
            if abs(time_s - index / video.rate_hz) < STAMP_ROUNDING_S:
                time_s = index / video.rate_hz
            yield Frame(index, time_s, partial(_upright, frame, *size))
        length_s, promised_s = time_s + 1 / video.rate_hz, _promised_s(stream, video.rate_hz)
        if index + 1 != stream.frames and origin_s + length_s < promised_s - CUT_MARGIN_S:
            raise InputError(
                f"the video is cut short: it ends at {length_s:.1f} s of {promised_s:.1f} s. Copy it again, "
                "or keep what is left with: ffmpeg -i CUT -c copy WHOLE"
            )


def _promised_s(stream: Any, rate_hz: float) -> float:
    """The length that the header claims for the picture; the sound may run longer."""
    if stream.container.format.name == "avi":  # its duration is re-estimated from the size of the file
        return stream.frames / rate_hz
    if clock := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3])
    return float((stream.duration or 0) * stream.time_base)


def _upright(frame: Any, width: int, height: int) -> np.ndarray:
    """As a player shows it. The display matrix takes a stored pixel (x, y) to (ax + cy, bx + dy)."""
    image = frame.to_ndarray(format="rgb24", width=width, height=height)
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
    image, across, down = (image.swapaxes(0, 1), c, b) if abs(b) > abs(a) else (image, a, d)
    return np.ascontiguousarray(image[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1])


def _open_folder(path: Path, rate_hz: float | None) -> Video:
    folder = path / "img1" if (path / "img1").is_dir() else path  # MOTChallenge's layout
    images = _image_files(folder)
    if not images:
        raise InputError(f"{path}: this folder holds no images ({', '.join(sorted(IMAGE_SUFFIXES))})")
    if rate_hz is None:
        info = configparser.ConfigParser()
        try:
            info.read([folder.parent / "seqinfo.ini", folder / "seqinfo.ini"], encoding="utf-8-sig")
            rate_hz = info.getfloat("Sequence", "frameRate")
        except (configparser.Error, ValueError):
            raise InputError(
                f"{path}: a folder of frames has no clock; give --rate-hz, or frameRate in a seqinfo.ini"
            ) from None
    if not 0 < rate_hz < np.inf:
        raise InputError(f"{path}: the rate must be above 0 frames a second, not {rate_hz}")
    height, width = _read_image(images[0]).shape[:2]
    return Video(folder, width, height, rate_hz, len(images))


def _image_files(folder: Path) -> list[Path]:
    """In the order of the numbers in their names, so that 9 comes before 10."""
    images = [path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "."]
    return sorted(images, key=lambda path: ([int(digits) for digits in re.findall(r"\d+", path.stem)], path.name))


def _read_image(path: Path, shape: tuple[int, int] | None = None) -> np.ndarray:
    with needs_extra("video"):
        import cv2

    content = np.fromfile(path, np.uint8)
    image = cv2.imdecode(content, cv2.IMREAD_COLOR) if len(content) else None
    if image is None:
        raise InputError(f"{path}: this is not a readable image; copy or export it again")
    if shape and image.shape[:2] != shape:
        raise InputError(f"{path}: its size differs from the first frame's; all must come from one camera")
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
