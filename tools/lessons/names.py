"""Find the names whose value would depend on the order in which a learner runs the cells."""

import ast
from collections import Counter
from collections.abc import Iterator

SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def ambiguous_names(cells: list[str]) -> list[str]:
    """Return each name that several cells assign, and that some cell reads from another."""
    trees = [ast.parse(cell) for cell in cells]
    n_cells, borrowed = Counter[str](), set()
    for tree in trees:
        own = set()
        for name, is_assigned in _uses(tree):
            if is_assigned:
                own.add(name)
            elif name not in own:
                borrowed.add(name)
        n_cells.update(own)
    # A function that another cell calls reads its variables then, not when it was defined.
    for node in (node for tree in reversed(trees) for node in reversed(tree.body)):
        if isinstance(node, ast.FunctionDef) and node.name in borrowed:
            borrowed |= {name for name, _ in _uses(node)}
    return sorted(name for name in borrowed if n_cells[name] > 1)


def _uses(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """Yield each name that the code reads or assigns, in the order of running, and which it is."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Name):
        yield node.id, isinstance(node.ctx, ast.Store)
    elif isinstance(node, ast.alias):
        yield node.asname or node.name, True
    elif isinstance(node, ast.arg):
        yield node.arg, True
    elif isinstance(node, SCOPES):
        inside = [use for child in children for use in _uses(child)]
        local = {name for name, is_assigned in inside if is_assigned}
        yield from (use for use in inside if use[0] not in local)
        if isinstance(node, ast.FunctionDef):
            yield node.name, True
    else:
        if isinstance(node, ast.AugAssign):
            yield from ((name, False) for name, _ in _uses(node.target))
        if isinstance(node, ast.Assign | ast.NamedExpr):
            children.reverse()
        for child in children:
            yield from _uses(child)
