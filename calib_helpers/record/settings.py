"""The options of ``calib record``, checked before anything is loaded or asked."""

import datetime
import os
import re
from dataclasses import dataclass

from calib_helpers._validation import positive_integer

ADDRESS = re.compile(r"https?://([\w.-]+|\[[\w:]+\])(:\d+)?(/[^\s@?#]*)?")


@dataclass(frozen=True)
class Settings:
    """A field for each option. With no options, text or generate, it asks for a yes or a no."""

    model: str
    revision: str | None = None
    prompt: str | None = None
    date: datetime.date | None = None
    device: str | None = None
    memory: float = 1.5
    batch_size: int = 50
    server: str | None = None
    key_from: str | None = None
    options: tuple[str, ...] = ()
    text: int | None = None
    samples: int | None = None
    seed: int = 0
    generate: int | None = None
    pool: int = 200
    stated: int = 0
    embedder: str = "sentence-transformers/all-mpnet-base-v2"

    def __post_init__(self) -> None:
        for name in ("batch_size", "text", "samples", "generate", "pool"):
            if (count := getattr(self, name)) is not None:
                positive_integer(count, f"--{name.replace('_', '-')}")
        if min(self.seed, self.stated) < 0:
            raise ValueError(f"--{'seed' if self.seed < 0 else 'stated'} cannot be negative.")
        if not self.memory > 0:
            raise ValueError(f"--memory is a number of gigabytes above 0, not {self.memory}.")
        different = {name.lower() for name in self.options if name}
        if self.options and len(different) < max(len(self.options), 2):
            raise ValueError("--options takes two or more different names, as in A,B,C,D.")
        # Neither message quotes what was typed, which may be a key.
        if self.server is not None and not ADDRESS.fullmatch(self.server):
            raise ValueError(
                "--server takes an address such as http://localhost:8000/v1, with no key in it."
            )
        if self.key_from is not None and not re.fullmatch(r"[!-~]+", self.key()):
            raise ValueError("--key-from takes the name of a variable that is set, to a key.")

    def key(self) -> str:
        """Return the server's key, or nothing."""
        return os.environ.get(self.key_from or "", "").strip()
