"""The settings of the services, read from `LOOKALIKE_*` environment variables."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from platformdirs import user_cache_path, user_data_path
from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from lookalike.descriptors import SPECS

if TYPE_CHECKING:
    from lookalike.descriptors.base import Runtime


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LOOKALIKE_", env_ignore_empty=True)

    data: Path = Field(default_factory=lambda: user_data_path("lookalike"))
    cache: Path = Field(default_factory=lambda: user_cache_path("lookalike"))
    weights: Path | None = None
    descriptors: Annotated[list[str], NoDecode] = Field(default_factory=lambda: list(SPECS))

    url: str | None = None
    api_key: SecretStr | None = None
    behind_proxy: bool = False

    redis_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    s3_url: str | None = None
    s3_access_key: SecretStr | None = None
    s3_secret_key: SecretStr | None = None
    s3_bucket: str = "lookalike"
    s3_region: str | None = None
    stores_folder: Path | None = None
    backups_folder: Path | None = None
    daily_backups: int = Field(7, ge=0)

    threads: int | None = Field(None, ge=1)
    searchers_per_collection: int = Field(2, ge=1)
    max_backlog: int = Field(100_000, ge=1)
    refit_seconds: float = Field(60, gt=0)
    scan_seconds: float = Field(300, gt=0)
    suggest_seconds: float = Field(5, ge=0)
    lease_seconds: float = Field(8, ge=2)
    stall_seconds: int = Field(60, ge=1)
    decode_seconds: float = Field(120, gt=0)

    @field_validator("descriptors", mode="before")
    @classmethod
    def _known_descriptors(cls, value: str | list[str]) -> list[str]:
        listed = value.split(",") if isinstance(value, str) else value
        names = list(dict.fromkeys(name.strip().lower() for name in listed if name.strip()))
        if not names or not set(names) <= set(SPECS):
            raise ValueError(f"choose from {', '.join(SPECS)}, separated by commas")
        return names

    @property
    def own_folders(self) -> list[Path]:
        """Which no watched folder may reach into."""
        return [self.data.resolve(), self.cache.resolve()]

    def runtime(self, threads: int = 1) -> Runtime:
        from lookalike.descriptors.base import Runtime  # loads NumPy, which the CLI can do without

        return Runtime(cache=self.cache, weights=self.weights, threads=threads)

    def required(self, name: str) -> str:
        """A setting that has no default, as plain text."""
        value: SecretStr | str | None = getattr(self, name)
        if value is None:
            raise SystemExit(f"LOOKALIKE_{name.upper()} is not set.")
        return value.get_secret_value() if isinstance(value, SecretStr) else value
