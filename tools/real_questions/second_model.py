"""Record SmolLM3-3B: its written answers, its choices among options, and its verdicts."""

import argparse
from pathlib import Path
from random import Random

from calib_helpers._formats.generated import read_generated, write_generated
from calib_helpers._formats.recordings import read_recording, write_recording
from calib_helpers.datasets import load_generated
from calib_helpers.datasets.recordings import DATA, OPTIONS
from tools.real_questions.cities import cities
from tools.real_questions.options import LETTERS, rotations
from tools.real_questions.public_sets import gsm8k
from tools.real_questions.recordings import MOST_TOKENS, recorded, shippable
from tools.real_questions.splits import POOL, SEED, deal

MODEL = ["--model", "HuggingFaceTB/SmolLM3-3B", "--date", "2026-12-29", "--device", "cpu"]
MODEL += ["--revision", "fcdab600285a1a9288ed2b08a38e2499bb9cca79", "--memory", "2.5"]
MODEL += ["--batch-size", "120"]
N_ROWS, N_STATED, N_OWN_JUDGED = 300, 100, 400
# The instruction comes first, so that it is read once for all the rows.
JUDGING = (
    "Is the proposed answer correct? Answer Yes or No.\n\n{question}\nProposed answer: {proposed}"
)
KEPT_FOR_JUDGING = ("id", "kind", "split", "question", "answer", "city", "population")
CHOOSING = ["--options", ",".join(LETTERS), "--prompt", "{context}\n\n{question}"]
PARTS = ("written", "options", "town-last", "judge", "own-judge", "judge-problems")
WRITTEN = "smollm3-3b_generated.npz"


def first(questions: list[dict], split: str, n: int = N_ROWS) -> list[dict]:
    """Return a split's first questions."""
    return [row for row in questions if row["split"] == split][:n]


def written(domains: list[list[dict]], folder: Path) -> Path:
    """Record the written answers. Test rows follow the pool, since --stated takes the first."""
    splits = ("pool", "test", "train")
    asked = [row for questions in domains for split in splits for row in first(questions, split)]
    options = ["--generate", MOST_TOKENS, "--pool", str(POOL), "--stated", str(N_STATED)]
    return recorded(folder, WRITTEN, asked, MODEL + options)


def chosen(towns: list[dict], wording: str, n_towns: int, folder: Path) -> Path:
    """Record the choices among four countries."""
    asked = rotations(first(towns, "train", n_towns), "dev", wording)
    asked += rotations(first(towns, "test", n_towns), "test", wording)
    return recorded(folder, OPTIONS[wording], asked, MODEL + CHOOSING)


def judged(answers: list[dict], author: str, folder: Path) -> Path:
    """Record the verdicts on one model's graded answers in one domain."""
    asked = [
        {key: row[key] for key in KEPT_FOR_JUDGING if key in row}
        | {"proposed": row["final"], "label": row["correct"]}
        for row in answers
    ]
    name = f"smollm3-3b_judges_{author}_{answers[0]['kind']}.jsonl.gz"
    return recorded(folder, name, asked, [*MODEL, "--prompt", JUDGING])


def shipped_answers(model: str, splits: tuple[str, str]) -> list[dict]:
    """Return a model's graded answers on the towns."""
    tables = [load_generated("cities", split, model=model).table for split in splits]
    return [row for table in tables for row in table.to_dict("records")]


def record_and_ship(part: str, gsm8k_file: Path, folder: Path) -> None:
    """Record one part in ``folder``, unless it is there, and put it into the package."""
    towns = deal("cities", cities(Random(SEED)))
    problems = deal("gsm8k", gsm8k(gsm8k_file, Random(SEED)))
    if part == "written":
        header, rows, arrays = read_generated(written([towns, problems], folder))
        kept = [shippable(row, "response") for row in rows]
        write_generated(DATA / WRITTEN, header, kept, arrays)
        return
    if part == "options":
        path = chosen(towns, "town first", N_ROWS, folder)
    elif part == "town-last":
        path = chosen(towns, "town last", N_ROWS // 2, folder)
    elif part == "judge":
        path = judged(shipped_answers("smollm2-1.7b", ("train", "test")), "smollm2-1.7b", folder)
    elif part == "judge-problems":
        questions = {row["id"]: row["question"] for row in problems}
        table = load_generated("gsm8k", "test").table
        answers = table.assign(question=table["id"].map(questions)).to_dict("records")
        path = judged(answers, "smollm2-1.7b", folder)
    else:
        own = shipped_answers("smollm3-3b", ("test", "train"))[:N_OWN_JUDGED]
        path = judged(own, "smollm3-3b", folder)
    header, rows = read_recording(path)
    if part == "judge-problems":
        rows = [shippable(row, None) for row in rows]
    write_recording(DATA / path.name, header["format"], header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m tools.real_questions.second_model", None, __doc__)
    parser.add_argument("gsm8k", type=Path, help="GSM8K's test.jsonl")
    parser.add_argument("folder", type=Path, help="for the full recordings, outside the repository")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    for name in arguments.parts:
        record_and_ship(name, arguments.gsm8k, arguments.folder)
