"""Storage, jobs and search, with stand-ins for the two models. tests/models has the real ones."""

import base64
import io
import stat
import struct
import uuid
import zlib
from datetime import datetime

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageColor
from typer.testing import CliRunner

from graphmem import AsyncGraphMem, GraphMem, InvalidInput, NotFound, ReadOnly
from graphmem.evolve.media import originals
from graphmem.ingest import add
from graphmem.interfaces.cli import app
from graphmem.model import limits
from graphmem.model.media import SAMPLE_RATE, Spoken
from graphmem.providers import decoding, senses
from graphmem.recall import pictures
from tests.samples import drawing, picture, recording, saved, tone
from tests.support import eventually, holders_of, ids

COLOURS = ("red", "green", "blue", "navy")


class ColourSight:
    """Sees the colour in the middle, and reads the names of colours."""

    reads_words, sharpness, floor = True, 20.0, -1.0

    def see(self, images):
        return self._unit([[*image.getpixel((image.width // 2, image.height // 2)), 80] for image in images])

    def read(self, texts):
        named = [next((word for word in text.split() if word in COLOURS), None) for text in texts]
        return self._unit([[*ImageColor.getrgb(name), 0] if name else [1, 1, 1, 3] for name in named])

    def _unit(self, rows):
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


class ScriptedHearing:
    def transcribe(self, sound):
        seconds = sum(map(len, sound)) / SAMPLE_RATE
        yield Spoken(0.0, 0.5, "Good morning.")
        yield Spoken(0.5, 1.0, "The key is ghp_" + "a1B2" * 9)
        yield Spoken(round(seconds) - 1, seconds, "Quimmleton the parrot escaped through the kitchen window.")


@pytest.fixture(scope="module")
def client(root, tmp_path_factory):
    sight, name = ColourSight(), uuid.uuid4().hex
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(senses, "installed", lambda: True)
        patch.setattr(senses, "sight", lambda settings: sight)
        patch.setattr(senses, "hearing", lambda settings: ScriptedHearing())
        options = {
            "media_folder": tmp_path_factory.mktemp("shared") / "media",
            "image_model": name,
            "speech_model": name,
        }
        with GraphMem(**options) as opened:
            opened.options = options
            yield opened


@pytest.fixture
def mem(client, namespace):
    return client.scope(namespace=namespace, user="ana")


@pytest.fixture
def stored(client, mem):
    folder = client.options["media_folder"] / mem.space.key
    return lambda: sorted(folder.iterdir()) if folder.exists() else []


@pytest.fixture(scope="module")
def film():
    return recording("mp4", scenes=[drawing(colour) for colour in ("red", "blue")], sound=tone(6), codec="aac")


def test_the_original_is_kept_privately_and_its_memory_found_at_once(mem, stored, tmp_path):
    source = tmp_path / "garden shed.txt"
    source.write_bytes(picture("green", format="JPEG"))
    photo = mem.media.add(source, tags=["home"])
    source.unlink()
    media = mem.media.get(photo)
    assert (photo.kind, photo.text, media.mime, media.width) == ("image", "garden shed.txt", "image/jpeg", 96)
    assert stored() == [media.path] and media.path.read_bytes() == picture("green", format="JPEG")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (media.path, media.path.parent)] == [0o600, 0o700]
    assert ids(mem.search("shed", mode="keyword", tags="home")) == [photo.id]
    with pytest.raises(NotFound):
        mem.scope(user="bo").media.get(photo)
    with pytest.raises(NotFound, match="no media file"):
        mem.media.get(mem.add("A note"))


def test_only_the_same_file_is_a_repeat(mem, stored):
    first, again, other = (mem.media.add(picture(colour), "A tile") for colour in ("red", "red", "blue"))
    assert first.id == again.id != other.id
    sent = mem.media.add(picture("green"), external_id="x")
    assert mem.media.add(picture("green"), "Now with a caption", external_id="x").id == sent.id
    with pytest.raises(InvalidInput, match="another file"):
        mem.media.add(picture("navy"), external_id="x")
    mem.flush()
    assert mem.count() == len(stored()) == 3


def test_a_photo_is_dated_and_turned_as_its_camera_says(mem):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2021:07:04 15:30:00"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.OffsetTimeOriginal] = "+02:00"
    photo = saved(Image.new("RGB", (40, 20)), "JPEG", exif=exif)
    assert mem.media.add(photo).at == datetime.fromisoformat("2021-07-04T15:30+02:00")
    assert mem.media.add(photo, at="2020-01-01").at.year == 2020
    upright = decoding.picture(io.BytesIO(photo))
    assert upright.size == (20, 40)
    assert not Image.open(io.BytesIO(base64.b64decode(decoding.data_url(upright).split(",")[1]))).getexif()


def test_pictures_are_found_by_pictures_and_by_words(mem):
    red, blue, navy = (mem.media.add(picture(colour), tags=[colour]) for colour in ("red", "blue", "navy"))
    mem.scope(user="bo").media.add(picture("blue"))
    note = mem.add("The spare key is under the pot")
    mem.flush()
    assert ids(mem.media.search(image=picture("blue", format="JPEG"))) == [blue.id, navy.id, red.id]
    assert ids(mem.media.search(like=blue, limit=1)) == [navy.id]
    assert ids(mem.media.search("a red thing", limit=1)) == [red.id]
    assert ids(mem.media.search("a red thing", limit=1, tags="navy")) == [navy.id]

    (hit, *_) = mem.search("something red")
    assert (hit.memory.id, next(iter(hit.why.signals))) == (red.id, "picture")
    assert ids(mem.search("where is the spare key?", min_score=0.3)) == [note.id]
    assert red.id not in ids(mem.search("something red", kinds="note") + mem.search("something red", mode="keyword"))
    mem.archive(red)
    assert red.id not in ids(mem.media.search("a red thing"))
    for wrong in ({}, {"query": "red", "like": red}, {"image": recording("wav", sound=tone(1))}, {"like": note}):
        with pytest.raises(InvalidInput):
            mem.media.search(**wrong)


def test_words_must_also_pass_the_models_own_floor():
    sight = ColourSight()
    words, frame = sight.read(["red"])[0], sight.see([Image.new("RGB", (2, 2), "red")])[0]
    assert pictures._fit(sight, words, frame) > 0.9
    sight.floor = 0.99
    assert pictures._fit(sight, words, frame) < 0.5


def test_a_hit_in_a_video_gives_its_time(mem, film):
    video = mem.media.add(film, "Holiday")
    mem.flush()
    media = mem.media.get(video)
    assert (video.kind, round(media.seconds), [round(at) for at in media.frames]) == ("video", 6, [0, 3])
    assert "[masked: " in media.transcript and "ghp_" not in media.transcript
    assert round(mem.media.search("blue")[0].place.seconds) == 3

    mem.update(video, "Summer holiday")
    (hit,) = mem.search("which bird got out?")
    assert (hit.memory.text, hit.place.seconds) == ("Summer holiday", 5)
    assert hit.passage.startswith("Quimmleton the parrot")
    assert "0:05" in str(mem.context("did the parrot escape?"))


@pytest.mark.parametrize(
    ("format", "codec", "mime"),
    [("wav", "pcm_s16le", "audio/wav"), ("flac", "flac", "audio/flac"), ("mp4", "aac", "audio/mp4")],
)
def test_sound_is_read_at_any_rate(format, codec, mime):
    file = io.BytesIO(recording(format, sound=tone(2, 44_100), codec=codec, rate=44_100))
    assert decoding.format_of(file).mime == mime
    assert sum(map(len, decoding.sound(file))) == pytest.approx(2 * SAMPLE_RATE, rel=0.03)


def test_deleting_removes_passages_vectors_and_file(mem, cypher, stored, film):
    video = mem.media.add(film)
    kept = mem.media.add(picture("red"))
    mem.flush()
    assert holders_of(cypher, "Quimmleton the parrot escaped") and len(stored()) == 2
    mem.delete(video)
    left = cypher("MATCH (n {space: $space}) WHERE NOT n:Memory RETURN labels(n)[0] AS label", space=mem.space.key)
    assert sorted(row["label"] for row in left if row["label"] != "NamedEntity") == ["Frame", "MediaFile", "Passage"]
    assert stored() == [mem.media.get(kept).path]
    mem.admin.erase(user="ana")
    assert stored() == []


class Died(BaseException):
    pass


def die(*_):
    raise Died


def test_no_file_outlives_a_process_that_dies(mem, cypher, stored, monkeypatch):
    photo = mem.media.add(picture("red"))
    with monkeypatch.context() as patch:
        patch.setattr(originals, "discard", die)
        with pytest.raises(Died):
            mem.delete(photo)
        patch.setattr(add, "add", die)
        with pytest.raises(Died):
            mem.media.add(picture("blue"))
    assert mem.count() == 0 and stored()
    cypher("MATCH (j:Job {space: $space}) SET j.due = datetime()", space=mem.space.key)
    eventually(lambda: mem.admin.work() >= 0 and not stored())


def test_a_failing_model_loses_nothing(mem, cypher, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(ColourSight, "see", lambda *_: 1 / 0)
        photo = mem.media.add(picture("red"), "Tile")
        eventually(lambda: any("ZeroDivisionError" in (job.error or "") for job in mem.jobs.list()))
    assert mem.media.get(photo).path.is_file() and ids(mem.search("tile")) == [photo.id]
    assert mem.media.reprocess() == 1
    mem.flush()
    assert mem.media.get(photo).frames == [0] and not mem.jobs.list()


def test_another_model_says_what_it_has_not_seen(client, mem, namespace):
    photo = mem.media.add(picture("red"))
    mem.flush()
    with GraphMem(namespace=namespace, user="ana", **client.options | {"image_model": namespace}) as other:
        hits = other.media.search("red")
        assert not hits and "reprocess" in hits.warnings[0]
        other.media.reprocess(photo)
        other.flush()
        hits = other.media.search("red")
        assert (ids(hits), hits.warnings) == ([photo.id], [])


def test_a_vision_llm_describes_only_what_it_may_see(client, model, namespace, film):
    model.on("describe", {"description": "A lighthouse on a cliff."})
    options = client.options | {
        "namespace": namespace,
        "user": "ana",
        "llm_model": namespace,
        "llm_base_url": model.url,
    }
    with GraphMem(**options) as blind:
        blind.media.add(picture("navy"))
        blind.flush()
    with GraphMem(**options, llm_vision=True) as mem:
        mem.media.add(picture("red"), enrich=False)
        video = mem.media.add(film, "Holiday")
        mem.flush()
        assert model.asked("describe") == [{"kind": "video"}] and model.heard.count("data:image/jpeg") == 2
        assert (mem.get(video).text, mem.media.get(video).description) == ("Holiday", "A lighthouse on a cliff.")
        assert ids(mem.search("lighthouse"))[0] == video.id


def test_media_survives_an_export_and_a_lost_file_comes_back(mem, stored, film, tmp_path):
    video = mem.media.add(film)
    mem.flush()
    before, path = mem.media.get(video), mem.export(tmp_path / "media.jsonl.gz").path
    mem.admin.erase(user="ana")
    mem.admin.restore(path)
    after = mem.media.get(video)
    assert after.model_copy(update={"path": before.path}) == before and stored() == [after.path]
    assert mem.search("blue")[0].place.seconds == before.frames[1] and mem.search("parrot")[0].place.seconds == 5

    after.path.unlink()
    assert mem.export(tmp_path / "without.jsonl").missing_files == [video.id]
    assert mem.admin.restore(path).files == 1 and after.path.read_bytes() == film


def png_claiming(side):
    small = picture("red")
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_what_is_too_large_or_no_media_is_refused(mem, stored, tmp_path, monkeypatch):
    sound = tmp_path / "sound.wav"
    sound.write_bytes(recording("wav", sound=tone(3)))
    playlist = tmp_path / "list.ffconcat"
    playlist.write_text("ffconcat version 1.0\nfile sound.wav\n")
    huge = tmp_path / "huge.mp4"
    with huge.open("wb") as file:
        file.truncate(limits.MEDIA_BYTES + 1)
    monkeypatch.setattr(limits, "MEDIA_SECONDS", 2)
    for source, message in [
        (png_claiming(10_000), "pixels"),
        (png_claiming(100_000), "pixels"),
        (huge, "huge.mp4: .*limit"),
        (sound, "longer than"),
        (playlist, "not a picture"),
        (b"", "not a picture"),
        (b"<svg/>", "not a picture"),
        (tmp_path, "a folder"),
        (None, "path or bytes"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            mem.media.add(source)
    for details in ({"kind": "note"}, {"at": "whenever"}, {"colour": "red"}):
        with pytest.raises(InvalidInput):
            mem.media.add(picture("red"), **details)
    assert mem.count() == 0 and stored() == []
    with pytest.raises(InvalidInput, match="longer than"):
        list(decoding.sound(io.BytesIO(sound.read_bytes())))


def test_an_agent_alone_stores_nothing(client, namespace):
    with pytest.raises(ReadOnly):
        client.scope(namespace=namespace, agent="bot").media.add(picture("red"))


async def test_the_async_client_and_the_commands(client, namespace, tmp_path, monkeypatch):
    for name, setting in client.options.items():
        monkeypatch.setenv(f"GRAPHMEM_{name.upper()}", str(setting))
    (tmp_path / "red.png").write_bytes(picture("red"))
    scope = ["--namespace", namespace, "--user", "ana"]
    files = [str(tmp_path / "none.png"), str(tmp_path / "red.png")]
    added = CliRunner().invoke(app, ["media", "add", *files, "--no-enrich", *scope])
    assert [memory.withheld for memory in client.scope(namespace=namespace, user="ana").list()] == [True]
    assert added.exit_code == 1 and "no file" in added.stderr
    assert "red.png" in CliRunner().invoke(app, ["media", "search", "red", *scope]).stdout
    async with AsyncGraphMem(namespace=namespace, user="ana") as mem:
        (hit,) = await mem.media.search(image=picture("red"))
        assert (await mem.media.get(hit.memory)).size == len(picture("red"))
