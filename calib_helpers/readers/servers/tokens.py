"""Check that a reply's numbers can be true, find its answer, and weigh that against the others."""

import math
import re
from bisect import bisect_right
from functools import cache
from itertools import accumulate

from calib_helpers._kinds import NO_WORDS, YES_WORDS, as_label
from calib_helpers._options import option
from calib_helpers.readers.reading import Reading
from calib_helpers.readers.servers.layouts import Reply, Step

CUT_OFF = "it was cut off while thinking, or has no message"
CUT_LIST = "some alternatives have no probability at all, as after top_p or top_k"
DRAFTED = "a log-probability of 0 and no alternatives, as after speculative decoding"
STOP_STRING = 20  # the most characters by which the tokens may run past the message
MOST_MASS = 1.02  # a list may pass 1 by rounding

_THINKING = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_OPENS = re.compile(rf"[<\[◁]{_THINKING}[>\]▷]|<\|channel\|?>", re.IGNORECASE)
_CLOSES = re.compile(
    rf"[<\[◁]/{_THINKING}[>\]▷]|final<\|message\|>|assistantfinal|<channel\|>", re.IGNORECASE
)
_END_TOKENS = re.compile(r"(?:<[^<>]{1,40}>\s*){1,4}\Z")
_VERDICT = "verdict|final[ _]answer|decision|judge?ment|conclusion"
# "No it is not" answers. "No idea", "No-one", "I'm", "4.5", "yes/no" and "yes?" do not.
_GOES_ON = "it|this|that|there|the|they|he|she|i|we|you|a|an|as|because|since|indeed"
_ENDS = rf"(?![^\W_]|[-/'\u2019][^\W_]|\.\d|\?| +(?!(?:{_GOES_ON})\b)[^\W_])"


@cache
def spellings(reading: Reading) -> dict[str, str]:
    """Return the option, or the yes or no, that each word stands for."""
    if reading.options:
        named = {spelling(name): name for name in reading.options}
        if len(named.keys() - {""}) < len(reading.options):
            raise ValueError("The options differ only in punctuation, so give them letters.")
        return named
    yes, no = reading.yes_words or YES_WORDS, reading.no_words or NO_WORDS
    if as_label(reading.positive) == 0:
        yes, no = no, yes
    elif reading.positive and as_label(reading.positive) is None:
        yes, no = (*yes, reading.positive), (*no, *filter(None, [reading.negative]))
    return dict.fromkeys(map(spelling, yes), "yes") | dict.fromkeys(map(spelling, no), "no")


def spelling(token: str) -> str:
    """Return the word that a token spells."""
    return re.sub(r"^[\W_]+|[\W_]+$", "", _plain(token)).casefold()


def is_json(text: str) -> bool:
    """Return whether a message opens as a JSON object."""
    return bool(re.match(r'\s*(```\w*)?[\s\[]*\{\s*"', text))


def check(reply: Reply) -> None:
    """Refuse a reply whose numbers cannot be true, and make its placeholders unknown."""
    if reply.failure:
        raise ValueError(reply.failure)
    if not reply.steps:
        raise ValueError(CUT_OFF if reply.message == "" else "it has no log-probabilities")
    if reply.message and not _spells(reply.steps, reply.message):
        raise ValueError(f"its tokens do not spell its message: {reply.message[:40]!r}")
    for step in reply.steps:
        if (total := sum(p for _, p in _alternatives(step))) > MOST_MASS:
            raise ValueError(f"a token's alternatives add up to more than 1: {total:.2f}")
        is_in_list = any(token == step.token and p > 0 for token, p in step.listed)
        is_one_token = _ascii(step.token)  # pieces of letters may look alike
        if is_one_token and is_in_list and step.p > 0 and not step.agrees_with_list():
            raise ValueError(f"a token's probability is not the one in its list: {step.token!r}")
    usual = min(2, max(len(step.listed) for step in reply.steps))  # some list only the token itself
    for at, step in enumerate(reply.steps):
        if step.p == 1 and len(step.listed) < usual:
            reply.steps[at] = Step(step.token, math.nan, [])
            reply.n_drafted += 1


