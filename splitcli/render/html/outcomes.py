"""Rates and means as the cells of a table: on one scale, and in the pictures' colours."""

from collections.abc import Iterable

from splitcli.render.html.parts import Cell, bar
from splitcli.render.outcomes import Scale
from splitcli.render.pictures.palette import NEUTRAL, RAMP, Ramp, mixed
from splitcli.results.split import Problem
from splitcli.stats.node_stats import NodeSummary
from splitcli.util.text import shortened

LONGEST_CLASS = 30


class Outcomes:
    def __init__(self, problem: Problem, whole: NodeSummary, outcomes: Iterable[float]) -> None:
        values = list(outcomes)
        self.problem, self.scale = problem, Scale.of(problem, whole, values)
        self.ramp = Ramp.of(problem.outcome(whole), values)
        self.ends = min(values, default=0), max(values, default=0)

    @property
    def title(self) -> str:
        if isinstance(self.problem.positive, str) and self.problem.positive[:1].isalpha():
            return shortened(self.problem.positive, 16)
        return "rate" if self.problem.classes else "mean"

    def cell(self, group: NodeSummary, others: float | None = None) -> Cell:
        """Of the group, or of the same class in the `others` that it is compared with."""
        problem = self.problem
        value = problem.outcome(group) if others is None else others
        label, colour = "", self.ramp.colour(value)
        if problem.by_majority:
            # Colours that named classes would have to agree with the tree's, which are few.
            colour = mixed(NEUTRAL, RAMP[1], value)
            if others is None:
                label = shortened(str(problem.shown_label(group)), LONGEST_CLASS)
        return Cell(self.scale.text(value), label, bar(value, *self.ends), colour)
