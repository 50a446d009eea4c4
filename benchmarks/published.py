"""Print our figures for other people's files beside the figures that they published."""

import argparse
from pathlib import Path

from calib_helpers import ece
from calib_helpers.readers import read_responses, read_table
from tools.published_leans import leniency, option_lean, position_lean

PUBLISHED_ECE = {
    "image-classifiers/snacks.csv": "0.0244",
    "image-classifiers/probs_resnet110_c10_logits.csv": "0.0475",
    "multiple-choice/Llama3-8b.csv": "0.19",
    "multiple-choice/Llama3-70b.csv": "0.22",
    "boolq/boolq_gpt-4o.csv": "none",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="laid out as in docs/benchmarks.md")
    folder = parser.parse_args().folder
    if missing := [name for name in PUBLISHED_ECE if not (folder / name).is_file()]:
        parser.error(f"{folder} lacks {', '.join(missing)}")

    print(f"{'table':50}   rows  left out  at p = 1  ECE, 10 bins  published")
    for name, published in PUBLISHED_ECE.items():
        table = read_table(folder / name, quiet=True)
        print(
            f"{name:50}{len(table):7,}{table.attrs['n_skipped']:10,}{(table.p == 1).sum():10,}"
            f"{ece(table.label, table.p, n_bins=10):14.4f}{published:>11}"
        )
    print(f"\n{'response':50} tokens  mean confidence")
    for path in sorted(folder.glob("api-responses/*.json*")):
        responses = read_responses(path, quiet=True)
        print(f"{path.name:50}{len(responses.tokens):7}{responses.mean_confidence().mean():17.4f}")
    print()
    for name, share in (option_lean(folder) | leniency(folder) | position_lean(folder)).items():
        print(f"{name:50}{share:7.1%}")


if __name__ == "__main__":
    main()
