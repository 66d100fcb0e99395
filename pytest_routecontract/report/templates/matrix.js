const MOST_PAIRS = 10;
const ROOMY_LABELS = 12;
const FEW_LABELS = 20;

/** With many labels it shows those that are confused the most, or those around a label that is searched for. */
class Matrix {
  constructor(root, cases) {
    this.cases = cases;
    this.fields = root.querySelector("form").elements;
    this.table = root.querySelector("table");
    this.pairs = root.querySelector("ol");
    root.oninput = () => this.draw();
    this.table.onkeydown = (event) => this.move(event);
    this.draw();
  }

  /** The cells that are not empty. Those that are wrong for the largest share of a label's cases come first. */
  count(router) {
    const cells = new Map();
    const totals = new Map();
    for (const row of this.cases.rows.filter((row) => row.router === router)) {
      const [[expected]] = row.cells;
      totals.set(expected, (totals.get(expected) ?? 0) + 1);
      for (const [, answered, wrong] of row.cells) {
        const key = `${expected}\n${answered}`;
        if (!cells.has(key)) cells.set(key, { expected, answered, rows: new Set(), wrong: false });
        cells.get(key).rows.add(row);
        cells.get(key).wrong ||= wrong;
      }
    }
    return [...cells.values()]
      .map((cell) => ({ ...cell, of: totals.get(cell.expected) }))
      .sort((a, b) => b.wrong - a.wrong || b.rows.size / b.of - a.rows.size / a.of);
  }

  draw() {
    const { router, label, size, count } = this.fields;
    const cells = this.count(router.value);
    const labelsOf = (some) => [...new Set(some.flatMap((cell) => [cell.expected, cell.answered]))];
    const sought = (name) => folded(name).includes(folded(label.value.trim()));
    const near = cells.filter((cell) => sought(cell.expected) || sought(cell.answered));
    const labels = labelsOf(near).slice(0, Number(size.value));
    // A label that no case expects has no row. As the last columns, these leave the diagonal straight.
    const expected = new Set(cells.map((cell) => cell.expected));
    labels.sort((a, b) => expected.has(b) - expected.has(a) || a.localeCompare(b, "en", { numeric: true }));
    const all = labelsOf(cells).length;
    label.hidden = size.hidden = all <= FEW_LABELS && !label.value;
    count.value = labels.length < all ? `${labels.length} of ${counted(all, "label")}, the most confused` : "";
    this.drawTable(labels, cells);
    const pairs = near.filter((cell) => cell.wrong).sort((a, b) => b.rows.size - a.rows.size);
    this.pairs.replaceChildren(...pairs.slice(0, MOST_PAIRS).map((cell) => this.drawPair(cell)));
    this.pairs.parentElement.hidden = pairs.length === 0;
  }

  drawTable(labels, cells) {
    const heads = labels.map((name) => element("th", { scope: "col", title: name }, element("span", {}, name)));
    const columns = new Map(labels.map((name, index) => [name, index]));
    const lines = [];
    for (const name of labels) {
      const own = cells.filter((cell) => cell.expected === name);
      if (own.length === 0) continue;
      const slots = labels.map(() => document.createElement("td"));
      for (const cell of own) slots[columns.get(cell.answered)]?.append(this.drawCell(cell));
      const head = [element("span", {}, name), element("small", {}, own[0].of)];
      lines.push(element("tr", {}, element("th", { scope: "row", title: name }, ...head), ...slots));
    }
    const top = element("thead", {}, element("tr", {}, element("td", {}), ...heads));
    this.table.classList.toggle("roomy", labels.length <= ROOMY_LABELS);
    this.table.replaceChildren(top, element("tbody", {}, ...lines));
    this.table.querySelector("button")?.removeAttribute("tabindex");
  }

  drawCell(cell) {
    const button = this.button(cell, cell.wrong ? "wrong" : "right", cell.rows.size);
    button.tabIndex = -1;
    button.style.setProperty("--share", Math.sqrt(cell.rows.size / cell.of));
    return button;
  }

  drawPair(cell) {
    const link = this.button(cell, "link", `${cell.expected} → ${cell.answered}`);
    return element("li", {}, link, element("span", {}, cell.rows.size));
  }

  button(cell, className, text) {
    const pair = `expected ${cell.expected}, answered ${cell.answered}`;
    const title = `${pair}: ${cell.rows.size} of ${counted(cell.of, "case")}`;
    const onclick = () => this.cases.reveal(pair, (row) => cell.rows.has(row), this.fields.router.value);
    return element("button", { className, title, ariaLabel: title, onclick }, text);
  }

  /** The matrix is one tab stop. Left and right go through every cell, up and down to the nearest in the next row. */
  move(event) {
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1 };
    if (!(event.key in steps) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const from = event.target;
    const buttons = [...this.table.querySelectorAll("button")];
    const index = buttons.indexOf(from);
    const onward = steps[event.key] > 0 ? buttons.slice(index + 1) : buttons.slice(0, index).reverse();
    let [to] = onward;
    if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      const line = onward.map((button) => button.closest("tr")).find((line) => line !== from.closest("tr"));
      const distance = (button) => Math.abs(button.parentElement.cellIndex - from.parentElement.cellIndex);
      [to] = [...(line?.querySelectorAll("button") ?? [])].sort((a, b) => distance(a) - distance(b));
    }
    if (!to) return;
    for (const button of buttons) button.tabIndex = button === to ? 0 : -1;
    to.focus();
  }
}
