"""Small media files, made on the spot."""

import io

import av
import numpy as np
from PIL import Image, ImageDraw


def drawing(colour, shape="rectangle", side=96):
    image = Image.new("RGB", (side, side), "white")
    getattr(ImageDraw.Draw(image), shape)([side // 6, side // 6, side * 5 // 6, side * 5 // 6], fill=colour)
    return image


def saved(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def picture(colour, shape="rectangle", format="PNG", side=96):
    return saved(drawing(colour, shape, side), format)


def tone(seconds, rate=16_000):
    return (0.3 * np.sin(np.arange(int(seconds * rate)) * 0.2)).astype(np.float32)


def recording(format, *, sound=None, codec="pcm_s16le", scenes=(), rate=16_000):
    """`scenes` are images, each shown for three seconds, with a key frame every second."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=format) as container:
        if scenes:
            video = container.add_stream("mpeg4", rate=4, width=scenes[0].width, height=scenes[0].height)
            video.codec_context.gop_size = 4
        if sound is not None:
            audio = container.add_stream(codec, rate=rate, layout="mono")
        if scenes:
            for image in scenes:
                for _ in range(12):
                    container.mux(video.encode(av.VideoFrame.from_image(image)))
            container.mux(video.encode())
        if sound is not None:
            frame = av.AudioFrame.from_ndarray(sound[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = rate, 0
            container.mux([*audio.encode(frame), *audio.encode()])
    return buffer.getvalue()
