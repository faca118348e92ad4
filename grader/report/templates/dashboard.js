const table = document.getElementById("students");
const search = document.getElementById("search");
const showAll = document.getElementById("show-all");
const PAGE = 200; // as in the style sheet: laying out thousands of rows would make each keystroke slow
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const rows = [...table.tBodies[0].rows].map((element) => ({
  element,
  text: fold(`${element.cells[0].textContent} ${element.lastElementChild.textContent}`),
}));

function show() {
  const words = fold(search.value).split(/\s+/);
  const matching = rows.filter((row) => words.every((word) => row.text.includes(word)));
  table.tBodies[0].replaceChildren(...matching.map((row) => row.element));
  showAll.hidden = matching.length <= PAGE || !table.classList.contains("paged");
  document.getElementById("shown").textContent =
    `${showAll.hidden ? "" : `First ${PAGE} of `}${matching.length.toLocaleString("en")} ${matching.length === 1 ? "student" : "students"}`;
}

function sort(heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const numeric = heading.classList.contains("n");
  const compare = numeric ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
  for (const row of rows) {
    const text = row.element.cells[heading.cellIndex].textContent.trim();
    const number = parseFloat(text.replace("−", "-"));
    row.key = !numeric ? text : Number.isNaN(number) ? -Number.MAX_VALUE : number;
  }
  rows.sort((a, b) => direction * compare(a.key, b.key));
  show();
}

for (const heading of table.tHead.rows[0].cells) heading.addEventListener("click", () => sort(heading));
search.addEventListener("input", show);
showAll.addEventListener("click", () => {
  table.classList.remove("paged");
  show();
});
show();
