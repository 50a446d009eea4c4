"""Record a local model's choice of a first token, or its short written replies."""

from itertools import islice

import numpy as np
from scipy.special import logsumexp

from calib_helpers._formats.files import Json
from calib_helpers._formats.generated import Arrays
from calib_helpers._formats.recordings import OPTIONS, TEXT, YES_NO, write_recording
from calib_helpers._validation import Floats, Integers
from calib_helpers.record.model import LanguageModel
from calib_helpers.record.run import Chats, Rows, Run

N_TOP_TOKENS = 8
N_TRIED, LEAST_MASS = 8, 1e-3


def record_choices(run: Run) -> None:
    """Record the first token's logits: each spelling of each option, or of yes and no."""
    model, options = LanguageModel(run.settings), run.settings.options
    spellings = {name: _spellings(model, name) for name in options or ("yes", "no")}

    def laid_out(by_name: Json, what: str) -> Json:
        if options:
            return {f"option_{what}": by_name}
        return {f"{name}_{what}": values for name, values in by_name.items()}

    def ask(chats: Chats) -> Rows:
        for job, reply in model.reply(chats, 1, _whole):
            logits = reply.steps[0]["all"].astype(np.float64)
            top, rounded = np.argsort(-logits)[:N_TOP_TOKENS].tolist(), logits.round(5)
            by_name = {name: rounded[ids].tolist() for name, ids in spellings.items()}
            row = laid_out(by_name, "logits")
            row["top_tokens"] = [[model.token_text(i), rounded[i].item()] for i in top]
            row["log_partition"] = round(float(logsumexp(logits)), 5)
            yield job, row

    if not run.begun:
        _require_mass(model, spellings, dict(islice(run.chats.items(), N_TRIED)))
    texts = {name: list(map(model.token_text, ids)) for name, ids in spellings.items()}
    run.start(header := model.description | laid_out(texts, "tokens") | run.header)
    _write(run, OPTIONS if options else YES_NO, header, run.complete("questions", run.chats, ask))


def record_text(run: Run) -> None:
    """Record the reply that greedy decoding gives, or seeded samples at T = 1."""
    model, settings = LanguageModel(run.settings), run.settings
    seed = settings.seed if settings.samples else None
    decoding: Json = {"decoding": "greedy", "max_new_tokens": settings.text}
    if settings.samples:
        decoding |= {"decoding": "sampled", "samples": settings.samples, "seed": seed}

    def ask(chats: Chats) -> Rows:
        for job, reply in model.reply(chats, decoding["max_new_tokens"], _chosen, seed=seed):
            row = {
                "reply": model.text(reply.tokens),
                "finish_reason": reply.finish_reason,
                "reply_tokens": [model.token_text(token) for token in reply.tokens],
                "reply_logprobs": reply.measured()["logprob"].round(4).tolist(),
            }
            yield job, row if seed is None else {"sample": job[1]} | row

    run.start(header := model.description | decoding | run.header)
    _write(run, TEXT, header, run.complete("questions", run.chats, ask))


def _write(run: Run, format_name: str, header: Json, done: dict[tuple[int, int], Json]) -> None:
    rows = [run.questions[index] | row for (index, _), row in done.items()]
    write_recording(run.output, format_name, header, rows)


def _spellings(model: LanguageModel, name: str) -> list[int]:
    """Find every token that is the name, in any letter case, with or without a space."""
    word, vocabulary = name.lower(), model.tokenizer.get_vocab()
    # A vocabulary writes other letters in a code of its own, so only ASCII can be sifted.
    nearby = [i for piece, i in vocabulary.items() if word in piece.lower() or not word.isascii()]
    found = [i for i in sorted(nearby) if model.token_text(i).strip().lower() == word]
    if not found:
        raise ValueError(
            f"This model has no single token that spells {name!r}. "
            "Give the answers letters in the question, and use --options A,B."
        )
    return found


def _require_mass(model: LanguageModel, spellings: dict[str, list[int]], chats: Chats) -> None:
    """Stop if the model plainly means to begin with something other than an answer."""
    logits = np.array([reply.steps[0]["all"] for _, reply in model.reply(chats, 1, _whole)])
    answers = np.concatenate(list(spellings.values()))
    mass = np.exp(logsumexp(logits[:, answers], axis=1) - logsumexp(logits, axis=1)).max()
    if mass < LEAST_MASS:
        raise ValueError(
            f"The answers {', '.join(spellings)} together hold almost no mass: {mass:.1g} at "
            f"most, on the first {len(chats)} questions. The model wants to begin with "
            f"{model.token_text(int(logits[0].argmax()))!r}. If it thinks before it answers, and "
            "its chat template cannot turn that off, record what it writes with --text. "
            "Otherwise change --prompt."
        )


def _whole(logits: Floats, *_: object) -> Arrays:
    return {"all": logits}


def _chosen(logits: Floats, chosen: Integers, _hidden: Floats) -> Arrays:
    own = logits[np.arange(len(logits)), chosen]
    return {"logprob": (own - logsumexp(logits, axis=1)).astype(np.float64)}
