const FIRST_ROWS = 10;
const MORE_ROWS = 200;
const EVERY_CASE = "status=all";

function inWords(filter) {
  const { name, value } = split(filter);
  if (name === "is") return value.replaceAll("_", " ");
  return name === "status" ? value : `${name} ${value}`;
}

/** A CaseRow of case_rows.py with its empty fields filled in. Each answer gets all the filters that list it. */
function readRow(written) {
  const row = { input: "", expected: "", label: null, filters: [], notes: [], details: [], ...written };
  row.answers = row.answers.map((given) => {
    const answer = { marks: [], parts: [], labels: [], notes: [], details: [], ...given };
    answer.filters = [`status=${answer.status}`, ...answer.marks.map((mark) => `is=${mark}`), ...row.filters];
    if (row.label !== null && answer.labels.length > 0) {
      answer.filters.push(`expected=${row.label}`, ...answer.labels.map(([label]) => `answered=${label}`));
    }
    return answer;
  });
  return row;
}

/** What people wrote and routers answered, without the page's own titles. */
function searchable(row) {
  if (row.searchable === undefined) {
    const texts = [row.id, row.input, row.expected, ...row.notes];
    for (const filter of row.filters) texts.push(split(filter).value);
    for (const [title, text] of row.details) if (title !== "case") texts.push(text);
    for (const answer of row.answers) texts.push(answer.parts.map(([text]) => text).join(""), ...answer.notes);
    row.searchable = folded(texts.join("\n"));
  }
  return row.searchable;
}

/** The cases behind one number of the page: a CaseLink of links.py. */
class LinkedCases {
  constructor({ title, cases }) {
    this.title = title;
    this.ids = new Map(Object.entries(cases).map(([router, ids]) => [router, new Set(ids)]));
  }

  /** What is true of a case whatever the router, such as a leak, stands under no router's name. */
  has(row, answer) {
    return Boolean(this.ids.get(answer.router)?.has(row.id) || this.ids.get("")?.has(row.id));
  }
}

const OF_ANOTHER_REPORT = { title: "a number of another report", cases: {} };

/** Only the rows on show are in the document, which keeps a large suite quick. */
class CaseList {
  constructor(root, { routers, statuses, links, rows }) {
    this.root = root;
    this.routers = routers;
    this.links = new Map(Object.entries(links));
    this.rows = rows.map(readRow);
    this.fields = root.querySelector("form").elements;
    this.list = root.querySelector(".rows");
    this.more = root.querySelector(".more");
    this.drawChoices(statuses);

    this.fields.q.oninput = () => this.filter({ q: this.fields.q.value }, { replace: true });
    this.fields.router.onchange = () => this.filter({ router: this.fields.router.value });
    root.querySelector("fieldset").onchange = ({ target }) => {
      const { name, value } = split(target.value);
      this.filter({ status: "", is: "", [name]: value });
    };
    this.more.onclick = () => {
      const shown = this.list.children.length;
      go([this.state.with({ rows: shown + MORE_ROWS })], { replace: true });
      this.list.children[shown].querySelector("button").focus();
    };
  }

  filter(changes, options) {
    go([this.state.with({ ...changes, rows: "", open: "", closed: "" })], options);
  }

  /** One for each status and mark that some case has. */
  drawChoices(statuses) {
    const present = new Set(this.rows.flatMap((row) => row.answers.flatMap((answer) => answer.filters)));
    // The mark "flaky" has all the cases with that status.
    const byStatus = statuses.filter((status) => status !== "flaky").map((status) => `status=${status}`);
    const byMark = [...present].filter((filter) => filter.startsWith("is=")).sort();
    this.choices = [EVERY_CASE, ...byStatus.filter((filter) => present.has(filter)), ...byMark];
    for (const value of this.choices) {
      const radio = element("input", { type: "radio", name: "choice", value });
      this.root.querySelector("fieldset").append(element("label", {}, radio, `${inWords(value)} `, element("span")));
    }
  }

