const FIRST_ROWS = 15;
const MORE_ROWS = 200;
const MARKS = ["destructive", "unstable", "fallback", "leaked"];

/** The fields of CaseRow in case_rows.py. */
function readRow([router, id, status, keys, asked, expected, answer, notes, details, cells]) {
  return { router, id, status, keys, asked, expected, answer, notes, details, cells };
}

function searchable(row) {
  const { id, asked, expected, answer, keys, notes, details } = row;
  const told = details.filter(([label]) => label !== "case").map(([, text]) => text);
  return (row.searchable ??= folded([id, asked, expected, answer.join(""), ...keys, ...notes, ...told].join("\n")));
}

function isOfKind(row, kind) {
  return kind === "all" || row.status === kind || row.keys.includes(kind);
}

/** Only the rows on show are in the document, which keeps a large suite quick. */
class CaseTable {
  constructor(root) {
    this.root = root;
    this.rows = JSON.parse(root.querySelector("script").textContent).map(readRow);
    this.form = root.querySelector("form");
    this.fields = this.form.elements;
    this.body = root.querySelector("tbody");
    this.more = root.querySelector(".more");
    this.form.oninput = () => this.filter();
    this.more.onclick = () => this.extend(MORE_ROWS)[0].querySelector("button").focus();
    this.fields.widen.onclick = () => {
      this.narrow(null);
      this.fields.search.focus();
    };
    this.narrow(null);
  }

  /** Go to the rows that a part of the page stands for, and to no fewer. */
  reveal(title, test, router = "") {
    this.form.reset();
    this.fields.router.value = router;
    this.narrow(test, title);
    this.root.scrollIntoView();
    this.root.querySelector("h3").focus({ preventScroll: true });
  }

  narrow(test, title = "") {
    this.test = test ?? (() => true);
    Object.assign(this.fields.widen, { hidden: !test, textContent: `${title} ✕` });
    this.filter();
  }

  filter() {
    const { search, router, kind, count } = this.fields;
    const words = folded(search.value).split(/\s+/).filter(Boolean);
    const name = router.value;
    const found = this.rows.filter(
      (row) => (!name || row.router === name) && this.test(row) && words.every((word) => searchable(row).includes(word)),
    );
    const kinds = new Map([...kind].map(({ value }) => [value, found.filter((row) => isOfKind(row, value))]));
    for (const radio of kind) {
      const { length } = kinds.get(radio.value);
      radio.nextElementSibling.textContent = length.toLocaleString("en");
      radio.parentElement.classList.toggle("muted", length === 0);
    }
    this.matches = kinds.get(kind.value);
    const cases = new Set(this.matches.map((row) => row.id)).size;
    const answers = cases === this.matches.length ? "" : `, ${counted(this.matches.length, "answer")}`;
    count.value = counted(cases, "case") + answers;
    this.shown = 0;
    this.body.replaceChildren();
    this.extend(FIRST_ROWS);
  }

  extend(number) {
    const added = this.matches.slice(this.shown, (this.shown += number)).map((row) => this.draw(row));
    this.body.append(...added);
    this.more.hidden = this.shown >= this.matches.length;
    return added;
  }

  draw(row) {
    const small = (text) => element("small", {}, text);
    const toggle = element("button", { className: "link", ariaExpanded: "false" }, row.id);
    const answer = row.answer.map((piece, index) => (index % 2 ? element("mark", {}, piece) : piece));
    const flagged = MARKS.filter((mark) => row.keys.includes(mark));
    const marks = flagged.map((mark) => element("small", { className: "warning" }, mark));
    const line = element(
      "tr",
      { className: "case" },
      element("td", { className: row.status.replace(" ", "-") }, row.status, ...marks),
      element("th", { scope: "row" }, toggle, this.fields.router.hidden ? "" : small(row.router)),
      element("td", {}, row.asked),
      element("td", { hidden: !row.expected }, row.expected),
      element("td", {}, ...answer, ...row.notes.map(small)),
    );
    toggle.onclick = () => {
      const open = toggle.ariaExpanded === "true";
      toggle.ariaExpanded = String(!open);
      if (open) line.nextElementSibling.remove();
      else line.after(drawDetails(row));
    };
    return line;
  }
}

function drawDetails(row) {
  const terms = row.details.flatMap(([label, text]) => [element("dt", {}, label), element("dd", {}, text)]);
  const list = element("td", { colSpan: row.expected ? 4 : 3 }, element("dl", {}, ...terms));
  return element("tr", { className: "details" }, element("td", {}), list);
}
