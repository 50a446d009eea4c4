"""Give the README its address on GitHub: ``python -m tools.address OWNER/REPOSITORY``.

It adds the Binder badge, and has ``uv tool install`` take that address, so that nobody needs a
clone. Run it again if the address changes.
"""

import argparse
import re
from pathlib import Path

from calib_helpers._jupyter import START_PAGE

README = Path(__file__).parents[1] / "README.md"
BADGE = "[![Open in Binder](https://mybinder.org/badge_logo.svg)]"
INSTALL = re.compile(r"^uv tool install \S+", re.MULTILINE)
ADDRESS = re.compile(r"(?:https://github\.com/|git@github\.com:)?([\w-]+/[\w.-]+?)(?:\.git)?/?")


def with_address(readme: str, address: str) -> str:
    """Return the README's text with the badge under its title."""
    if not (match := ADDRESS.fullmatch(address)):
        raise ValueError(f"{address!r} is not OWNER/REPOSITORY, or a repository's URL on GitHub.")
    binder = f"https://mybinder.org/v2/gh/{match[1]}/HEAD?urlpath=lab/tree/{START_PAGE}"
    title, *rest = [part for part in readme.split("\n\n") if not part.startswith(BADGE)]
    readme = "\n\n".join([title, f"{BADGE}({binder})", *rest])
    return INSTALL.sub(f"uv tool install git+https://github.com/{match[1]}", readme)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tools.address", description=__doc__)
    parser.add_argument("address", metavar="OWNER/REPOSITORY")
    try:
        text = with_address(README.read_text(encoding="utf-8"), parser.parse_args().address)
    except ValueError as error:
        parser.error(str(error))
    README.write_text(text, encoding="utf-8", newline="\n")
    print("The README now has its Binder badge. Commit it, and open the link once.")
