"""The 52 calibrators of Koh (2024), by his names, as combinations of our parts."""

import pandas as pd

from calib_helpers.tokens.scaling import TokenScaling

FIVE_XI = ("m", "s", "r", "mr", "sr")

# His name, the base, the extension, and his name for it on APRICOT targets if he has one.
MEMBERS = (
    ("TemperatureScaling", "temperature", None, "APRICOT_TemperatureScaling"),
    ("LogitConfsPlattScaling", "platt", None, None),
    ("LastHiddenStateCalibrator", "hidden", None, "APRICOT_LHS"),
    ("TokenCalibrator", "text", None, "APRICOT_Original"),
    ("FrequencyTS", "temperature", "temperature", "APRICOT_FrequencyTS"),
    ("FrequencyPTS", "temperature", "adaptive", None),
    ("FLHS", "hidden", "temperature", "APRICOT_FLHS"),
    ("FTP", "temperature", "platt", "APRICOT_FTP"),
    ("FPS", "platt", "platt", "APRICOT_FPS"),
)


def calibrator_family(*, loss: str = "cross_entropy") -> dict[str, TokenScaling]:
    """Return the 52 calibrators by name, unfitted. A name ends in its ξ, as in "FrequencyTS_mr".

    A weighted loss does not go with APRICOT targets, and leaves the 29 others.

    Examples
    --------
    >>> len(calibrator_family())
    52
    """
    family = {}
    for plain_name, base, extension, apricot_name in MEMBERS:
        for name, targets in ((plain_name, "labels"), (apricot_name, "clusters")):
            if name is None or (targets == "clusters" and loss.startswith("weighted")):
                continue
            if extension is None:
                family[name] = TokenScaling(base, targets=targets, loss=loss)
            for xi in FIVE_XI if extension else ():
                family[f"{name}_{xi}"] = TokenScaling(
                    base, extension=extension, xi=xi, targets=targets, loss=loss
                )
    return family


def family_table() -> pd.DataFrame:
    """Return the parts of each calibrator, by name.

    Returns
    -------
    DataFrame
        With the columns ``group`` (the name without its ξ), ``base``, ``extension``, ``xi``,
        ``targets``, and ``without_xi``: the member that it equals when nothing is selected.
        The source has no Platt base on APRICOT targets, so APRICOT_FPS has none.
    """
    family = calibrator_family()
    bases = {(c.base, c.targets): name for name, c in family.items() if c.extension is None}
    rows = {
        name: {
            "group": name.rsplit("_", 1)[0] if c.extension else name,
            "base": c.base,
            "extension": c.extension,
            "xi": c.xi if c.extension else None,
            "targets": c.targets,
            "without_xi": bases.get((c.base, c.targets)) if c.extension else None,
        }
        for name, c in family.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")
