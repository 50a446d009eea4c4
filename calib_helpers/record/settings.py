"""The options of ``calib record``, checked before any model is loaded."""

from dataclasses import dataclass

from calib_helpers._formats.files import Json
from calib_helpers._validation import positive_integer


@dataclass(frozen=True)
class Budget:
    """Where the work is done, and how much at once. A resumed run may alter the amounts."""

    memory: float = 1.5
    batch_size: int = 50
    device: str | None = None

    def __post_init__(self) -> None:
        positive_integer(self.batch_size, "--batch-size")
        if not self.memory > 0:
            raise ValueError(f"--memory is a number of gigabytes above 0, not {self.memory}.")


@dataclass(frozen=True)
class Options:
    """The settings of ``--options``."""

    names: tuple[str, ...]

    def __post_init__(self) -> None:
        folded = {name.lower() for name in self.names}
        if "" in folded or len(folded) < max(len(self.names), 2):
            raise ValueError(
                "--options takes two or more different names, as in A,B,C,D; "
                f"got {','.join(self.names)!r}."
            )


@dataclass(frozen=True)
class Text:
    """The settings of ``--text``."""

    max_new_tokens: int
    samples: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        positive_integer(self.max_new_tokens, "--text")
        if self.samples is not None:
            positive_integer(self.samples, "--samples")
        if self.seed < 0:
            raise ValueError(f"--seed cannot be negative; got {self.seed}.")


@dataclass(frozen=True)
class Generation:
    """The settings of ``--generate``."""

    max_new_tokens: int
    pool: int = 200
    stated: int = 0
    embedder: str = "sentence-transformers/all-mpnet-base-v2"

    def __post_init__(self) -> None:
        positive_integer(self.max_new_tokens, "--generate")
        positive_integer(self.pool, "--pool")
        if self.stated < 0:
            raise ValueError(f"--stated cannot be negative; got {self.stated}.")

    def by_kind(self, questions: list[Json]) -> list[list[int]]:
        """Return the questions' positions kind by kind, if each kind has more than its pool."""
        kinds: dict[str, list[int]] = {}
        for index, question in enumerate(questions):
            kinds.setdefault(str(question.get("kind", "all")), []).append(index)
        for kind, members in kinds.items():
            if len(members) <= self.pool:
                raise ValueError(
                    f"The first {self.pool} questions of each kind are set aside as the pool, and "
                    f"{kind!r} has only {len(members)}. Add questions, or lower --pool."
                )
        return list(kinds.values())


Mode = Options | Text | Generation | None  # with none, the question is one of yes or no
