"""`calib` with a made-up model in place of torch, so that the recorder's plumbing runs anywhere.

The model prints each prompt it is asked, and hangs on the one named in HANG_ON.
"""

import os
import sys
import time
import types

from calib_helpers.cli import main


class YesNoModel:
    def __init__(self, name, revision):
        self.description = {
            "model": name,
            "revision": revision or os.environ.get("LATEST", "first"),
            "dtype": "float32",
            "yes_tokens": ["Yes"],
            "no_tokens": ["No"],
        }

    def ask(self, prompt):
        print(prompt, flush=True)
        if prompt == os.environ.get("HANG_ON"):
            time.sleep(60)
        logit = len(prompt) / 10
        return {
            "yes_logits": [logit],
            "no_logits": [0.0],
            "top_tokens": [["Yes", logit]],
            "log_partition": logit + 1,
        }


if __name__ == "__main__":
    sys.modules["calib_helpers.record.yes_no"] = types.SimpleNamespace(YesNoModel=YesNoModel)
    sys.modules["calib_helpers.record.text"] = types.SimpleNamespace(TextModel=None)
    sys.exit(main())
