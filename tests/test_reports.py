import html
import json
import os
import re
import shutil
import subprocess

import invented
import pytest

from crosspart import Attributor, evaluate, find_themes
from crosspart.report import to_html, write_files

HOSTILE = "</script><script>document.title='x'</script><img src=x>"
CORPUS, THEME_OF, _ = invented.themed_corpus(invented.ARABIC, n_sentences=500)


@pytest.fixture(scope="module")
def themes():
    return find_themes(
        {
            HOSTILE: {HOSTILE: " ".join(CORPUS["north"])},
            "=1+1": CORPUS["south"],
            "غرب": CORPUS["west"],
        }
    )


@pytest.fixture
def in_browser(tmp_path):
    """Evaluate JavaScript in a page under headless Chromium."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("Chromium is not installed")

    def evaluate_in(page, body):
        script = f"answer.textContent = JSON.stringify((() => {{ {body} }})())"
        probe = f"<pre id=answer></pre><script>{script}</script></body>"
        (tmp_path / "page.html").write_text(page.replace("</body>", probe), "utf-8")
        flags = [
            "headless",
            "disable-gpu",
            "disable-quic",
            "no-first-run",
            "disable-background-networking",
            "disable-component-update",
            "disable-sync",
            "dump-dom",
        ]
        flags += [f"user-data-dir={tmp_path / 'profile'}"] + ["no-sandbox"] * (
            hasattr(os, "geteuid") and os.geteuid() == 0
        )
        command = [browser, *(f"--{flag}" for flag in flags), (tmp_path / "page.html").as_uri()]
        dom = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=120, check=True
        ).stdout
        return json.loads(html.unescape(re.search('<pre id="answer">(.*?)</pre>', dom)[1]))

    return evaluate_in


def test_search_and_details_work_right_to_left(themes, in_browser):
    term = next(iter(THEME_OF))
    body = f"""
        search.value = "{term}"; search.dispatchEvent(new Event("input"));
        const shown = [...document.querySelectorAll("#grid .term")]
            .filter((term) => term.offsetParent);
        shown[0].click();
        const quote = document.querySelector("blockquote div");
        return [shown.map((term) => term.textContent), quote.querySelector("mark").textContent,
                getComputedStyle(quote).direction, detail.querySelectorAll(".term").length,
                document.images.length, document.title];
    """
    assert in_browser(to_html(themes), body) == [
        [term],
        term,
        "rtl",
        6,
        0,
        "4 themes across 3 sources",
    ]


def test_authorship_reports_keep_names_as_text(in_browser):
    writers = invented.Writers(letters=invented.ARABIC)
    writers.names[:2] = HOSTILE, "الجاحظ"
    texts, authors = writers.known()
    verdicts = (
        Attributor()
        .fit(texts, authors)
        .attribute([writers.write(0), writers.write(1), ""], [HOSTILE, "نص", "empty"])
    )
    for result in verdicts, evaluate(texts, authors):
        text, images = in_browser(
            to_html(result),
            "return [document.querySelector('main').innerText, document.images.length]",
        )
        assert HOSTILE in text
        assert "الجاحظ" in text
        assert images == 0


def test_files_are_self_contained_and_inert(themes, tmp_path):
    page = write_files(themes, tmp_path).read_text("utf-8")
    assert not re.search("https?:|<img", page)
    assert ",'=1+1," in (tmp_path / "members.csv").read_text("utf-8")
    assert "<img" not in themes._repr_html_()


def test_plots(themes):
    figure = pytest.importorskip("matplotlib.figure").Figure
    from crosspart.report import plots

    assert plots.plot_sharing(themes, figure().subplots()).images[0].get_array().shape == (4, 3)
    assert len(plots.plot_hierarchy(themes, figure().subplots()).texts) == 2 + 3 + 4
    assert len(plots.plot_stability(themes, figure().subplots()).patches) == 15
