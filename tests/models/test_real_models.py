"""The real image and speech models. `make test-media` runs these."""

from pathlib import Path

import numpy as np
import pytest
import skimage
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image
from piper import PiperVoice

from graphmem import GraphMem, InvalidInput
from tests.samples import picture, recording
from tests.support import holders_of, ids

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
PHOTOS = Path(skimage.__file__).parent / "data"
SHOWING = {
    "chelsea.png": "show me my cat",
    "coffee.png": "a cup of espresso",
    "motorcycle_left.png": "a red motorcycle",
    "rocket.jpg": "when was the rocket launch?",
}
OFF_TOPIC = ["what is the gate code?", "ERR_4012", "what do I like to eat for dinner?", "a dog"]


@pytest.fixture
def open_with(root, namespace, tmp_path):
    return lambda **models: GraphMem(namespace=namespace, media_folder=tmp_path / "media", **models)


def photo(name):
    return Image.open(PHOTOS / name).convert("RGB")


def add_photos(mem):
    """As bytes, so that no file's name gives away what it shows."""
    added = {name: mem.media.add((PHOTOS / name).read_bytes()).id for name in SHOWING}
    assert mem.flush(timeout=900).failed == 0
    return added


def test_a_picture_finds_pictures_and_the_moment_of_a_video(open_with):
    with open_with(image_model="facebook/dinov2-small") as mem:
        scenes = [photo(name).resize((224, 224)) for name in ("brick.png", "astronaut.png")]
        film = mem.media.add(recording("mp4", scenes=scenes))
        photos = add_photos(mem)
        assert ids(mem.media.search(image=PHOTOS / "motorcycle_right.png", limit=1)) == [photos["motorcycle_left.png"]]
        (hit,) = mem.media.search(image=PHOTOS / "astronaut.png", kinds="video")
        assert (hit.memory.id, hit.place.seconds) == (film.id, 3)
        with pytest.raises(InvalidInput, match="reads no words"):
            mem.media.search("a cat")


def test_words_find_pictures_with_the_default_model(open_with):
    with open_with() as mem:
        note = mem.add("The gate code is 4417")
        photos = add_photos(mem)
        for name, words in SHOWING.items():
            assert ids(mem.media.search(words, limit=1)) == [photos[name]]
            assert ids(mem.search(words, limit=1)) == [photos[name]]
        for words in OFF_TOPIC:
            assert not set(ids(mem.search(words))) & set(photos.values()), words
        assert ids(mem.search("how do I get in at the entrance?", mode="vector")) == [note.id]


def test_speech_is_found_at_its_time_and_erased(open_with, cypher):
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    rate = voice.config.sample_rate
    first, second = (
        np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])
        for text in ("The meeting about the budget is on Friday.", "Remember to feed the giraffe before lunch.")
    )
    sound = np.concatenate([first, np.zeros(40 * rate - len(first), np.float32), second])
    with open_with(speech_model="openai/whisper-tiny") as mem:
        talk = mem.media.add(recording("wav", sound=sound, rate=rate))
        assert mem.flush(timeout=400).failed == 0
        hit = mem.search("which animal needs food?")[0]
        assert "giraffe" in hit.passage and hit.place.seconds == pytest.approx(40, abs=1)
        path = mem.media.get(talk).path
        mem.delete(talk)
        assert not path.exists() and holders_of(cypher, "giraffe") == []


def test_a_clip_model_takes_words(open_with, tmp_path):
    """With random weights, so this shows that words and pictures reach one index, and not how well."""
    tower = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.CLIPConfig(text_config=tower, vision_config=tower)
    transformers.CLIPModel(config).save_pretrained(tmp_path / "model")
    transformers.CLIPImageProcessor().save_pretrained(tmp_path / "model")
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    tokenizer.model_input_names = ["input_ids"]
    tokenizer.save_pretrained(tmp_path / "model")
    with open_with(image_model=str(tmp_path / "model")) as mem:
        ball = mem.media.add(picture("red", "ellipse"))
        assert mem.flush(timeout=400).failed == 0
        (hit,) = mem.media.search("a red ball")
        assert hit.memory.id == ball.id and 0 <= hit.score <= 1
