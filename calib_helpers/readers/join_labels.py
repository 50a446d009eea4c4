"""Join a second table, of labels, to the rows with the same ids."""

import pandas as pd

from calib_helpers._options import option
from calib_helpers.readers.cells import ABOUT_A_ROW, IDS, ROLES, Cells, as_choice, key_of, set_aside
from calib_helpers.readers.reading import Reading, Request
from calib_helpers.readers.table_formats import open_cells


def join_labels(cells: Cells, request: Request) -> None:
    """Add the columns of the table of labels to the cells, if there is one."""
    if request.labels is None:
        return
    labels = open_cells(request.labels, request.columns(), None)
    own_id, label_id = _id_columns(cells, labels)
    ids, keys = cells.texts(own_id), labels.texts(label_id)
    keys = keys[labels.is_usable() & (keys != "")]
    if keys.duplicated().any():
        raise ValueError(f"{labels.name} gives the id {keys[keys.duplicated()].iloc[0]!r} twice.")
    if not ids.isin(keys).any():
        raise ValueError(
            f"No id matches: {cells.name} has {ids[:2].tolist()}, and the labels "
            f'{keys[:2].tolist()}. Save a server\'s response as {{"id": your id, "response": ...}}.'
        )
    cells.reject(~ids.isin(keys) & (request.labels_are == "needed"), "no label has its id", own_id)
    cells.notes.append(f"Joined to {labels.name} by {own_id!r}.")
    if unanswered := keys[~keys.isin(ids)].tolist():
        cells.notes.append(f"{len(unanswered):,} label(s) have no response: {unanswered[:3]}.")

    by_id = labels.frame.loc[keys.index].drop(columns=label_id).astype(object).set_axis(keys)
    joined = Cells(labels.name, by_id.reindex(ids))
    if request.labels_are != "ignored":
        _one_set_of_labels(Cells(cells.name, cells.frame), joined, request.given)
    replaced = ABOUT_A_ROW & {*map(key_of, by_id)} - {key_of(request.given.answer)}
    own = set_aside(cells.frame, cells.named(replaced))
    # The labels' "answer" must not pass for the model's.
    renamed = {name: f"{name} (labels)" for name in joined.named({*map(key_of, own)})}
    cells.frame = pd.concat([own, joined.frame.rename(columns=renamed)], axis=1)


def _id_columns(cells: Cells, labels: Cells) -> tuple[str, str]:
    shared = IDS & {*map(key_of, cells.frame)} & {*map(key_of, labels.frame)}
    own, theirs = (table.named({"id"} & shared or shared or IDS) for table in (cells, labels))
    if not len(own) == len(theirs) == 1:
        listing = (labels if len(own) == 1 else cells).listing()
        raise ValueError(f"The rows and their labels each need one column named id. {listing}")
    return own[0], theirs[0]


def _one_set_of_labels(own: Cells, joined: Cells, given: Reading) -> None:
    """Another batch's labels may have the same ids, so a second set must agree with the first."""
    named = given.label or given.correct
    keys = {key_of(named)} if named else ROLES["label"] | ROLES["correct"]
    for ours in own.named(keys - {key_of(given.answer)}):
        for theirs in joined.named(keys):
            is_alike = own.words(ours, as_choice) == joined.words(theirs, as_choice)
            is_alike |= own.marks(ours) == joined.marks(theirs)
            if n_apart := (~(is_alike | own.is_blank(ours) | joined.is_blank(theirs))).sum():
                raise ValueError(
                    f"There are two sets of labels: {ours!r} in {own.name} and {theirs!r} in "
                    f"{joined.name} differ on {n_apart:,} row(s). Leave out {option('labels')}, or "
                    f"take {ours!r} out of {own.name}."
                )
