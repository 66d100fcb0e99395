const MOST_PAIRS = 10;
const ROOMY_LABELS = 12;
const FEW_LABELS = 20;

/** A cell that is cut off at the edge would read as another number. One column is kept for "(other)". */
function labelsThatFit() {
  const rowHeads = innerWidth <= 640 ? 200 : 290;
  return Math.max(2, Math.min(FEW_LABELS, Math.floor((innerWidth - rowHeads) / 34) - 1));
}

/** With many labels it shows those that are confused the most, or those around a label that is searched for. */
class Matrix {
  constructor(root, cases) {
    this.cases = cases;
    this.first = this.worstRouter();
    this.fields = root.querySelector("form").elements;
    this.table = root.querySelector("table");
    this.pairs = root.querySelector("ol");
    root.oninput = ({ target }) => go([this.state.with({ [target.name]: target.value })], { replace: target.name === "label" });
    this.table.onkeydown = (event) => this.move(event);
  }

  /** The cells that are not empty, the commonest mistakes first. */
  count() {
    const cells = new Map();
    const rows = new Map();
    for (const { label: expected, filters, answers } of this.cases.rows) {
      const answer = answers.find(({ router }) => router === this.router);
      if (expected === null || !answer?.labels.length) continue;
      if (!rows.has(expected)) rows.set(expected, { of: 0, mistakes: 0, names: new Set([expected]) });
      const row = rows.get(expected);
      row.of += 1;
      if (answer.labels.some(([, wrong]) => wrong)) row.mistakes += 1;
      // A suite's own word for (clarify), such as `oos`, finds that row too.
      for (const { name, value } of filters.map(split)) if (name === "intent") row.names.add(value);
      for (const [answered, wrong] of answer.labels) {
        const key = `${expected}\n${answered}`;
        if (!cells.has(key)) cells.set(key, { expected, answered, row, size: 0, wrong: false });
        cells.get(key).size += 1;
        cells.get(key).wrong ||= wrong;
      }
    }
    return [...cells.values()].sort((a, b) => b.wrong - a.wrong || b.size - a.size);
  }

  /** The router with the worst case, which is the one that got worse if any did. */
  worstRouter() {
    const answers = this.cases.rows.flatMap((row) => row.answers).filter(({ labels }) => labels.length > 0);
    return answers.sort((a, b) => byRank(a.rank, b.rank))[0]?.router ?? this.cases.routers[0];
  }

  render(state) {
    const { matrix, label, size, count } = this.fields;
    const { routers } = this.cases;
    this.state = state;
    this.router = routers.includes(state.get("matrix")) ? state.get("matrix") : this.first;
    const most = state.count("size", labelsThatFit());
    const shown = JSON.stringify([this.router, most, state.get("label")]);
    if (shown === this.shown) return;
    this.shown = shown;
    matrix.value = this.router;
    size.value = state.count("size", "");
    if (label.value !== state.get("label")) label.value = state.get("label");
    const cells = this.count();
    const labelsOf = (some) => [...new Set(some.flatMap((cell) => [cell.expected, cell.answered]))];
    const sought = (name) => folded(name).includes(folded(label.value.trim()));
    const near = cells.filter((cell) => [...cell.row.names, cell.answered].some(sought));
    // A label with many mistakes, each of them to another label, has no large cell but must have its row.
    const worst = near.filter((cell) => cell.wrong).sort((a, b) => b.row.mistakes - a.row.mistakes)[0] ?? near[0];
    const labels = [...new Set([...(worst ? [worst.expected] : []), ...labelsOf(near)])].slice(0, most);
    // A label that no case expects has no row. As the last columns, these leave the diagonal straight.
    const expected = new Set(cells.map((cell) => cell.expected));
    labels.sort((a, b) => expected.has(b) - expected.has(a) || a.localeCompare(b, "en", { numeric: true }));
    const all = labelsOf(cells).length;
    label.hidden = size.hidden = all <= labelsThatFit() && !label.value;
    count.value = labels.length < all ? `${labels.length} of ${counted(all, "label")}, the most confused` : "";
    this.drawTable(labels, cells);
    const pairs = near.filter((cell) => cell.wrong).slice(0, MOST_PAIRS);
    this.pairs.replaceChildren(...pairs.map((cell) => this.drawPair(cell)));
    this.pairs.parentElement.hidden = pairs.length === 0;
  }

