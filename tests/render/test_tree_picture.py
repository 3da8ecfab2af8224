"""A tree as SVG: nothing overlaps or is clipped, text stays text, and the figures are right."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import CUSTOMERS, ROOT, SAMPLES, SHARED, TENNIS, needs_shared
from running import cli
from tables import random_table

import splitcli
from splitcli.render.formats import formats_of
from splitcli.render.pictures import palette
from splitcli.render.pictures.canvas import Box
from splitcli.render.pictures.captions import Captions
from splitcli.render.pictures.tree import SLIDE, STYLES, Picture, best_picture
from splitcli.trees.charts import MOST_DRAWN_LEAVES

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = [
    *("</text><script>alert(1)</script>", "a\x00\x1b[31m\uffff\n", "]]> &amp; \"'", "W" * 90),
    *("東京都千代田区丸の内一丁目" * 3, "ЩЖЮШ щжюш длинное имя", "😀 party", "two  spaces", "i"),
    *("مرحبا بالعالم", "@%M mw " * 30, "Œuvre ǅ ﬃ Ärger", "ภาษาไทย हिन्दी"),
]


def random_tree(seed):
    rng = np.random.default_rng(seed)
    criterion = ["gini", "variance", "entropy", "poisson"][seed % 4]
    frame = random_table(seed, 300, criterion)
    frame["many"] = rng.choice([f"{n}{HOSTILE[n % 13]}" for n in range(5 + seed)], len(frame))
    names = {name: f"{rng.choice(HOSTILE)}{name}" for name in frame if seed % 3}
    frame = frame.rename(columns=names).replace(
        dict(zip("abcde", HOSTILE[seed % 8 :], strict=False))
    )
    return splitcli.grow(
        frame,
        names.get("y", "y"),
        criterion=criterion,
        max_leaves=int(rng.choice([1, 2, 5, 12, 20, 70])),
        split=str(rng.choice(["binary", "multiway"])),
        raw=True,
    )


def overlap(one, other):
    across = min(one.right, other.right) - max(one.x, other.x)
    return min(across, min(one.bottom, other.bottom) - max(one.y, other.y)) > 0.01


def holds(outer, inner):
    spare = inner.x - outer.x, inner.y - outer.y, outer.right - inner.right
    return min(*spare, outer.bottom - inner.bottom) > -0.11


def texts_of(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


@pytest.mark.parametrize("seed", range(36))
def test_nothing_overlaps_or_is_clipped(seed):
    tree = random_tree(seed)
    for picture in (best_picture(tree), Picture(Captions(tree), STYLES[seed % len(STYLES)])):
        assert texts_of(picture.svg()) == [text for text, _ in picture.canvas.texts]
        page = Box(0, 0, picture.width, picture.height)
        spots = [*picture.root.walk()]
        boxes = [spot.box for spot in spots] + [spot.rule_box for spot in spots[1:]]
        texts = [box for _, box in picture.canvas.texts]
        assert all(holds(page, box) for box in boxes + texts)
        assert not any(overlap(*pair) for pair in combinations(boxes, 2))
        assert not any(overlap(*pair) for pair in combinations(texts, 2))
        assert all(holds(box, text) for box in boxes for text in texts if overlap(box, text))
        for parent in spots:
            for child in parent.children:
                lane, half = child.lane or child.rule_x, child.thickness / 2
                runs = [Box(lane, child.y - half, child.x - lane, 2 * half)]
                top, bottom = sorted((parent.y, child.y))
                runs += [Box(lane - half, top, 2 * half, bottom - top)] * bool(child.lane)
                own = [vars(box) for box in (parent.box, child.rule_box)]
                others = [box for box in boxes if vars(box) not in own]
                assert not any(overlap(run, box) for run in runs for box in others)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is absent")
def test_a_browser_sets_each_text_within_its_measured_box():
    pictures = [best_picture(random_tree(seed)) for seed in range(12)]
    script = """document.body.textContent = JSON.stringify([...document.querySelectorAll("text")]
        .map(text => text.getBBox()).map(box => [box.x, box.x + box.width]))"""
    page = "".join(picture.svg() for picture in pictures)
    Path("page.html").write_text(f"<meta charset=utf-8>{page}<script>{script}</script>", "utf-8")
    flags = "--headless --no-sandbox --disable-background-networking --user-data-dir=profile"
    command = ["chromium", *flags.split(), "--dump-dom", Path("page.html").absolute().as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    drawn = json.loads(re.search(r"\[\[.*\]\]", dom)[0])
    measured = [text for picture in pictures for text in picture.canvas.texts]
    assert [
        text
        for (text, box), (left, right) in zip(measured, drawn, strict=True)
        if left < box.x - 1.5 or right > box.right + 1.5
    ] == []


@pytest.mark.parametrize("seed", [1, 2, 4, 5])
def test_it_holds_only_plain_elements_and_attributes(seed):
    elements = [*ElementTree.fromstring(random_tree(seed).export("svg")).iter()]
    assert {one.tag.removeprefix(SVG) for one in elements} <= {
        *("svg", "title", "g", "rect", "path", "text")
    }
    assert not {name for one in elements for name in one.attrib} & {"id", "style", "href"}
    assert not any(re.search("nan|inf", value) for one in elements for value in one.attrib.values())


def test_names_stay_text():
    frame = pd.DataFrame({"<b>&amp;": ["</text>", "a\x00\uffff"], "y": ["]]>", "<!--"]})
    texts = texts_of(splitcli.grow(pd.concat([frame] * 3), "y").export("svg"))
    assert {"<b>&amp;", "</text>", r'"a\u0000\uffff"', "]]>", "<!--"} <= set(texts)


def test_each_node_shows_its_rule_rate_and_rows(clean):
    tree = splitcli.grow(clean, "churned", max_leaves=5)
    root = ElementTree.fromstring(tree.export("svg"))
    nodes = {int(g.get("data-node")): g for g in root.iter(f"{SVG}g")}
    said = {at: [text.text for text in g.iter(f"{SVG}text")] for at, g in nodes.items()}
    assert said[0] == ["contract", "monthly", "one year", "two years", "31.3%", "1,500 rows"]
    assert said[5] == ["> 1.5", "74.2%", "314", "yes"]
    assert nodes[5][0].text == "support_calls > 1.5: yes 74.2% of 314"
    widths = [float(p.get("stroke-width")) for p in root.findall(f"{SVG}path[@class='branch']")]
    rows = [node.group.rows for node in tree.nodes[1:]]
    assert sorted(widths) == pytest.approx([max(n / 75, 1.2) for n in sorted(rows)], abs=0.06)


@pytest.mark.parametrize("options", [{"max_depth": 10}, {"max_depth": 1, "first": "many"}])
def test_a_large_tree_says_what_is_left_out(clean, options):
    frame = clean.assign(many=[f"n{row % 90}" for row in range(len(clean))])
    tree = splitcli.grow(frame, "churned", split="multiway", **options)
    tips, texts = Captions(tree).tips, texts_of(tree.export("svg"))
    hidden = len(tree.leaves) - sum(not tip.hidden_leaves for tip in tips)
    assert len(tips) == MOST_DRAWN_LEAVES
    assert sum(tip.node.group.rows for tip in tips) == len(frame)
    assert sum(int(text.split()[1]) for text in texts if text.startswith("+ ")) == hidden
    assert f"The top of the tree: {hidden} of its {len(tree.leaves)} leaves" in " ".join(texts)


def test_a_loaded_tree_charts_its_branches(clean):
    grown = splitcli.grow(clean, "churned")
    grown.save("tree.json")
    before, after = (
        texts_of(one.export("svg")) for one in (grown, splitcli.load_tree("tree.json"))
    )
    assert "rows by branch" in after and "rows by branch" not in before
    assert [text for text in after if "%" in text] == [text for text in before if "%" in text]


@needs_shared
@pytest.mark.parametrize(
    ("name", "target"), [("telco_churn", "Churn"), ("AmesHousing", "SalePrice")]
)
def test_twenty_leaves_fit_a_slide(name, target):
    tree = splitcli.grow(splitcli.read_table(SHARED / "tables" / f"{name}.csv"), target)
    picture = best_picture(tree)
    picture.svg()
    assert len(tree.leaves) == 20
    assert picture.width <= 1.1 * SLIDE[0] and picture.height <= 1.1 * SLIDE[1]


def test_the_ramp_is_grey_at_the_usual_and_pale_on_a_side_that_barely_strays():
    ramp = palette.Ramp.of(0.3, [0.1, 0.6])
    colours = [ramp.colour(rate) for rate in (0, 0.1, 0.3, 0.6)]
    assert colours == [palette.RAMP[0], palette.RAMP[0], palette.NEUTRAL, palette.RAMP[-1]]
    assert palette.Ramp.of(0.1, [0, 1]).colour(0) == palette.RAMP[2]


def test_the_picture_in_the_docs_is_what_its_command_draws():
    page, picture = (ROOT / "docs" / "trees.md").read_text("utf-8"), ROOT / "docs" / "tree.svg"
    Path("sample_data").symlink_to(SAMPLES)
    drawn = cli(
        *shlex.split(re.search(r"^splitcli (.*) --output docs/tree.svg", page, re.M)[1])
    ).out
    if os.environ.get("UPDATE_DOCS"):
        picture.write_text(drawn, "utf-8")
    assert drawn == picture.read_text("utf-8")


@pytest.mark.parametrize("format", formats_of("tree"))
def test_python_exports_what_the_command_prints(format):
    tree = splitcli.grow(splitcli.read_table(CUSTOMERS), "churned", exclude="exit_survey")
    flags = ["-t", "churned", "--exclude", "exit_survey", "--dialect", "mysql", "-f", format]
    text = tree.export(format, "out", dialect="mysql")
    assert text == Path("out").read_bytes().decode() == cli("tree", CUSTOMERS, *flags).out


def test_export_names_the_choices():
    tree = splitcli.grow(splitcli.read_table(TENNIS), "play")
    with pytest.raises(splitcli.SplitError, match=r"no format 'junit'.*svg"):
        tree.export("junit")
    with pytest.raises(splitcli.SplitError, match=r"no dialect 'oracle'.*sqlite"):
        tree.export("sql", dialect="oracle")
    with pytest.raises(splitcli.SplitError, match=r"no dialect 'oracle'.*sqlite"):
        splitcli.report(splitcli.read_table(TENNIS), "play").to_html("oracle")


def test_the_text_command_loads_no_picture_code():
    code = (
        "import sys; from splitcli.cli.app import run; run(sys.argv[1:]);"
        "print([name for name in sys.modules if 'pictures' in name or 'trees.charts' in name])"
    )
    command = [sys.executable, "-c", code, "tree", TENNIS, "-t", "play"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith("\n[]\n")