  render(state) {
    this.state = state;
    const selection = addressOf(state.with({ open: "", closed: "", rows: "", matrix: "", label: "", size: "" }));
    if (selection !== this.selection) {
      this.selection = selection;
      this.select();
      this.list.replaceChildren();
    }

    const lastOpen = this.matches.findLastIndex(({ row }) => state.isOpen(row.id));
    const shown = this.matches.slice(0, Math.max(state.count("rows", FIRST_ROWS), lastOpen + 1));
    while (this.list.children.length > shown.length) this.list.lastChild.remove();
    for (const match of shown.slice(this.list.children.length)) this.list.append(this.drawRow(match));
    [...this.list.children].forEach((item, index) => this.expand(item, shown[index].row, state.isOpen(shown[index].row.id)));
    this.drawCount(shown.length);
  }

  /** Scroll to the row that was opened last, or else to the top of the list. */
  reveal() {
    const id = this.state.all("open").at(-1);
    const item = this.list.children[this.matches.findIndex(({ row }) => row.id === id)];
    (item ?? this.root).scrollIntoView();
    (item?.querySelector("button") ?? this.root.querySelector("h3")).focus({ preventScroll: true });
  }

  /** A case matches if one of its answers passes every filter. Those answers are kept with it. */
  select() {
    const { state } = this;
    const list = state.get("list");
    this.linked = list ? new LinkedCases(this.links.get(list) ?? OF_ANOTHER_REPORT) : null;
    const chosen = state.filters.find((filter) => this.choices.includes(filter)) ?? EVERY_CASE;
    const others = state.filters.filter((filter) => filter !== chosen);
    const found = this.find(others);

    this.matches = worstFirst(narrowed(found, chosen));
    for (const radio of this.root.querySelectorAll("[type=radio]")) {
      const { length } = narrowed(found, radio.value);
      radio.checked = radio.value === chosen;
      radio.nextElementSibling.textContent = length.toLocaleString("en");
      radio.parentElement.hidden = length === 0 && !radio.checked;
    }
    if (this.fields.q.value !== state.get("q")) this.fields.q.value = state.get("q");
    this.fields.router.value = state.get("router");
    this.drawFilters(others);
  }

  find(filters) {
    const router = this.state.get("router");
    const only = this.state.get("case");
    const words = folded(this.state.get("q")).split(/\s+/).filter(Boolean);
    const except = this.state.all("except");
    const found = [];
    for (const row of this.rows) {
      if (only && row.id !== only) continue;
      if (!words.every((word) => searchable(row).includes(word))) continue;
      const answers = row.answers.filter((answer) => {
        if (router && answer.router !== router) return false;
        if (this.linked && !this.linked.has(row, answer)) return false;
        if (except.length > 0 && answer.labels.every(([label]) => except.includes(label))) return false;
        return filters.every((filter) => answer.filters.includes(filter));
      });
      if (answers.length > 0) found.push({ row, answers });
    }
    return found;
  }

  drawCount(shown) {
    let count = counted(this.matches.length, "case");
    if (shown < this.matches.length) count = `${shown.toLocaleString("en")} of ${count}`;
    this.more.hidden = shown === this.matches.length;
    this.more.textContent = `Show more (${count})`;
    this.fields.count.value = count;
  }

  drawFilters(filters) {
    const { state, linked } = this;
    const drawn = filters.map((filter) => this.drawFilter(split(filter).name, inWords(filter)));
    if (state.get("case")) drawn.push(this.drawFilter("case", `case ${state.get("case")}`));
    if (state.get("except")) drawn.push(this.drawFilter("except", "answered another label"));
    if (linked) drawn.unshift(this.drawFilter("list", linked.title));
    // A number can count cases in several suites, and has the same name in each.
    for (const [suite, other] of suites) {
      const link = other.cases !== this && other.cases?.links.get(state.get("list"));
      if (!link) continue;
      const cases = new Set(Object.values(link.cases).flat()).size;
      const href = addressOf(new State(suite).with({ list: state.get("list") }));
      drawn.push(element("a", { className: "link", href }, `and ${counted(cases, "case")} in ${suite}`));
    }
    this.root.querySelector(".filters").replaceChildren(...drawn);
  }