def mean_confidence(reply: Reply) -> tuple[float, int]:
    """Return the mean of the tokens' probabilities, and how many of them are unknown."""
    if 2 * reply.n_drafted >= len(reply.steps):
        raise ValueError(f"its confidence is unknown, as its tokens have {DRAFTED}")
    if not (known := [step.p for step in reply.steps if not math.isnan(step.p)]):
        raise ValueError("every log-probability in it is a placeholder")
    return math.fsum(known) / len(known), len(reply.steps) - len(known)


def weigh(reply: Reply, reading: Reading) -> tuple[int, list[float], bool]:
    """Return the place of the option written, the mass on each, and whether any was not listed.

    One that was not listed is given the most mass that it could have.
    """
    step, answer = _answer_step(reply, spellings(reading), reading.field)
    listed = _alternatives(step)
    masses = _masses(listed, spellings(reading))
    if not masses[answer]:
        cause = f", {DRAFTED}" if reply.n_drafted and not step.listed else ""
        raise ValueError(f"its answer's probability is a placeholder{cause}")
    unlisted, least = max(1 - math.fsum(p for _, p in listed), 0), min(p for _, p in listed)
    missing = [name for name, mass in masses.items() if not mass]
    # Where even the last of the list is likely, a softmax leaves some mass off it.
    is_whole = bool(step.listed) and unlisted < 1e-6 and least > 1e-3
    if (missing and is_whole) or not all(p > 0 for _, p in step.listed):
        reply.sampler = reply.sampler or CUT_LIST
    if missing and reading.options:  # but any number of spellings of yes or no may share it
        unlisted = min(least, max(unlisted, 1e-7) / len(missing))
    masses |= dict.fromkeys(missing, unlisted)
    return [*masses].index(answer), [*masses.values()], bool(missing)


def _alternatives(step: Step) -> set[tuple[str, float]]:
    """Return what could have been written, each once. "Yes" may be listed as "ĠYes"."""
    listed, own = {(token, p) for token, p in step.listed if p > 0}, spelling(step.token)
    has_own = any(t == step.token or (p == step.p and spelling(t) in own) for t, p in listed)
    return listed | {(step.token, step.p)} if step.p > 0 and not has_own else listed


def _masses(listed: set[tuple[str, float]], named: dict[str, str]) -> dict[str, float]:
    """Give each token to the option that it spells or, as "bill" does "billing", begins."""
    masses, words = dict.fromkeys(named.values(), 0.0), {spelling(token) for token, _ in listed}
    for token, p in sorted(listed):
        word = spelling(token)
        meant = [whole for whole in named if _begins(word, whole)]
        if word in named:  # "no" does not begin "none", but "1" may begin "10"
            meant = [w for w in meant if w == word or not (w in words or w[len(word)].isalpha())]
        if len(owners := {named[whole] for whole in meant}) == 1:
            masses[owners.pop()] += p
        elif owners and p > 0.01:
            raise ValueError(f"two options begin alike, so give them letters: {token!r}")
    return masses


def _begins(word: str, whole: str) -> bool:
    """Yes and no always have tokens of their own, and some words only begin a sentence."""
    is_piece = word not in ("", "a", "i", "the") and whole not in (*YES_WORDS, *NO_WORDS)
    return word == whole or (is_piece and whole.startswith(word))


def _answer_step(reply: Reply, named: dict[str, str], field: str | None) -> tuple[Step, str]:
    """Return the step at which the answer begins, and the option that it is."""
    if reply.echoes_prompt:
        raise ValueError("it echoes its prompt, and has no usage to say where that ends")
    tokens = [_plain(step.token) for step in reply.steps]
    written = _END_TOKENS.sub("", "".join(tokens))
    message = written if reply.message is None else _END_TOKENS.sub("", reply.message)
    text = _CLOSES.split(message)[-1]
    if _OPENS.search(text) or not text.strip():
        raise ValueError(CUT_OFF)
    match, answer = _find_answer(text, named, field)
    is_inside = spelling(text[: match.start()]) and spelling(text[match.end() :])
    if reply.ending in ("length", "limit", "MAX_TOKENS") and text == message and is_inside:
        raise ValueError("it was cut off, perhaps while thinking")

    # Reasoning comes before the message, so the word's occurrences are counted from the end.
    word, at = match[1], len(message) - len(text) + match.start(1)
    places = [found.start() for found in re.finditer(re.escape(word), written)]
    if len(places) >= message.count(word):
        ends_alike = _ascii(written).endswith(_ascii(message))
        place = places[-message.count(word, at) if ends_alike else message.count(word, 0, at)]
        step = reply.steps[bisect_right([*accumulate(map(len, tokens))], place)]
        if _begins(spelling(step.token), word.casefold()):
            return step, answer
    raise ValueError(f"its answer is not a token of its own: {word!r}")


