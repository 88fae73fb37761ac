"""Settings: arguments first, then GRAPHMEM_* variables, then the config file."""

import os
import re
import tomllib
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import platformdirs
import tzlocal
from pydantic import AfterValidator, Field, FiniteFloat, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, TomlConfigSettingsSource

from graphmem.errors import InvalidInput, describe

DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"


def config_file() -> Path:
    return Path(os.environ.get("GRAPHMEM_CONFIG") or platformdirs.user_config_path("graphmem") / "config.toml")


def _web_address(text: str) -> str:
    if not re.match(r"https?://[^/\s]", text, re.IGNORECASE):
        raise ValueError("must be an address that starts with http:// or https://")
    return text


WebAddress = Annotated[str, AfterValidator(_web_address)]


class Settings(BaseSettings):
    """docs/settings.md describes each field."""

    model_config = SettingsConfigDict(
        env_prefix="GRAPHMEM_", env_ignore_empty=True, extra="forbid", frozen=True, hide_input_in_errors=True
    )

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("graphmem", appauthor=False))
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("graphmem", appauthor=False))
    maven_mirror: str | None = None
    idle_shutdown: float = Field(default=1800, gt=0)

    neo4j_uri: str | None = None
    neo4j_username: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_database: str = "neo4j"

    embedding_model: str = Field(default=DEFAULT_EMBEDDING_MODEL, min_length=1)
    embedding_base_url: WebAddress | None = None
    embedding_api_key: SecretStr | None = None

    llm_model: str | None = Field(default=None, min_length=1)
    llm_base_url: WebAddress | None = None
    llm_api_key: SecretStr | None = None
    llm_timeout: float = Field(default=120, gt=0)
    llm_max_tokens: int | None = Field(default=None, ge=1)
    extractor: Literal["graphmem", "graphiti"] = "graphmem"

    media_folder: Path | None = None
    image_model: str = Field(default="google/siglip-base-patch16-224", min_length=1)
    speech_model: str = Field(default="openai/whisper-small", min_length=1)
    llm_vision: bool = False

    rerank_model: str = "Xenova/ms-marco-MiniLM-L-6-v2"
    ranking: dict[str, FiniteFloat] = Field(default_factory=dict)
    small_scope: int = Field(default=3000, ge=0, le=10_000)
    collection_size: int = Field(default=10, ge=3)
    short_term: int = Field(default=50, ge=1, le=1000)

    searxng_url: WebAddress | None = None
    token: SecretStr | None = Field(default=None, min_length=16)

    timezone: str | None = None
    worker: bool = True
    secrets: Literal["mask", "refuse", "keep"] = "mask"

    @field_validator("home", "cache", "media_folder")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone; use a name such as Europe/Lisbon or UTC") from None

    @cached_property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.timezone) if self.timezone else tzlocal.get_localzone()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,  # noqa: ARG003
        file_secret_settings: PydanticBaseSettingsSource,  # noqa: ARG003
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls, config_file())


def load_settings(**given: Any) -> Settings:
    try:
        return Settings(**given)
    except ValidationError as error:
        raise InvalidInput(f"Bad setting. {describe(error, Settings.model_fields)}.") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{config_file()} is not valid TOML: {error}") from None


def revealed(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
