"""The leans of large models that lessons 17 and 18 quote, worked out from other people's files."""

from pathlib import Path

import pandas as pd


def option_lean(folder: Path) -> dict[str, float]:
    """Return how often LLaMA-13B picks A, and how often A is the truth."""
    table = pd.read_csv(folder / "options" / "llama13b_mmlu.csv")
    picks = table.filter(regex="^p_").idxmax(axis=1)
    return {"LLaMA-13B picks A": (picks == "p_A").mean(), "A is true": (table.gold == "A").mean()}


def leniency(folder: Path) -> dict[str, float]:
    """Return how often the overall rating is 4 of 4: by people, and as GPT-3.5's likeliest."""
    people, model = (
        pd.read_csv(folder / "judges" / name, sep="\t")
        for name in (
            "human_judges_real_convs_FIXED_ANON.tsv",
            "gpt-3.5-turbo-16k_real_evaluations_FIXED.tsv",
        )
    )
    both = model[model.criterion == "Q0"].merge(people, on="text_id", validate="one_to_one")
    likeliest = both.filter(like="_prob").idxmax(axis=1)
    return {
        "people give the top mark": (both.Q0 == 4).mean(),
        "GPT-3.5 gives the top mark": (likeliest == "answer4_prob").mean(),
    }


def position_lean(folder: Path) -> dict[str, float]:
    """Return how often a judge of pairs takes the first shown, and how often a swap changes it."""
    verdicts, found = pd.read_csv(folder / "judges" / "llmbar_verdicts.csv"), {}
    for judge in ("ChatGPT", "GPT-4"):
        own = verdicts[verdicts.judge == judge]
        # Both columns number the answers as in the first order.
        is_first = pd.concat([own.winner == 1, own.winner_when_swapped == 2])
        found[f"{judge} takes the first"] = is_first.mean()
        found[f"a swap changes {judge}"] = (own.winner != own.winner_when_swapped).mean()
    return found
