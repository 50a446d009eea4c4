"""Keep what a learner types in an answer from changing the lesson's later cells."""

import builtins
import contextlib
import copy
import re
from typing import Any

from IPython.core.getipython import get_ipython

CALLS_CHECK = re.compile(r"""(?<![.\w])check\(\s*["']\d\d\.\d""")


class Guard:
    """Give an answer's cell copies of the lesson's variables, and put the originals back after.

    An answer is a cell that calls ``check``. The names that it makes up are the learner's, and
    last from cell to cell as usual, as does any name that starts with ``my_``.
    """

    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names
        self.learners: dict[str, Any] = {}
        self.lessons: dict[str, Any] = {}
        self.lent: dict[str, str] = {}  # how each copy looked, to tell whether it was changed

    def lend(self, cell: Any) -> None:
        """Before an answer runs, swap each of the lesson's variables that it names for a copy."""
        if not CALLS_CHECK.search(cell.raw_cell):
            return
        self.lessons = {
            name: value
            for name, value in (vars(builtins) | self.names).items()
            if not name.startswith(("_", "my_")) and self.learners.get(name, self) is not value
        }
        self.lent = {}
        for name in self.lessons.keys() & set(re.findall(r"\w+", cell.raw_cell)):
            with contextlib.suppress(Exception):  # a module, for one, cannot be copied
                self.names[name] = copy.deepcopy(self.lessons[name])
            self.lent[name] = repr(self.names.get(name))

    def take_back(self, _result: Any) -> None:
        """After an answer has run, or failed, restore the lesson's names, and say which it set."""
        if not self.lessons:
            return
        changed = sorted(n for n, was in self.lent.items() if repr(self.names.get(n)) != was)
        self.learners = {n: value for n, value in self.names.items() if n not in self.lessons}
        for name, value in self.lessons.items():
            self.names[name] = value
            if vars(builtins).get(name, self) is value:
                del self.names[name]
        self.lessons = {}
        if changed:
            print(
                f"(Later cells may need {', '.join(changed)}, so your change held in this cell "
                "only. To keep a variable, start its name with my_.)"
            )


def protect_the_lesson() -> None:
    """Guard the running notebook, if there is one."""
    if shell := get_ipython():
        guard = Guard(shell.user_ns)
        shell.events.register("pre_run_cell", guard.lend)
        shell.events.register("post_run_cell", guard.take_back)
