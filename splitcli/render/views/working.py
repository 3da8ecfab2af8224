"""The arithmetic of a split, in figures that work out as they are printed."""

from collections.abc import Iterator, Sequence

from splitcli.criteria.entropy import entropy_formula
from splitcli.render.blocks import Paragraph
from splitcli.render.display import Display
from splitcli.results.split import Problem, Split
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.columns import Kind
from splitcli.util.figures import Notation, difference_notations
from splitcli.util.structs import struct
from splitcli.util.text import amount, percent


@struct
class Working:
    problem: Problem
    node: NodeSummary
    split: Split
    names: Sequence[str]  # of the branches that are shown
    display: Display
    text: Notation

    @classmethod
    def of(
        cls,
        problem: Problem,
        node: NodeSummary,
        split: Split,
        names: Sequence[str],
        display: Display,
    ) -> "Working":
        """With the fewest digits at which the most steps work out. Some never do: ⅔ - ⅓."""
        notations = difference_notations(node.impurity, split.gain)
        choices = (cls(problem, node, split, names, display, text) for text in notations)
        return max(choices, key=lambda one: sum(holds for _, _, holds in one._steps()))

    def paragraphs(self) -> list[Paragraph]:
        return [Paragraph(f": {text}", lead=name) for name, text, _ in self._steps()]

    @property
    def _groups(self) -> list[NodeSummary]:
        return [self.problem.scored(branch.group) for branch in self.split.branches]

    def _steps(self) -> Iterator[tuple[str, str, bool]]:
        """Each one's name and text, and whether a reader who repeats it gets the same digits."""
        split, text, criterion = self.split, self.text, self.problem.criterion
        node, groups = self.problem.scored(self.node), self._groups
        for name, group in [("before", node), *zip(self.names, groups, strict=False)]:
            working = criterion.formula(group, criterion.spread(node), text)
            if group.counts:
                found = group.impurity if _are_shown_whole(group.counts) else None
            else:
                found = self._read(group.impurity * group.weight) / _weight(group)
            yield self._step(name, working, found, group.impurity)
        times, shown = self.display.glyph("×", "*"), len(self.names)
        terms = [
            f"{amount(group.weight)}/{amount(node.weight)} {times} {text(group.impurity)}"
            for group in groups[:shown]
        ]
        terms += [f"... {len(groups) - shown:,} more"] * (shown < len(groups))
        found = sum(_weight(group) * self._read(group.impurity) for group in groups) / _weight(node)
        yield self._step("after", " + ".join(terms), found, split.impurity)
        working = f"{text(node.impurity)} - {text(split.impurity)}"
        found = self._read(node.impurity) - self._read(split.impurity)
        yield self._step("gain", working, found, split.gain, f", a share of {percent(split.share)}")
        if criterion.is_ratio:
            yield from self._ratio()
        elif split.score < split.gain * (1 - 1e-6):
            yield "score", f"{text(split.score)}, once corrected for chance", True

    def _ratio(self) -> Iterator[tuple[str, str, bool]]:
        split, text = self.split, self.text
        weights, sizes = [group.weight for group in self._groups], split.split_information
        found = sizes if _are_shown_whole(weights) else None
        yield self._step("entropy of the branch sizes", entropy_formula(weights), found, sizes)
        gain, left = text(split.gain), self._read(split.gain)
        if (penalty := split.gain - split.score * sizes) > split.gain * 1e-6:
            reason = "so many levels" if split.kind is Kind.CATEGORICAL else "the cuts tried"
            size = text(penalty) if split.score else f"all of the gain, {gain}"
            yield f"penalty for {reason}", size, True
            gain, left = f"({gain} - {text(penalty)})", left - self._read(penalty)
        found = left / self._read(sizes) if self._read(sizes) else None
        yield self._step("gain ratio", f"{gain} / {text(sizes)}", found, split.score)

    def _step(
        self, name: str, working: str, found: float | None, result: float, ending: str = ""
    ) -> tuple[str, str, bool]:
        """`found` is what the printed figures give, where that is known."""
        holds = found is not None and self.text(found) == self.text(result)
        sign = "=" if holds else self.display.glyph("≈", "~=")
        return name, f"{self.display.formula(working)} {sign} {self.text(result)}{ending}", holds

    def _read(self, value: float) -> float:
        return _number(self.text(value))


def _number(text: str) -> float:
    return float(text.replace(",", ""))


def _weight(group: NodeSummary) -> float:
    """As it is printed."""
    return _number(amount(group.weight))


def _are_shown_whole(weights: Sequence[float]) -> bool:
    return all(abs(_number(amount(w)) - w) <= w * 1e-12 for w in (*weights, sum(weights)))