  drawFilter(name, words) {
    const onclick = () => {
      this.filter({ [name]: "" });
      this.fields.q.focus({ preventScroll: true });
    };
    return element("button", { type: "button", title: "Remove this filter", onclick }, `${words} ✕`);
  }

  /** The macro `row` of parts.html draws the same for the top of the page. */
  drawRow({ row, answers }) {
    const onclick = () => go([this.state.toggled(row.id)], { replace: true });
    const id = element("button", { className: "link id", onclick }, row.id);
    const written = element("div", {}, element("p", { className: "input" }, row.input), id, ...row.notes.map(note));
    const lines = row.answers.map((answer) => this.drawAnswer(answer, answers.includes(answer)));
    if (row.expected) {
      const title = element("div", { className: "muted" }, "expected");
      lines.unshift(element("div", { className: "expected" }, title, element("p", {}, callByCall(row.expected))));
    }
    return element("li", { className: "case" }, written, element("div", {}, ...lines));
  }

  /** The other routers' answers stay in the row for comparison. They are quieter, and have no notes. */
  drawAnswer(answer, matches) {
    const status = element("div", { className: `status ${answer.status.replace(" ", "-")}` }, answer.status);
    const parts = answer.parts.map(([text, wrong]) => (wrong ? element("mark", {}, text) : callByCall(text)));
    const marks = answer.marks.filter((mark) => mark !== answer.status);
    const badges = marks.map((mark) => element("span", { className: `badge ${mark}` }, mark.replaceAll("_", " ")));
    const said = element("div", {}, element("p", {}, this.routerName(answer.router), ...parts), ...badges);
    if (matches) said.append(...answer.notes.map(note));
    return element("div", { className: matches ? "answer" : "answer other" }, status, said);
  }

  routerName(router) {
    if (this.routers.length === 1 && router === this.routers[0]) return "";
    return element("span", { className: "router muted", title: router }, elided(router), " ");
  }

  expand(item, row, open) {
    item.querySelector("button").ariaExpanded = String(open);
    const details = item.querySelector(".details");
    if (!open) details?.remove();
    else if (!details) item.append(this.drawDetails(row));
  }

  drawDetails(row) {
    const details = element("div", { className: "details" }, drawFacts(row.details));
    for (const answer of row.answers) details.append(element("h4", {}, this.routerName(answer.router)), drawFacts(answer.details));
    const href = addressOf(new State(this.state.suite).with({ case: row.id }));
    details.append(element("a", { className: "link", href }, "Link to this case"));
    return details;
  }
}

function narrowed(matches, choice) {
  if (choice === EVERY_CASE) return [...matches];
  const having = ({ row, answers }) => ({ row, answers: answers.filter((answer) => answer.filters.includes(choice)) });
  return matches.map(having).filter(({ answers }) => answers.length > 0);
}

function byRank(a, b) {
  return a[0] - b[0] || a[1] - b[1] || a[2] - b[2];
}

/** Only the answers that match count, so the list of one router's cases has the order of its summary. */
function worstFirst(matches) {
  const ranked = matches.map((match) => ({ ...match, rank: match.answers.map(({ rank }) => rank).sort(byRank)[0] }));
  return ranked.sort((a, b) => byRank(a.rank, b.rank));
}

function drawFacts(facts) {
  return element("dl", {}, ...facts.flatMap(([title, text]) => [element("dt", {}, title), element("dd", {}, text)]));
}

/** Each call that follows another one's arguments begins a line. */
function callByCall(text) {
  return text.replaceAll("} + ", "}\n+ ");
}

function note(text) {
  return element("small", {}, text);
}
