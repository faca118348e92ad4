"""Feedback in the student's own file: it stays valid, runs the same, and is graded the same."""

import ast
import io
import json
import re
import tarfile
import zipfile
from importlib.util import decode_source
from types import SimpleNamespace

import nbformat
import pytest
from answers import RIGHT, script
from conftest import write_files
from gradebooks import canvas_addressee, canvas_imports, result
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace
from test_file_forms import JUPYTEXT, RAISES, RIGHT_FORMS, fenced, marimo_work, with_cell

from grader.errors import UsageError
from grader.files import zip_bytes
from grader.gradebook.canvas_feedback import export_canvas_feedback
from grader.intake.loading.documents import read_document
from grader.report.annotate import annotate, kind_of
from grader.report.letter import Moves, letter
from grader.result import Adjustment, Place

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)

FAULTY = script(linreg=RAISES)
WITH_HELPER = FAULTY.replace("0.01", "STD").replace("\n", "\nfrom tools import STD\n", 1)
FAULTY_LINE = "X @ weights"


def notebook(cells, major=4, minor=5):
    made = [nbformat.v4.new_code_cell(cell, id=f"c{number}") for number, cell in enumerate(cells)]
    book = nbformat.v4.new_notebook(cells=made, nbformat_minor=5)
    if major == 3:
        return nbformat.writes(book, version=3)
    for cell in book.cells:
        if minor < 5:
            del cell["id"]
    return json.dumps(book | {"nbformat_minor": minor})


FAULTY_CELLS = with_cell(RAISES)
LATIN = f"#!/usr/bin/env python\n# coding: latin-1\n'Zoë'\nfrom __future__ import annotations\n{FAULTY}"
UPLOADS = {
    "latin_1_501_linreg.py": LATIN.encode("latin-1"),
    "windows_LATE_2_502_my_linker.py": ("\ufeff" + FAULTY.replace("\n", "\r\n")).encode(),
    "new_3_503_linreg.ipynb": notebook(FAULTY_CELLS).encode(),
    "old_4_504_linreg.ipynb": notebook(FAULTY_CELLS, major=3).encode(),
    "text_5_505_linreg.md": fenced(FAULTY_CELLS, "python", JUPYTEXT).encode(),
    "marimo_6_506_linreg.py": marimo_work(RAISES).encode(),
    "packed_7_507_hw.zip": zip_bytes({"hw/linreg.py": WITH_HELPER.encode(), "hw/tools.py": b"STD = 0.01"}),
    "broken_8_508_linreg.py": script(linreg="def linreg(X, w, b):\n    return (X @\n  w + b]").encode(),
    "printed_9_509_linreg.pdf": b"%PDF-1.7",
}


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def term(grade_class, grader, tmp_path_factory):
    graded, to = grade_class(UPLOADS), tmp_path_factory.mktemp("export") / "feedback.zip"
    run = grader("export", "canvas-feedback", graded.out, "--out", to)
    assert run.returncode == 0, run.stderr
    files = members(to.read_bytes())
    by_name = {name.partition("_")[0]: content for name, content in files.items()}
    return SimpleNamespace(graded=graded, run=run, files=files, by_name=by_name)


def test_canvas_finds_each_upload_but_the_one_that_could_not_be_read(term, grader, tmp_path):
    assert sorted(map(canvas_addressee, term.files)) == [(str(n), f"50{n}") for n in range(1, 9)]
    book = "Student,ID,Section,Lab 2 (55102)\nPoints Possible,,,100\nLatin,1,,\nPrinted,9,,\n"
    write_files(tmp_path, {"in.csv": book})
    grades = grader("export", "canvas", term.graded.out, tmp_path / "in.csv", "--out", tmp_path / "out.csv")
    assert list(canvas_imports((tmp_path / "out.csv").read_bytes())) == [1]
    for run in (term.run, grades):
        assert "Not exported: printed-9 (the work could not be read" in run.stdout


def test_the_score_is_at_the_top_and_places_are_those_of_the_returned_file(term):
    files = {name: term.by_name[name] for name in ("latin", "windows", "text")}
    packed = members(term.by_name["packed"])
    assert sorted(packed) == ["feedback.html", "hw/linreg.py", "hw/tools.py"]
    files["packed"] = packed["hw/linreg.py"]
    for content in files.values():
        text = decode_source(content)
        assert f"Score: {term.graded.results['latin-1']['score']:g} of 100 points" in text[:300]
        line = int(re.search(r"At: +\S+, line (\d+)", text)[1])
        assert FAULTY_LINE in text.split("\n")[line - 1]
    for name in ("new", "old"):
        cells = nbformat.reads(term.by_name[name].decode(), as_version=4).cells
        assert FAULTY_LINE in cells[int(re.search(r"At: +\S+, cell (\d+)", cells[0].source)[1]) - 1].source
    text = term.by_name["broken"].decode()
    assert "return (X @" in text.split("\n")[int(re.search(r"'\(' at \S+, line (\d+)", text)[1]) - 1]


