"""What a report found, in a few plain sentences."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from splitcli.overview.model import Overview
from splitcli.overview.recipe import Recipe
from splitcli.pairs.grid import Pair
from splitcli.render.blocks import Block, Drawing, Paragraph, Together
from splitcli.render.display import Display
from splitcli.render.outcomes import NodeWords, Scale
from splitcli.render.phrases import fitted_rule, joined_rules, where_text
from splitcli.results.split import Contrast, Problem, Split
from splitcli.stats.node_stats import NodeSummary
from splitcli.trees.model import TreeModel
from splitcli.util.text import counted, listed, percent

RULE_WIDTH = 70
# A group worth acting on is more than a handful: this share of the rows, and so many.
LEAST_GROUP, FEWEST_IN_GROUP = 0.01, 20
RARE = 0.1  # With so few of a class, accuracy says nothing.


class Command(Drawing):
    """A line to copy, which nothing may break or shorten."""

    @classmethod
    def of(cls, recipe: Recipe) -> "Command":
        return cls([[(recipe.text(), "")]])


def overview_blocks(overview: Overview, display: Display) -> list[Block]:
    return [*warning_blocks(overview), *finding_blocks(overview)]


def leaking(overview: Overview) -> list[str]:
    findings = () if overview.check is None else overview.check.findings
    return list(dict.fromkeys(name for finding in findings for name in finding.features))


def warning_blocks(overview: Overview) -> list[Block]:
    if not (leaks := leaking(overview)):
        return []
    target, (first, *_) = overview.ranking.problem.target, overview.ranking.features
    it, gives, is_ = ("them", "give", "are") if leaks[1:] else ("it", "gives", "is")
    if first.feature in leaks:
        harm = f"much of this report is misleading, as {first.feature} tops the ranking."
    elif not overview.tree.kinds.keys().isdisjoint(leaks):
        harm = f"the tree, which rests on {it}, is misleading."
    else:
        harm = f"another model might be misled, though this tree does not use {it}."
    text = (
        f" So close a link is the mark of a leak: something recorded only after {target} is known."
        f" In that case {harm} If {_joined(leaks)} {is_} known beforehand, accept {it} with"
        f" --allow. If not, make the report again without {it}:"
    )
    warning = Paragraph(text, lead=f"{_joined(leaks)} {gives} {target} away.")
    return [Together([warning, Command.of(overview.recipe.without(leaks))])]


def finding_blocks(overview: Overview) -> list[Block]:
    ranking, tree, leaks = overview.ranking, overview.tree, leaking(overview)
    blocks: list[Block] = [_overall(ranking.problem, ranking.node)]
    if not ranking.node.impurity:
        return [*blocks, Paragraph(" It has one value here.", lead="There is nothing to explain.")]
    blocks += [*_suspects(overview, leaks), *_columns(overview, leaks)]
    pairs = ranking.pairs.found if ranking.pairs else ()
    pair = next((p for p in pairs if p.significant and not set(p.features) & set(leaks)), None)
    real = [split for split in ranking.features if _is_real(split) and split.feature not in leaks]
    leads = pair is not None and all(pair.share > split.share for split in real)
    blocks += [_pair(overview, pair, leads)] if pair and leads else []
    if tree.root.children and tree.kinds.keys().isdisjoint(leaks):
        # Two leaves would only repeat the best split, and those of noise differ by luck.
        blocks += (
            [_groups(tree), _fit(tree)] if tree.leaves[2:] and (real or pair) else [_fit(tree)]
        )
    blocks += [_pair(overview, pair, leads)] if pair and not leads else []
    if ranking.problem.too_small:
        text = " The table is too small to tell these findings from chance."
        blocks.append(Paragraph(text, lead="Take care."))
    elif ranking.features[0].significant is None:
        blocks.append(
            Paragraph(" Under --raw, none of this was tested against chance.", lead="Take care.")
        )
    return blocks


def _joined(names: Sequence[str]) -> str:
    if not 1 < len(names) <= 4:
        return listed(names, 3)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _outcome(problem: Problem, group: NodeSummary, figure: str) -> str:
    rows = counted(group.rows, "row")
    if not problem.classes:
        return f"{problem.target} averages {figure} over {rows}"
    label = problem.shown_label(group)
    verb = "has" if group.rows == 1 else "have"
    return f"{figure} of {rows} {verb} {problem.target} = {label}"


def _overall(problem: Problem, whole: NodeSummary) -> Paragraph:
    outcome = problem.outcome(whole)
    text = _outcome(problem, whole, Scale.of(problem, whole, [outcome]).text(outcome))
    where = where_text(problem)
    text = f"Where {where}, {text}" if where else f"Overall, {text}"
    if problem.by_majority and len(problem.classes) > 1:
        most = "heaviest" if problem.class_weights else "commonest"
        text += f", the {most} of its {len(problem.classes):,} classes"
    return Paragraph(text + (f", weighted by {problem.weight}." if problem.weight else "."))


def _is_real(split: Split) -> bool:
    return split.has_rule and split.significant is not False


def _suspects(overview: Overview, leaks: Collection[str]) -> Iterator[Paragraph]:
    """Those that `check` only warns of, if the findings rest on them."""
    warnings = () if overview.check is None else overview.check.warnings
    used = {split.feature for split in overview.ranking.features if _is_real(split)} - set(leaks)
    names = [name for warning in warnings for name in warning.features if name in used]
    if names := list(dict.fromkeys(names)):
        target = overview.ranking.problem.target
        text = f" Use only what is known before {target} is. Leaks, below, has the evidence."
        yield Paragraph(text, lead=f"{_joined(names)} may give {target} away.")


def _columns(overview: Overview, leaks: Collection[str]) -> Iterator[Paragraph]:
    problem, whole = overview.ranking.problem, overview.ranking.node
    honest = [split for split in overview.ranking.features if split.feature not in leaks]
    real, other = list(filter(_is_real, honest)), "other " * bool(leaks)
    if not real:
        if honest:
            judged = honest[0].significant is not None
            lead = f"No {other}column {'beats chance' if judged else 'tells anything'} on its own."
            text = f" Act on no single one: luck could explain its link with {problem.target}."
            yield Paragraph(text, lead=lead)
        return
    best, *rest = real
    contrast = Contrast.of(problem, best)
    branch = contrast.branches[0]
    scale = Scale.of(problem, whole, [contrast.outcome, contrast.others])
    text = (
        f" Where {fitted_rule(branch.rule, RULE_WIDTH)}, "
        f"{_outcome(problem, branch.group, scale.text(contrast.outcome))}, "
        f"against {scale.text(contrast.others)} in the rest."
    )
    most = "as much as any column" if best.tied else "most"
    lead = f"{best.feature} tells {most} about {problem.target}{', leaks aside' * bool(leaks)}."
    if rest:
        text += f" Next {'come' if rest[1:] else 'comes'} {_joined([s.feature for s in rest[:3]])}."
    if problem.positive is not None and problem.classes[2:]:
        text += f" That is for all {len(problem.classes):,} classes, not {problem.positive} alone."
    if best.significant and honest[1:]:
        count = "all" if len(real) == len(honest) else f"{len(real):,}"
        text += f" Of {len(honest):,} {other}columns, {count} beat{'s' * (not rest)} chance."
    yield Paragraph(text, lead=lead)


def _pair(overview: Overview, pair: Pair, leads: bool) -> Block:
    """It `leads` if it says more than any one column."""
    problem, recipe = overview.ranking.problem, overview.recipe
    cells = [
        (problem.outcome(group), group, [down, across])
        for down, row in zip(pair.down, pair.cells, strict=True)
        for across, group in zip(pair.across, row, strict=True)
    ]
    text = " What one says depends on the other."
    if leads and not problem.by_majority:
        low, *_, high = sorted(cells, key=lambda cell: cell[0])
        figure = Scale.of(problem, overview.ranking.node, [low[0], high[0]]).text
        text += (
            f" Where {joined_rules(high[2], RULE_WIDTH)}, "
            f"{_outcome(problem, high[1], figure(high[0]))}, "
            f"against {figure(low[0])} where {joined_rules(low[2], RULE_WIDTH)}."
        )
    lead = f"{_joined(pair.features)} matter together{', more than any one column' * leads}."
    if not leads or set(pair.features) <= overview.tree.kinds.keys():
        return Paragraph(text, lead=lead)
    grown = replace(recipe, options={**recipe.options, "first": list(pair.features)})
    return Together([Paragraph(f"{text} For a tree that uses both:", lead=lead), Command.of(grown)])


def _groups(tree: TreeModel) -> Paragraph:
    problem, words, paths = tree.problem, NodeWords(tree), dict(tree.paths())
    places = tree.ranked_leaves()
    fewest = max(LEAST_GROUP * tree.root.group.rows, FEWEST_IN_GROUP)
    large = [place for place in places if tree.nodes[place].group.rows >= fewest]
    high, *_, low = large if large[1:] else places

    def group(place: int) -> str:
        node = tree.nodes[place]
        rule = joined_rules(paths[place], RULE_WIDTH)
        figure = words.scale.text(problem.outcome(node.group))
        return f"{rule}, {_outcome(problem, node.group, figure)}"

    if problem.by_majority:
        return Paragraph(f" Where {group(high)}.", lead="The clearest large group.")
    size = "" if (high, low) == (places[0], places[-1]) else "large "
    text = f" Where {group(high)}. At the other end, where {group(low)}."
    return Paragraph(text, lead=f"The {size}groups that differ most.")


def _fit(tree: TreeModel) -> Paragraph:
    test, name, target = tree.test, tree.fit_name, tree.problem.target
    fit, trivial = (
        (test.measures[name], test.trivial[name]) if test else (tree.fit, tree.trivial_fit)
    )
    auc = None
    if len(tree.problem.classes) == 2:
        auc = test.measures["auc"] if test else tree.training_auc
    rows = counted(test.rows, "held-out row") if test else "the rows that it was grown on"
    text = f" On {rows}, its {len(tree.leaves):,} rules "
    if fit is None:
        text += f"cannot be judged, as {target} has one value there."
    elif auc is not None and (trivial or 0) > 1 - RARE:
        text += f"rate a row of the rarer class above one of the commoner {percent(auc)} of the "
        text += "time, where guessing would half the time."
    elif tree.problem.classes:
        guess = tree.trivial.prediction
        text += f"are right {percent(fit)} of the time, against {percent(trivial or 0)} for always "
        text += f"guessing {guess}."
    elif fit > 0:
        text += f"explain {percent(fit)} of the variation in {target}."
    else:
        text += "do no better than one average for all."
    text += "" if test else " Expect less on new rows."
    return Paragraph(text, lead="How far to trust the tree.")
