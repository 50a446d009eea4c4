"""Hold a generated recording against every logit of a plain forward pass. It needs torch."""

import numpy as np
import torch
import transformers

from calib_helpers._formats.generated import read_generated
from calib_helpers.tokens.compact import T_RANGE


@torch.inference_mode()
def full_logits(path):
    """Return every step's logits, the written tokens' ids and the candidates' ids.

    This shares no code with the recorder: it is one plain forward pass over each response.
    """
    header, rows, _ = read_generated(path)
    source = {"pretrained_model_name_or_path": header["model"], "revision": header["revision"]}
    model = transformers.AutoModelForCausalLM.from_pretrained(**source, dtype=torch.float32)
    tokenizer, logits = transformers.AutoTokenizer.from_pretrained(**source), []
    for row in rows:
        chat = [{"role": "user", "content": header["prompt"].format_map(row)}]
        prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
        logits.append(model(torch.tensor([prompt + row["tokens"]])).logits[0, len(prompt) - 1 : -1])
    written = np.concatenate([row["tokens"] for row in rows])
    return torch.cat(logits), written, np.array(header["candidates"])


def worst_error_over_the_range(responses, logits, written, candidates):
    """Try one T and a T per step, across the range, with half the columns rescaled again."""
    steps, worst = np.arange(len(written)), 0
    per_step = np.random.default_rng(0).permutation(np.geomspace(*T_RANGE, len(steps)))
    for temperature in [*np.geomspace(*T_RANGE, 11), per_step]:
        for xi_temperature in (0.25, 0.9, 1, 1.1, 20):
            scaled = logits / torch.tensor(temperature, dtype=torch.float32).reshape(-1, 1)
            scaled[:, candidates[::2]] /= xi_temperature
            exact = scaled.softmax(1)[steps, written].numpy()
            compact = responses.confidence_at(
                temperature, selected=responses.candidates[::2], xi_temperature=xi_temperature
            )
            worst = max(worst, np.abs(compact - exact).max())
    return worst