def test_places_are_moved_in_any_language(monkeypatch):
    monkeypatch.setattr("grader.result.IN_SCRIPT", "Zeile {line} ({file})")
    monkeypatch.setattr("grader.result.IN_CELL", "Zeile {line} in Zelle {cell} ({file})")
    places = Place("a.py", 3), Place("a.py", 3, 7), Place("b.py", 3)
    noted = replace(result("ada", 50), file="a.py", notes=[*map(str, places), "Look at line 3."])
    lines = letter(noted, Moves(line=lambda number: number + 10, cell=lambda number: number + 1))
    assert {"Zeile 13 (a.py)", "Zeile 3 in Zelle 8 (a.py)", "Zeile 3 (b.py)", "Look at line 3."} <= set(lines)


def test_what_must_come_first_still_does(term):
    assert term.by_name["latin"].startswith(b"#!/usr/bin/env python\n# coding: latin-1\n")
    assert ast.get_docstring(ast.parse(term.by_name["latin"])) == "Zoë"
    compile(term.by_name["latin"], "linreg.py", "exec")
    windows = term.by_name["windows"]
    assert windows.startswith(b"\xef\xbb\xbf#") and windows.count(b"\n") == windows.count(b"\r\n")
    assert term.by_name["text"].startswith(JUPYTEXT.rstrip().encode())


def test_handed_in_again_it_is_graded_the_same_and_gets_one_feedback(term, grade_class, grader, tmp_path):
    def verdicts(graded):
        return {
            student: [(step["score"], [c.get("given") for c in step["checks"]]) for step in result["steps"]]
            for student, result in graded.results.items()
            if not result["problem"]
        }

    again = grade_class(term.files)
    assert verdicts(again) == verdicts(term.graded)
    grader("export", "canvas-feedback", again.out, "--out", tmp_path / "again.zip")
    files = members((tmp_path / "again.zip").read_bytes())
    for name in term.files:
        if not name.startswith(("packed", "windows")):  # these hold a report, or have a new name
            assert files[name] == term.files[name]


PIECES = [
    *"\n\r\x0c\0\u2028\x85\\`|$'\"é李\ud800",
    *(
        '"""',
        "```",
        "````",
        "~~~",
        "```{python}",
        "{{< include x >}}",
        "`r 1`",
        "<script>",
        "<!-- #region -->",
    ),
    *("# %%", "%%time", "MAGIC %md", "coding: utf-7", ">>> ", "<<<<<<< ", "---", "import os", "x" * 120),
]
words = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
OPENINGS = ["", "\ufeff", "#!/bin/sh\n", "\n# coding: ascii\n", "# %%\n# -*- coding: cp1252 -*-\n", "'a'\n"]


def worded(text):
    base = result("ada", 50)
    step = replace(base.steps[0], title=text, notes=[text])
    return replace(base, title=text, steps=[step], notes=[text], adjustments=[Adjustment("", 1, text)])


@seeded
@given(words, st.sampled_from(OPENINGS), st.sampled_from(["\n", "\r\n"]))
def test_any_words_stay_comments_in_a_script(text, opening, newline):
    source = f"{opening}from __future__ import annotations\nx = 1".replace("\n", newline).encode()
    written = annotate(source, "script", worded(text))
    assert ast.dump(ast.parse(written)) == ast.dump(ast.parse(source))
    assert annotate(written, "script", worded("new")) == annotate(source, "script", worded("new"))


@seeded
@given(words, st.sampled_from([name for name in RIGHT_FORMS if "/" not in name]))
def test_any_words_leave_the_code_of_each_form_as_it_is(text, name):
    def code(content):
        lines = read_document(name, content).code.split("\n")
        return [line for line in lines if line and not line.startswith(("# |", "# +---"))]

    source = RIGHT_FORMS[name].encode()
    written = annotate(source, kind_of(name), worded(text))
    assert code(written) == code(source)
    assert annotate(written, kind_of(name), worded(text)) == written
    if kind_of(name) == "markdown":
        assert b"`r " not in written and b"{{<" not in written


