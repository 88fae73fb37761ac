"""What the tests of learning share: messages, and a scripted model that reads them as a good one would."""

import re

from tests.support import said

FACETS = ("traits", "tendencies", "language_style", "response_patterns")
PIRATE = "You are a pirate captain. Speak in sea slang."
ACCOUNTANT = "You are an accountant. Speak in a formal tone."


def answered(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def system(content):
    return {"role": "system", "content": content}


def chat(mem, *texts, thread="t"):
    """Turns of the user and the assistant, with their jobs done."""
    stored = mem.add_messages([(answered if n % 2 else said)(text) for n, text in enumerate(texts)], thread=thread)
    assert mem.flush().failed == 0, mem.jobs.list()
    return stored


def to_learn(material):
    return " ".join(message["text"] for message in material["messages"] if message["learn"])


def profile_of(material):
    text = to_learn(material)
    names = re.findall(r"[Mm]y name is (\w+)", text)
    pets = re.findall(r"my (\w+) is called (\w+)", text, re.IGNORECASE)
    outdated = [
        {"number": known["number"], "quote": quote}
        for known in material["known"]
        if (quote := f"gave up {known['value']}") in text
    ]
    profile = {
        "name": names[-1] if names else None,
        "interests": re.findall(r"I love (\w+)", text),
        "entities": [{"name": name, "relation": animal} for animal, name in pets],
    }
    return {"profile": profile, "outdated": outdated}


def episode_of(material):
    texts = [message["text"] for message in material["messages"]]
    if not any("worked" in text for text in texts):
        return {"items": []}
    told = {"context": texts[0], "observations": None, "thought_process": None, "actions": texts[1:-1]}
    return {"items": [told | {"outcome": texts[-1], "success": True, "importance": 0.7}]}


def personality_of(material):
    nothing = {facet: [] for facet in FACETS}
    if "replies" in material:
        return nothing | {"language_style": ["cowboy drawl"]}
    trait, style = re.match(r"You are an? (.*?)\. Speak in (?:a )?(.*?)\.", material["system_prompt"]).groups()
    return nothing | {"traits": [trait], "language_style": [style]}


def numbers(material, word):
    return [memory["number"] for memory in material["memories"] if word in memory["text"]]


def insight(description, sources, **fields):
    return {
        "title": "Habit",
        "description": description,
        "sources": sources,
        "confidence": 0.8,
        "reasoning": "",
    } | fields


def well_read(model):
    model.on("profile", profile_of)
    model.on("episode", episode_of)
    model.on("personality", personality_of)
