const suites = new Map();
for (const root of document.querySelectorAll(".suite")) {
  const list = root.querySelector(".cases");
  const confusion = root.querySelector(".confusion");
  const cases = list && new CaseList(list, JSON.parse(root.querySelector("script").textContent));
  suites.set(root.dataset.title, { root, cases, matrix: confusion && new Matrix(confusion, cases) });
}

function render() {
  for (const [title, { cases, matrix }] of suites) {
    cases?.render(stateOf(title));
    matrix?.render(stateOf(title));
  }
}

/** To the first of these states that lists a case, or else to the first one's suite. */
function scrollToFirst(states) {
  const known = states.filter((state) => suites.has(state.suite));
  if (known.length === 0) {
    document.querySelector("h1").focus({ preventScroll: true });
    return scrollTo(0, 0);
  }
  const isForAll = known.length > 1 && !location.hash.startsWith("#suite=");
  const hasCases = (state) => suites.get(state.suite).cases?.matches.length > 0;
  const state = (isForAll && known.find(hasCases)) || known[0];
  const { root, cases } = suites.get(state.suite);
  for (const one of known) suites.get(one.suite).root.open = true;
  if (cases && state.listsCases) return cases.reveal();
  root.scrollIntoView();
  root.querySelector("summary").focus({ preventScroll: true });
}

/** Each entry of the history knows by which link the reader left it, so that Back can return the focus there. */
const allLinks = () => [...document.querySelectorAll("a")];

function refocus({ href, nth }) {
  const link = allLinks().filter((one) => one.getAttribute("href") === href)[nth];
  link?.focus({ preventScroll: true });
}

/** After a load, a pasted link or Back. For an address that was visited, the browser knows where the reader was. */
function arrive() {
  render();
  for (const [title, { root }] of suites) {
    const state = stateOf(title);
    root.open ||= state.pairs.length > 0;
    if (MATRIX_SETTINGS.some((name) => state.get(name))) root.querySelector(".confusion")?.setAttribute("open", "");
  }
  if (history.state?.leftBy) refocus(history.state.leftBy);
  if (history.state?.visited) return;
  history.replaceState({ visited: true }, "");
  if (location.hash) scrollToFirst(readAddress(location.hash));
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const href = link.getAttribute("href");
  const nth = allLinks().filter((one) => one.getAttribute("href") === href).indexOf(link);
  history.replaceState({ ...history.state, leftBy: { href, nth } }, "");
  const states = readAddress(href);
  go(states.map((state) => stateOf(state.suite).following(state)));
  scrollToFirst(states);
});
document.addEventListener("submit", (event) => event.preventDefault());
addEventListener("popstate", arrive);
arrive();