def _find_answer(text: str, named: dict[str, str], field: str | None) -> tuple[re.Match[str], str]:
    word = "(" + "|".join(map(re.escape, sorted(named, key=len, reverse=True))) + ")"

    def find(*patterns: str) -> list[tuple[re.Match[str], str]]:
        found = {m.start(1): m for p in patterns for m in re.finditer(p, text, re.IGNORECASE)}
        return [(m, named.get(m[1].casefold(), "")) for _, m in sorted(found.items())]

    if field or is_json(text):
        nested = r'"\s*:\s*\{[^{}]*?"'.join(map(re.escape, (field or "").split(".")))
        keys = [f"{re.escape(field)}|{nested}"] if field else [_VERDICT, "answer", '[^"]*']
        key = next((k for k in keys if re.search(rf'"(?:{k})"\s*:', text, re.IGNORECASE)), keys[0])
        matches = find(rf'"(?:{key})"\s*:\s*"?{word}"?\s*(?:[,}}]|$)')
        if len(matches) > 1:
            raise ValueError(
                f"it holds several answers, so name one with {option('field')}: {text[:40]!r}"
            )
    else:
        opening = rf"\A(?:\\text\w*|[\W_]|option )*{word}{_ENDS}"
        marks = rf"\b(?:{_VERDICT})(?: is)?|\\boxed(?:\{{\\text\w*)?|<answer|\[(?=\[)"
        # A verdict outweighs what was said in passing.
        if matches := find(rf"(?:{marks})[\W_]{{1,20}}{word}{_ENDS}"):
            matches[:0] = [found for found in find(opening) if found[1] == matches[0][1]]
        else:
            stated = rf"\banswer(?: is)?[\W_]{{1,20}}{word}{_ENDS}(?!, but)"
            matches = find(opening, stated, rf"[:\n][\W_]{{0,20}}{word}[\s.*_!]*\Z")
    if not matches or not matches[0][1]:
        under = f" under {field!r}" if field else ""
        wanted = " or ".join(dict.fromkeys(named.values()))
        raise ValueError(f"it does not answer {wanted}{under}: {text[:40]!r}")
    if len({name for _, name in matches}) > 1:
        raise ValueError(f"it holds several answers: {text[:40]!r}")
    return matches[0]  # a repeat only echoes the first, which is where the model chose


def _spells(steps: list[Step], message: str) -> bool:
    """Reasoning may come before the message, and a stop string after it."""
    written = "".join(step.token or "\ufffd" for step in steps)
    whole, said = (_ascii(_END_TOKENS.sub("", text.strip("\ufffd"))) for text in (written, message))
    runs_on = whole.startswith(said) and len(whole) - len(said) <= STOP_STRING
    # Servers garble other scripts, so those can only be counted.
    n_written, n_said = (len(re.findall(r"[^\0-\x7f]", _plain(t))) for t in (written, message))
    return (whole.endswith(said) or runs_on) and n_written >= n_said // 2


def _plain(token: str) -> str:
    """Undo the ways in which servers show a space, a new line or a piece of a character."""
    token = re.sub(r"(?:bytes:)?\\x[0-9a-f]{2}|<0x[0-9A-F]{2}>", "\ufffd", token)
    return token.replace("Ġ", " ").replace("▁", " ").replace("Ċ", "\n")


def _ascii(text: str) -> str:
    """Keep what no token can garble."""
    return re.sub(r"[^!-~]+", "", _plain(text))
