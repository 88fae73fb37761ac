"""The real image and speech models. `make test-media` runs these."""

import numpy as np
import pytest
import transformers
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from graphmem import GraphMem, InvalidInput
from tests.samples import drawing, picture, recording
from tests.support import holders_of, ids

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


@pytest.fixture
def open_with(root, namespace, tmp_path):
    return lambda **models: GraphMem(namespace=namespace, media_folder=tmp_path / "media", **models)


def test_a_picture_finds_pictures_and_the_moment_of_a_video(open_with):
    with open_with(image_model="facebook/dinov2-small") as mem:
        ball = mem.media.add(picture("red", "ellipse", side=224))
        mem.media.add(picture("green", "rectangle", side=224))
        scenes = [drawing("black", "line", 224), drawing("blue", "ellipse", 224)]
        film = mem.media.add(recording("mp4", scenes=scenes))
        assert mem.flush(timeout=400).failed == 0
        assert ids(mem.media.search(image=picture("darkred", "ellipse", "JPEG", 300), limit=1)) == [ball.id]
        (hit,) = mem.media.search(image=picture("blue", "ellipse", side=224), kinds="video")
        assert (hit.memory.id, hit.place.seconds) == (film.id, 3)
        with pytest.raises(InvalidInput, match="reads no words"):
            mem.media.search("a ball")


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


@pytest.mark.parametrize("family", ["CLIP", "Siglip"])
def test_a_model_with_a_text_tower_takes_words(open_with, tmp_path, family):
    """With random weights, so this shows that words and pictures reach one index, and not how well."""
    tower = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = getattr(transformers, f"{family}Config")(text_config=tower, vision_config=tower)
    getattr(transformers, f"{family}Model")(config).save_pretrained(tmp_path / "model")
    getattr(transformers, f"{family}ImageProcessor")().save_pretrained(tmp_path / "model")
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    tokenizer.model_input_names = ["input_ids"]
    tokenizer.save_pretrained(tmp_path / "model")
    with open_with(image_model=str(tmp_path / "model")) as mem:
        ball = mem.media.add(picture("red", "ellipse"))
        assert mem.flush(timeout=400).failed == 0
        (hit,) = mem.media.search("a red ball")
        assert hit.memory.id == ball.id and 0 <= hit.score <= 1
