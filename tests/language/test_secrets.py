"""Credentials are masked, and nothing else. The fakes are assembled here so that no scanner flags this file."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem.language.secrets import mask


def filler(length: int, alphabet: str = "aB3dE5gH7jK9") -> str:
    return (alphabet * length)[:length]


def armoured(label: str, headers: str = "") -> str:
    dashes = "-" * 5
    body = "\n".join([filler(64, "aB3+dE/5"), filler(64), "Qw9z=="])
    return f"{dashes}BEGIN {label}{dashes}\n{headers}{body}\n{dashes}END {label}{dashes}"


def url(password: str) -> str:
    return "postgres://ana:" + password + "@db.example.com:5432/app"


TOKENS = [
    ("OpenAI key", "sk-" + filler(48)),
    ("OpenAI key", "sk-" + "proj-" + filler(156, "aB3_dE-5")),
    ("Anthropic key", "sk-" + "ant-api03-" + filler(95, "aB3_dE-5")),
    ("OpenRouter key", "sk-" + "or-v1-" + filler(64, "0a1b")),
    ("GitHub token", "ghp" + "_" + filler(36)),
    ("GitHub token", "github" + "_pat_" + filler(22) + "_" + filler(59)),
    ("GitLab token", "glpat" + "-" + filler(20)),
    ("GitLab token", "glpat" + "-" + filler(40) + ".01." + filler(9, "0a1")),
    ("AWS access key id", "AKIA" + filler(16, "QW7E")),
    ("Google API key", "AIza" + filler(35)),
    ("Google OAuth token", "ya29" + "." + filler(120)),
    ("Slack token", "xoxb" + "-1234567890-1234567890-" + filler(24)),
    ("Slack webhook", "https://hooks.slack.com" + "/services/T0123ABCD/B0123ABCD/" + filler(24)),
    ("Stripe key", "sk" + "_live_" + filler(99)),
    ("Hugging Face token", "hf" + "_" + filler(34)),
    ("npm token", "npm" + "_" + filler(36)),
    ("PyPI token", "pypi" + "-AgEIcHlwaS5vcmc" + filler(80)),
    ("SendGrid key", "SG" + "." + filler(22) + "." + filler(43)),
    ("Groq key", "gsk" + "_" + filler(52)),
    ("xAI key", "xai" + "-" + filler(80)),
    ("Perplexity key", "pplx" + "-" + filler(48)),
    ("DigitalOcean token", "dop" + "_v1_" + filler(64, "0a1b")),
    ("Docker token", "dckr" + "_pat_" + filler(27)),
    ("Shopify token", "shpat" + "_" + filler(32, "0a1b")),
    ("Telegram bot token", "123456789" + ":AA" + filler(33)),
    ("age secret key", "AGE-SECRET" + "-KEY-1" + filler(58, "QW7E")),
    ("JWT", ".".join(["eyJ" + filler(30), "eyJ" + filler(60), filler(43)])),
]
PRIVATE = "PRIVATE" + " KEY"
KEYS = [
    armoured(PRIVATE),
    armoured(f"OPENSSH {PRIVATE}"),
    armoured(f"RSA {PRIVATE}", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B2C\n\n"),
    armoured(f"PGP {PRIVATE} BLOCK", "Comment: Ana's own\n\n"),
]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_tokens(kind: str, token: str) -> None:
    for frame in ("{}", "Use {}.", 'KEY="{}"', r"line\n{}\n", "?key%3D{}&x=1", "密钥是{}。"):
        assert mask(frame.format(token)) == (frame.format(f"[masked: {kind}]"), [kind])


@pytest.mark.parametrize("key", KEYS, ids=["PKCS8", "OpenSSH", "encrypted", "PGP"])
class TestPrivateKeys:
    def test_whole(self, key: str) -> None:
        assert mask(f"Here:\n{key}\nThanks") == ("Here:\n[masked: private key]\nThanks", ["private key"])

    def test_in_json(self, key: str) -> None:
        assert json.loads(mask(json.dumps({"key": key, "n": 1}))[0]) == {"key": "[masked: private key]", "n": 1}

    def test_cut_off(self, key: str) -> None:
        body = key.rpartition("\n")[0]
        assert mask(f"{body}\nIs that enough?")[0] == "[masked: private key]\nIs that enough?"
        assert mask(body[:-3])[0] == "[masked: private key]"


@pytest.mark.parametrize("frame", ["aws_secret_access_key = {}", '"SecretAccessKey": "{}"', "My AWS secret key is {}."])
def test_an_aws_secret_key_is_known_by_its_label(frame: str) -> None:
    assert mask(frame.format(filler(40, "aB3/dE+5")))[0] == frame.format("[masked: AWS secret key]")


@pytest.mark.parametrize("password", ["hunter2", "p@ss:w0rd", "%24ecret", "$tr0ng", "a#b?c"])
def test_only_the_password_of_a_url_goes(password: str) -> None:
    assert mask(url(password)) == (url("[masked: URL password]"), ["URL password"])


@pytest.mark.parametrize(
    "password", ["password", "YOUR_PASSWORD", "<password>", "${DB_PASS}", "$DB_PASS", "{pw}", "****", "xxx", "%s"]
)
def test_placeholders_stay(password: str) -> None:
    assert mask(url(password)) == (url(password), [])


@pytest.mark.parametrize(
    "text",
    [
        "the greenhouse code is 7731",
        "I use sk-learn, hf_hub_download and npm_config_cache",
        "task-" + filler(48),
        "sk-admin-dashboard-redesign-notes",
        "the secret commit is " + filler(40, "0a1b"),
        "123e4567-e89b-12d3-a456-426614174000",
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5" + filler(48),
        "pk" + "_live_" + filler(24),
        "ASIAPACIFICMARKETING",
        armoured("PUBLIC KEY"),
        armoured("CERTIFICATE"),
        f"It starts with -----BEGIN {PRIVATE}----- and ends with -----END {PRIVATE}-----.",
        "https://example.com:8080/@ana and ssh://git@example.com:22",
        "http://localhost:8080,ana@example.com",
    ],
    ids=lambda text: text[:24],
)
def test_no_false_alarms(text: str) -> None:
    assert mask(text) == (text, [])


def test_kinds_are_distinct_and_in_order_of_appearance() -> None:
    token = dict(TOKENS)
    text = " ".join([token["npm token"], KEYS[0], token["npm token"], token["OpenAI key"]])
    assert mask(text)[1] == ["npm token", "private key", "OpenAI key"]


pieces = st.sampled_from([*(token for _, token in TOKENS), *KEYS, KEYS[0][:70], url("hunter2"), "a://b:", "@c"])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(pieces | st.text(" \n-_.:/=aZ9", max_size=3) | st.text(max_size=5), max_size=6).map("".join))
def test_masking_twice_changes_nothing(text: str) -> None:
    masked, kinds = mask(text)
    assert bool(kinds) == (masked != text)
    assert mask(masked) == (masked, [])
