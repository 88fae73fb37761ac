"""Read pictures with Pillow, and sound and video with FFmpeg."""

import contextlib
import io
from base64 import b64encode
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Any

import av
import numpy as np
from av.container import InputContainer
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from graphmem.errors import InvalidInput
from graphmem.model import limits
from graphmem.model.media import SAMPLE_RATE, SUFFIXES, Format
from graphmem.model.vectors import Floats

_PICTURES = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF")
# By FFmpeg's name. Playlists, which would have it open other files and URLs, are not among them.
_CONTAINERS = {"wav": "wav", "mp3": "mpeg", "flac": "flac", "aac": "aac", "aiff": "aiff", "ogg": "ogg"}
_CONTAINERS |= {"mov": "mp4", "matroska": "webm", "avi": "x-msvideo"}
_FFMPEG = {"format_whitelist": ",".join(_CONTAINERS), "protocol_whitelist": "none"}
_STILLS = ("heic", "heix", "mif1")  # FFmpeg would take one tile of these for a video
_UNKNOWN = "This is not a picture, sound or video that graphmem reads. The formats are " + ", ".join(
    dict.fromkeys(suffix[1:] for suffix in SUFFIXES.values())
)
_SIDE = 1024  # no model here looks at more
_LEAST_GAP_SECONDS = 1.0
_LEAST_CHANGE = 6  # of 255, on average over a thumbnail


def format_of(file: IO[bytes]) -> Format:
    """From the header alone, so that what would be too large to decode is refused at once."""
    try:
        with _opened(file) as image:
            mime = "image/jpeg" if image.format == "MPO" else image.get_format_mimetype()
            return Format(mime=mime.replace("apng", "png"), width=image.width, height=image.height)
    except UnidentifiedImageError:
        return _recording_format(file)
    except OSError as error:
        raise InvalidInput(f"This picture is damaged: {error}.") from None


def _opened(file: IO[bytes]) -> Any:
    file.seek(0)
    try:
        image = Image.open(file, formats=_PICTURES)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InvalidInput(f"This picture has more than {limits.PIXELS:,} pixels.") from None
    _require_fit(*image.size)
    return image


def _require_fit(width: int, height: int, seconds: float = 0) -> None:
    if width * height > limits.PIXELS:
        raise InvalidInput(f"This picture has more than {limits.PIXELS:,} pixels.")
    if seconds > limits.MEDIA_SECONDS:
        raise InvalidInput(f"This recording is longer than {limits.MEDIA_SECONDS // 3600} hours.")


def _recording(file: IO[bytes]) -> InputContainer:
    file.seek(0)
    options = {"max_pixels": str(limits.PIXELS)}
    return av.open(file, "r", options=options, container_options=_FFMPEG)


def _moving(container: InputContainer) -> "av.VideoStream | None":
    """An album's cover is a video stream too."""
    return next((s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic), None)


def _recording_format(file: IO[bytes]) -> Format:
    try:
        with _recording(file) as container:
            video, has_sound = _moving(container), bool(container.streams.audio)
            mime = f"{'video' if video else 'audio'}/{_CONTAINERS[container.format.name.split(',')[0]]}"
            if mime not in SUFFIXES or not (video or has_sound) or container.metadata.get("major_brand") in _STILLS:
                raise InvalidInput(f"{_UNKNOWN}.")
            seconds = container.duration and container.duration / av.time_base
            width, height = (
                (video.codec_context.width, video.codec_context.height)
                if video and video.codec_context
                else (None, None)
            )
    except (av.FFmpegError, OSError):
        raise InvalidInput(f"{_UNKNOWN}.") from None
    _require_fit(width or 0, height or 0, seconds or 0)
    return Format(mime=mime, width=width, height=height, seconds=seconds, has_sound=has_sound)


def taken_at(file: IO[bytes]) -> datetime | None:
    """When the camera says that a photo was taken."""
    with contextlib.suppress(KeyError, ValueError, TypeError, OSError, SyntaxError), _opened(file) as image:
        # Image's own method, since that of a PNG would decode the whole picture.
        exif = Image.Image.getexif(image).get_ifd(ExifTags.IFD.Exif)
        offset = exif.get(ExifTags.Base.OffsetTimeOriginal, "").strip(" :")
        taken = datetime.fromisoformat(exif[ExifTags.Base.DateTimeOriginal].replace(":", "-", 2) + offset)
        return taken if 1900 < taken.year <= datetime.now().astimezone().year + 1 else None
    return None


def picture(file: IO[bytes]) -> Image.Image:
    """Upright, in RGB on white, and no larger than a model needs."""
    try:
        with _opened(file) as opened:
            opened.draft("RGB", (_SIDE, _SIDE))
            image: Image.Image = ImageOps.exif_transpose(opened)
    except (OSError, SyntaxError) as error:
        raise InvalidInput(f"This picture is damaged: {error}.") from None
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA")
    image.thumbnail((_SIDE, _SIDE))
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def stills(file: IO[bytes], found: Format, most: int) -> Iterator[tuple[float, Image.Image]]:
    """A picture itself, or up to `most` of a video's key frames: spread over it, and each unlike the one before."""
    if found.kind == "image":
        yield 0.0, picture(file)
        return
    gap = max(_LEAST_GAP_SECONDS, (found.seconds or 0) / most)
    latest, before, taken = -gap, None, 0
    for seconds, frame in _key_frames(file):
        if seconds - latest < gap:
            continue
        thumbnail = frame.to_ndarray(width=16, height=16, format="rgb24", interpolation="AREA").astype(int)
        if before is None or np.abs(thumbnail - before).mean() >= _LEAST_CHANGE:
            image = Image.fromarray(frame.to_ndarray(format="rgb24"))
            image.thumbnail((_SIDE, _SIDE))
            yield seconds, image.rotate(frame.rotation, expand=True)
            latest, before, taken = seconds, thumbnail, taken + 1
            if taken == most:
                return


def _key_frames(file: IO[bytes]) -> Iterator[tuple[float, av.VideoFrame]]:
    with _recording(file) as container:
        if video := _moving(container):
            video.codec_context.options = {"max_pixels": str(limits.PIXELS)}
            start = (container.start_time or 0) / av.time_base
            # The last packet is empty, and drains the decoder.
            for packet in (packet for packet in container.demux(video) if packet.is_keyframe or not packet.size):
                for frame in packet.decode():
                    seconds = max((frame.time or 0) - start, 0.0)
                    _require_fit(frame.width, frame.height, seconds)
                    yield round(seconds, 2), frame


def sound(file: IO[bytes]) -> Iterator[Floats]:
    """In mono, a little at a time. A header can understate the length, so that is checked again."""
    resampler, samples = av.AudioResampler("flt", "mono", SAMPLE_RATE), 0
    with _recording(file) as container:
        for frame in container.decode(audio=0):
            frame.pts = None
            for piece in resampler.resample(frame):
                samples += piece.samples
                _require_fit(0, 0, samples / SAMPLE_RATE)
                yield np.asarray(piece.to_ndarray()[0], np.float32)


def data_url(image: Image.Image) -> str:
    """Of the pixels alone: where and when a photo was taken is left behind."""
    buffer = io.BytesIO()
    Image.frombytes("RGB", image.size, image.tobytes()).save(buffer, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{b64encode(buffer.getvalue()).decode()}"