NOTEBOOKS = [notebook(RIGHT.values(), *version) for version in [(3, 0), (4, 0), (4, 4), (4, 5)]]


@pytest.mark.filterwarnings("error")
@seeded
@given(words, st.sampled_from([*NOTEBOOKS, NOTEBOOKS[-1].replace('"c1"', '"stepgrader-feedback"')]))
def test_any_words_stay_text_in_a_valid_notebook(text, source):
    written = json.loads(annotate(source.encode(), "notebook", worded(text)))
    nbformat.validate(written)
    cell = written.get("worksheets", [written])[0]["cells"].pop(0)
    assert written == json.loads(source)
    blocks = [token.type for token in MarkdownIt().parse("".join(cell["source"]))]
    assert blocks == ["heading_open", "inline", "heading_close", "fence"]


@pytest.fixture
def send(tmp_path):
    """Exports one student, whose graded file is `work`, and whose upload is `entry`."""

    def run(entry, work=FAULTY, file="linreg.py", name="ada", lms_id="7", **who):
        write_files(tmp_path, {f"students/ada/submission.{file.rpartition('.')[2]}": work})
        graded = result("ada", 50, lms="canvas", lms_id=lms_id, name=name, entry=entry, **who)
        lines = export_canvas_feedback([replace(graded, file=file)], tmp_path, tmp_path / "out.zip")
        [(address, content)] = members((tmp_path / "out.zip").read_bytes()).items()
        return SimpleNamespace(address=address, content=content, said="\n".join(lines))

    return run


@pytest.mark.parametrize(
    ("start", "name", "lms_id", "user"),
    [
        ("team_1_7", "team_1", "7", "7"),
        ("team_7_LATE_7", "team_7", "7", "7"),
        ("12_7", "12", "7", "7"),
        ("anon_7", "anon", "7", "7"),
        ("LATE_anon_k3Fq9", "", "anon-k3Fq9", "k3Fq9"),
    ],
)
@pytest.mark.parametrize("file", ["linreg.py", "linker.py", "1_2_link.py"])
def test_no_name_misleads_canvas(send, start, name, lms_id, user, file):
    assert canvas_addressee(send(f"{start}_99_{file}", name=name, lms_id=lms_id).address) == (user, "99")


@pytest.mark.parametrize("upload", ["hw.tar", "hw.tar.gz", "hw.tar-1.gz", "hw.tbz2", "hw.tar.xz"])
def test_a_tar_goes_back_as_one(send, upload):
    sent = send(f"ada_7_99_{upload}", file=f"{upload}/src/linreg.py")
    with tarfile.open(fileobj=io.BytesIO(sent.content)) as archive:
        assert sorted(archive.getnames()) == ["feedback.html", "src/linreg.py"]
        assert archive.extractfile("src/linreg.py").read().endswith(FAULTY.encode())


def test_work_that_came_another_way_goes_back_in_the_kind_of_the_upload(send):
    assert send("ada_7_99_first.py", by_hand=True).content.endswith(FAULTY.encode())
    assert "linreg.py" in members(send("ada_7_99_hw.zip", by_hand=True).content)
    assert send("ada_7_99_hw.html", by_hand=True).content.lower().startswith(b"<!doctype html")
    sent = send("ada_7_99_first.ipynb", by_hand=True)
    nbformat.validate(json.loads(sent.content))
    assert b"50 of 100" in sent.content and "Feedback alone: ada" in sent.said


def test_a_notebook_with_odd_outputs(send):
    book = '{"cells": [{"cell_type": "code", "source": "", "outputs": [NaN, "\\ud83d", "%s"]}]}'
    assert b'"\\ud83d"' in send("ada_7_99_a.ipynb", book, "a.ipynb").content
    assert "Feedback alone" in send("ada_7_99_a.ipynb", book.encode() % b"\xff", "a.ipynb").said


@pytest.mark.parametrize(
    ("entry", "more", "cause"),
    [
        ("ada_7_99_hw.pdf", {"by_hand": True}, "as hw.pdf; send .*report.html yourself"),
        ("ada_7_99_hw.7z", {}, "as hw.7z"),
        ("ada_7_text.html", {"by_hand": True}, "only on an uploaded file"),
        ("ada_7_99_linreg.py", {"held": "it may be two people"}, "ada .it may be two people"),
    ],
)
def test_what_cannot_go_is_named_and_no_empty_zip_is_left(send, tmp_path, entry, more, cause):
    with pytest.raises(UsageError, match=cause):
        send(entry, **more)
    assert [path.name for path in tmp_path.iterdir()] == ["students"]
