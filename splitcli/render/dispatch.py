"""Any result as the text that its command prints."""

from splitcli.analysis.explanation import Explanation
from splitcli.analysis.inspection import Inspection
from splitcli.analysis.ranking import Ranking
from splitcli.checks.baseline.model import Baseline
from splitcli.checks.drift import Drift
from splitcli.checks.report import Report
from splitcli.render.blocks import Block, Screen, lines_of, plain
from splitcli.render.explanation import explanation_blocks
from splitcli.render.inspection import inspection_blocks
from splitcli.render.ranking import ranking_blocks
from splitcli.render.report import baseline_blocks, drift_blocks, report_blocks
from splitcli.render.tree import tree_blocks
from splitcli.trees.model import TreeModel


def plain_text(result: object) -> str:
    return "\n".join(map(plain, lines_of(_blocks(result, Screen()), Screen())))


def _blocks(result: object, screen: Screen) -> list[Block]:
    match result:
        case Ranking():
            return ranking_blocks([result], screen)
        case Explanation():
            return explanation_blocks(result, screen)
        case TreeModel():
            return tree_blocks(result, screen)
        case Inspection():
            return inspection_blocks(result, screen)
        case Report():
            return report_blocks(result, screen)
        case Drift():
            return drift_blocks(result, screen)
        case Baseline():
            return baseline_blocks(result)
    raise TypeError(f"cannot draw {type(result).__name__}")