  drawTable(labels, cells) {
    const heads = labels.map((name) => element("th", { scope: "col", title: name }, element("span", {}, elided(name))));
    const columns = new Map(labels.map((name, index) => [name, index]));
    const isLeftOut = (cell) => !columns.has(cell.answered);
    const hasOther = cells.some((cell) => columns.has(cell.expected) && isLeftOut(cell));
    if (hasOther) heads.push(element("th", { scope: "col", className: "muted" }, element("span", {}, "(other)")));
    const lines = [];
    for (const name of labels) {
      const own = cells.filter((cell) => cell.expected === name);
      if (own.length === 0) continue;
      const slots = heads.map(() => document.createElement("td"));
      for (const cell of own) slots[columns.get(cell.answered)]?.append(this.drawCell(cell));
      if (own.some(isLeftOut)) slots.at(-1).append(this.drawCell(this.other(own, isLeftOut)));
      const head = element("div", {}, element("span", {}, elided(name)), element("small", {}, own[0].row.of));
      lines.push(element("tr", {}, element("th", { scope: "row", title: name }, head), ...slots));
    }
    const top = element("thead", {}, element("tr", {}, element("td", {}), ...heads));
    this.table.classList.toggle("roomy", labels.length <= ROOMY_LABELS && labelsThatFit() === FEW_LABELS);
    this.table.replaceChildren(top, element("tbody", {}, ...lines));
    this.table.querySelector("a")?.removeAttribute("tabindex");
  }

  /** One cell for all the answers of a row that have no column. */
  other(own, isLeftOut) {
    const [{ expected, row }] = own;
    const except = own.filter((cell) => !isLeftOut(cell)).map((cell) => cell.answered);
    const isOther = ({ router, labels }) => router === this.router && labels.some(([label]) => !except.includes(label));
    const size = this.cases.rows.filter(({ label, answers }) => label === expected && answers.some(isOther)).length;
    return { expected, except, row, size, wrong: own.some((cell) => isLeftOut(cell) && cell.wrong) };
  }

  drawCell(cell) {
    const link = this.link(cell, cell.wrong ? "wrong" : "right", cell.size);
    link.tabIndex = -1;
    link.style.setProperty("--share", Math.sqrt(cell.size / cell.row.of));
    return link;
  }

  drawPair(cell) {
    const link = this.link(cell, "link", `${cell.expected} → ${cell.answered}`);
    return element("li", {}, link, element("span", {}, cell.size));
  }

  link(cell, className, text) {
    const pair = `expected ${cell.expected}, answered ${cell.answered ?? "another label"}`;
    const title = `${pair}: ${cell.size} of ${counted(cell.row.of, "case")}`;
    const router = this.cases.routers.length > 1 ? this.router : "";
    const { expected, answered = "", except = [] } = cell;
    const href = addressOf(new State(this.state.suite).with({ router, expected, answered, except }));
    return element("a", { className, title, ariaLabel: title, href }, text);
  }

  /** The matrix is one tab stop. Left and right go through every cell, up and down to the nearest in the next row. */
  move(event) {
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1 };
    if (!(event.key in steps) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const from = event.target;
    const links = [...this.table.querySelectorAll("a")];
    const index = links.indexOf(from);
    const onward = steps[event.key] > 0 ? links.slice(index + 1) : links.slice(0, index).reverse();
    let [to] = onward;
    if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      const line = onward.map((link) => link.closest("tr")).find((line) => line !== from.closest("tr"));
      const distance = (link) => Math.abs(link.parentElement.cellIndex - from.parentElement.cellIndex);
      [to] = [...(line?.querySelectorAll("a") ?? [])].sort((a, b) => distance(a) - distance(b));
    }
    if (!to) return;
    for (const link of links) link.tabIndex = link === to ? 0 : -1;
    to.focus();
  }
}
