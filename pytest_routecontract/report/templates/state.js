/**
 * The address holds all that the page shows, so a reload, Back and a sent link show the same.
 * It has a part for each suite: #suite=home.routing&q=lamp&suite=bank.routing&case=rent.
 */
const MATRIX_SETTINGS = ["matrix", "label", "size"];
/** These names say how to show the cases. Any other is a filter, which a row has or has not. */
const SETTINGS = new Set(["router", "q", "case", "list", "except", "open", "closed", "rows", ...MATRIX_SETTINGS]);
const TITLES = [...document.querySelectorAll(".suite")].map((suite) => suite.dataset.title);

/** What one suite shows. */
class State {
  constructor(suite, pairs = []) {
    this.suite = suite;
    this.pairs = pairs;
  }

  all(name) {
    return this.pairs.filter(([key]) => key === name).map(([, value]) => value);
  }

  get(name) {
    return this.all(name)[0] ?? "";
  }

  /** A whole number above zero. People edit addresses, so anything else gives the default. */
  count(name, otherwise) {
    return /^[1-9]\d*$/.test(this.get(name)) ? Number(this.get(name)) : otherwise;
  }

  get filters() {
    const filters = this.pairs.filter(([name]) => !SETTINGS.has(name)).map((pair) => pair.join("="));
    return filters.filter((filter) => filter !== "status=all");
  }

  get listsCases() {
    return this.pairs.some(([name]) => !MATRIX_SETTINGS.includes(name));
  }

  /** The row that `case` names is open until the reader closes it. */
  isOpen(id) {
    return id === this.get("case") ? !this.get("closed") : this.all("open").includes(id);
  }

  toggled(id) {
    if (id === this.get("case")) return this.with({ closed: this.isOpen(id) ? id : "" });
    const others = this.all("open").filter((one) => one !== id);
    return this.with({ open: this.isOpen(id) ? others : [...others, id] });
  }

  /** The state with these names set anew. An empty value removes its name, and an array gives it several values. */
  with(changes) {
    const pairs = this.pairs.filter(([name]) => !Object.hasOwn(changes, name));
    for (const [name, values] of Object.entries(changes)) {
      for (const value of [values].flat()) if (value !== "") pairs.push([name, String(value)]);
    }
    return new State(this.suite, pairs);
  }

  /** The state that a link leads to. A link to the suite as a whole changes nothing, and no link moves the matrix. */
  following(link) {
    if (link.pairs.length === 0) return this;
    const ofTheMatrix = this.pairs.filter(([name]) => MATRIX_SETTINGS.includes(name));
    return new State(this.suite, [...link.pairs, ...ofTheMatrix]);
  }
}

/** The states of the suites that an address names, in its order. What stands before any `suite` is for them all. */
function readAddress(address) {
  const forAll = [];
  const states = [];
  // A variant's id has a plus sign, which must not be read as a space.
  for (const [name, value] of new URLSearchParams(address.slice(1).replaceAll("+", "%2B"))) {
    if (name === "suite") states.push(new State(value, [...forAll]));
    else (states.at(-1)?.pairs ?? forAll).push([name, value]);
  }
  if (states.length === 0 && forAll.length > 0) return TITLES.map((title) => new State(title, forAll));
  return states;
}

function addressOf(...states) {
  const pairs = states.flatMap((state) => [["suite", state.suite], ...state.pairs]);
  return `#${new URLSearchParams(pairs)}`.replaceAll("+", "%20");
}

function stateOf(suite) {
  return readAddress(location.hash).find((state) => state.suite === suite) ?? new State(suite);
}

/** Show these states, and keep those of the other suites. Typing replaces the history's entry, and adds none. */
function go(states, { replace = false } = {}) {
  const changed = new Set(states.map((state) => state.suite));
  const kept = readAddress(location.hash).filter((state) => !changed.has(state.suite) && state.pairs.length > 0);
  const address = addressOf(...states, ...kept);
  if (replace || address === location.hash) history.replaceState({ ...history.state, visited: true }, "", address);
  else history.pushState({ visited: true }, "", address);
  render();
}

function split(filter) {
  const at = filter.indexOf("=");
  return { name: filter.slice(0, at), value: filter.slice(at + 1) };
}
