"""The class's page, in Chromium."""

# ruff: noqa: F811  (the fixtures are imported)

from browser import HOSTILE, assert_readable_on_every_medium, chromium, overflow, visit  # noqa: F401

from grader.report.dashboard import render_dashboard
from grader.result import CheckResult, Mistake, Result, StepResult, Student


def student(id, score, status="failed", mistake="", message="", **fields):
    step = StepResult(
        id="sgd",
        title="Update",
        status=status,
        score=score,
        max_score=100,
        mistakes=[mistake] if mistake else [],
        advice=[Mistake(mistake, f"What {mistake} means.", "", "")] if mistake else [],
        checks=[CheckResult("It moves.", "failed", message)] if message else [],
    )
    return Result(
        assignment="a",
        title="Lines",
        student=id,
        score=score,
        raw_score=score,
        max_score=100,
        steps=[step],
        **fields,
    )


CLASS = [
    student("ada", 100, "passed", flags=["Handed in twice."]),
    student("bob", 50, mistake="wrong-sign"),
    student("cy", 55, mistake="grad-not-cleared"),
    student("dee", 9.5, mistake="grad-not-cleared", who=Student("dee", "Zoë Dee")),
    student("eve", 60, message="Expected 1.5, got -2e-05."),
    student("fay", 60, message="Expected 17, got 0.25."),
    student("gus", 60, message="It returned None."),
    student("hal", None, "error"),
    student("ivy", 0, "todo", problem="It is a PDF."),
]


def groups(page, section):
    return [
        (item.locator(".who a").all_inner_texts(), item.locator("p").first.inner_text())
        for item in page.locator(f"#{section} li:has(.who)").all()
    ]


def names(page):
    return page.locator("tbody tr:visible a").all_inner_texts()


def test_it_says_what_to_teach_again_and_who_needs_a_person(visit):
    page = visit(render_dashboard(CLASS, [("notes.txt", "It names no student.")]))
    assert groups(page, "mistakes") == [
        (["cy", "Zoë Dee"], "What grad-not-cleared means."),
        (["bob"], "What wrong-sign means."),
    ]
    assert [who for who, _ in groups(page, "unnamed")] == [["eve", "fay"], ["gus"]]
    assert [who for who, _ in groups(page, "attention")] == [["hal"], ["ivy"], ["ada"]]
    assert "notes.txt" in page.inner_text("#attention")
    assert "14% 1 of 7" in page.inner_text("#rates")


def test_a_fault_of_the_grader_is_no_zero(visit):
    page = visit(render_dashboard(CLASS, []))
    assert page.locator("#scores b").all_inner_texts() == ["2", "", "", "", "", "2", "3", "", "", "", "1"]
    assert page.locator("tbody tr", has_text="hal").locator("td").all_inner_texts() == [
        "?",
        "?",
        "grader fault",
    ]
    assert "57.5 / 100" in page.inner_text("header")


def test_an_empty_class_still_lists_its_files(visit):
    assert "notes.txt" in visit(render_dashboard([], [("notes.txt", "Why.")])).inner_text("#attention")


def test_links_reach_the_reports_whatever_the_id(visit, tmp_path):
    ids = ["a b#1", "100%25?", "李雷", "javascript:x"]
    for id in ids:
        (tmp_path / "students" / id).mkdir(parents=True)
        (tmp_path / "students" / id / "report.html").write_text(f"<meta charset=utf-8>{id}", encoding="utf-8")
    page = visit(render_dashboard([student(id, 1) for id in ids], []))
    for id in ids:
        page.locator("tbody").get_by_text(id).click()
        page.wait_for_url("**/report.html")
        assert page.inner_text("body") == id
        page.go_back()


def test_markup_stays_text_and_fits_a_phone(visit):
    text = HOSTILE + "W" * 200
    odd = [
        student(text, 1, mistake=text, flags=[text]),
        student("b", 1, message=text, who=Student("b", text)),
        student("c", 0, problem=text),
    ]
    page = visit(render_dashboard(CLASS + odd, [(text, text)]), width=360)
    assert page.locator("img, #x").count() == 0 and page.locator("script").count() == 1
    assert names(page).count(text) == 2
    assert overflow(page) == 0
    assert_readable_on_every_medium(page)


def test_sorting_and_filtering_5000_students(visit):
    many = [student(f"s{n}", 10 + n * 37 % 80, mistake=f"slip-{n % 3}") for n in range(5000 - len(CLASS))]
    page = visit(render_dashboard(many + CLASS, []))
    assert page.inner_text("#shown") == "First 200 of 5,000 students"
    assert len(names(page)) == 200
    page.click("thead >> text=Score")
    assert names(page)[:3] == ["hal", "ivy", "Zoë Dee"]
    page.click("thead >> text=Score")
    assert names(page)[0] == "ada"
    page.fill("#search", "ZOE")
    assert names(page) == ["Zoë Dee"]
    page.fill("#search", "grad-not")
    assert names(page) == ["cy", "Zoë Dee"]
    page.fill("#search", "slip-1")
    page.click("#show-all")
    assert len(names(page)) == sum(result.steps[0].mistakes == ["slip-1"] for result in many)


def test_from_a_real_class_page_to_a_real_report(visit, grade_class, reference):
    tracked = reference + "\ndef sgd(params, lr, batch_size):\n    for p in params:\n        p -= p.grad\n"
    graded = grade_class({"ada b#1.py": tracked, "bob.py": reference})
    page = visit("", width=360)
    page.goto((graded.out / "index.html").as_uri())
    page.click("#mistakes a")
    assert page.locator("mark").get_attribute("data-line") == str(tracked.count("\n"))
    assert page.locator(".chart > svg").count() >= 2
    assert overflow(page) == 0
