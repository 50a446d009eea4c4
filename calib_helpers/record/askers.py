"""Ask a model for a choice or a short reply, and make a recording's row of what comes back."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logsumexp

from calib_helpers._formats.files import Json
from calib_helpers._formats.generated import Arrays
from calib_helpers._formats.recordings import OPTIONS, TEXT, YES_NO
from calib_helpers._validation import Floats, Integers
from calib_helpers.record.journal import Chats, Rows, Tick
from calib_helpers.record.settings import Options, Text

if TYPE_CHECKING:
    from calib_helpers.record.model import LanguageModel

N_TOP_TOKENS = 8
N_TRIED, LEAST_MASS = 8, 1e-3


class ChoiceAsker:
    """Records the first token's logits: each spelling of each option, or of yes and no."""

    def __init__(self, model: "LanguageModel", options: Options | None) -> None:
        self.model, self.format = model, OPTIONS if options else YES_NO
        names = options.names if options else ("yes", "no")
        self.spellings = {name: self._spellings(name) for name in names}
        texts = {name: list(map(model.token_text, ids)) for name, ids in self.spellings.items()}
        self.description = self._laid_out(texts, "tokens")

    def ask(self, chats: Chats, tick: Tick) -> Rows:
        """Yield each job's row."""
        for job, reply in self.model.reply(chats, 1, lambda logits, *_: {"all": logits}, tick):
            logits = reply.steps[0]["all"].astype(np.float64)
            top, rounded = np.argsort(-logits)[:N_TOP_TOKENS].tolist(), logits.round(5)
            by_name = {name: rounded[ids].tolist() for name, ids in self.spellings.items()}
            row = self._laid_out(by_name, "logits")
            row["top_tokens"] = [[self.model.token_text(i), rounded[i].item()] for i in top]
            row["log_partition"] = round(float(logsumexp(logits)), 5)
            yield job, row

    def require_mass(self, chats: Chats) -> None:
        """Stop if the model plainly means to begin with something other than an answer."""
        replies = self.model.reply(chats, 1, lambda logits, *_: {"all": logits}, lambda _: None)
        logits = np.array([reply.steps[0]["all"] for _, reply in replies])
        answers = np.concatenate(list(self.spellings.values()))
        mass = np.exp(logsumexp(logits[:, answers], axis=1) - logsumexp(logits, axis=1)).max()
        if mass < LEAST_MASS:
            raise ValueError(
                f"The answers {', '.join(self.spellings)} together hold almost no mass: {mass:.1g} "
                f"at most, on the first {len(chats)} questions. The model wants to begin with "
                f"{self.model.token_text(int(logits[0].argmax()))!r}. If it thinks before it "
                "answers, and its chat template cannot turn that off, record what it writes with "
                "--text. Otherwise change --prompt."
            )

    def _laid_out(self, by_name: Json, what: str) -> Json:
        if self.format == OPTIONS:
            return {f"option_{what}": by_name}
        return {f"{name}_{what}": values for name, values in by_name.items()}

    def _spellings(self, name: str) -> list[int]:
        """Find every token that is the name, in any letter case, with or without a space."""
        word, vocabulary = name.lower(), self.model.tokenizer.get_vocab()
        # A vocabulary writes other letters in a code of its own, so only ASCII can be sifted.
        nearby = [
            i for piece, i in vocabulary.items() if word in piece.lower() or not word.isascii()
        ]
        found = [i for i in sorted(nearby) if self.model.token_text(i).strip().lower() == word]
        if not found:
            raise ValueError(
                f"This model has no single token that spells {name!r}. "
                "Give the answers letters in the question, and use --options A,B."
            )
        return found


class TextAsker:
    """Records the reply that greedy decoding gives, or seeded samples at T = 1."""

    format = TEXT

    def __init__(self, model: "LanguageModel", settings: Text) -> None:
        self.model, self.settings = model, settings
        self.description: Json = {"decoding": "greedy", "max_new_tokens": settings.max_new_tokens}
        if settings.samples:
            self.description |= {"decoding": "sampled", **vars(settings)}

    def ask(self, chats: Chats, tick: Tick) -> Rows:
        """Yield each job's row."""
        model, cap = self.model, self.settings.max_new_tokens
        seed = self.settings.seed if self.settings.samples else None
        for job, reply in model.reply(chats, cap, _log_probability, tick, seed=seed):
            row = {
                "reply": model.text(reply.tokens),
                "finish_reason": reply.finish_reason,
                "reply_tokens": [model.token_text(token) for token in reply.tokens],
                "reply_logprobs": reply.measured()["logprob"].round(4).tolist(),
            }
            yield job, row if seed is None else {"sample": job[1]} | row


def _log_probability(logits: Floats, chosen: Integers, _hidden: Floats) -> Arrays:
    own = logits[np.arange(len(logits)), chosen]
    return {"logprob": (own - logsumexp(logits, axis=1)).astype(np.float64)}
