"""`calib` with a made-up model in place of torch, so that the recorder's plumbing runs anywhere.

The model prints each prompt it is asked, and hangs on the one named in HANG_ON. With THINKS set,
it wants to begin with neither yes nor no.
"""

import os
import sys
import time
import types

import numpy as np

from calib_helpers.cli import main

VOCABULARY = ["Yes", "No", "<think>"]


class LanguageModel:
    tokenizer = types.SimpleNamespace(get_vocab=lambda: {t: i for i, t in enumerate(VOCABULARY)})
    token_text = VOCABULARY.__getitem__

    def __init__(self, name, revision, budget, today):
        revision = revision or os.environ.get("LATEST", "first")
        self.description = {"model": name, "revision": revision, "dtype": "float32"}
        self.description["date"] = str(today or os.environ.get("TODAY", "2030-01-01"))

    def reply(self, chats, max_tokens, measure, tick):
        for job, (prompt,) in chats.items():
            # Only a journal's jobs are watched, and not the first trial of the model.
            if tick.__qualname__.startswith("Journal"):
                print(prompt, flush=True)
                if prompt == os.environ.get("HANG_ON"):
                    time.sleep(60)
            tick(len(prompt.split()))
            logits = np.array([len(prompt) / 10, 0, 30 if "THINKS" in os.environ else -1])
            yield job, types.SimpleNamespace(steps=[measure(logits)])


if __name__ == "__main__":
    sys.modules["calib_helpers.record.model"] = types.SimpleNamespace(LanguageModel=LanguageModel)
    sys.exit(main())
