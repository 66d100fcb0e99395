"""Every linked number on the page of a run that has some of everything opens the cases that it counts."""

import re

import pytest

from pytest_routecontract.suites.load import load_suite

LABELS = ["query", "chat", "act"]
CASES = [
    {
        "id": f"c{number:02}",
        "text": f"please handle request about topic{'abcdefghijklmnopqrstuvwxyz'[number] * 3}",
        "intent": LABELS[number % 3],
        "band": ["clear", "boundary", "rare", "odd"][number // 6],
    }
    for number in range(24)
]
GATES = [
    {"metric": "intent_accuracy", "each": "band", "min": 0.7},
    {"metric": "destructive", "max": 0},
    {"metric": "typos_destructive", "max": 0},
    {"metric": "robustness", "min": 0.95},
    {"metric": "full_accuracy", "min": 0.1},
    {"metric": "latency_p95_ms", "max": 10_000},
]


def typos(*ids):
    return [f"{case_id}+variant_typos" for case_id in ids]


def answer_all(stored, router, wrong, *, samples=2, flaky=(), errors=None):
    """Answers to each case and variant. They are right, unless the arguments name the case."""
    suite = load_suite(stored.path / "home.routing.json")
    for repeat in range(samples):
        answers = {case.id: wrong.get(case.id, case.intent) for case in suite.cases.values()}
        answers |= dict.fromkeys(flaky if repeat else (), "other")
        for case_id, error in (errors or {}).items():
            del answers[case_id]
            stored.records.append(
                {"suite": "home.routing", "router": router, "case": case_id, "repeat": repeat, "error": error}
            )
        stored.answer("home.routing", router, answers, repeat)


def answer_the_other_suites(stored, *, worse):
    texts = {"plain": "Time for tea.", "long": "Time for a very long walk in the park.", "twice": "Time for tea."}
    canned = {"text": "Take a break.", "fallback": True}
    stored.answer("nudge.phrasing", "phraser", texts | {"canned": canned, "late": canned if worse else "Go home."})


@pytest.fixture
def everything(stored):
    """On a branch, `small` had two changes accepted. Now it gets worse too, `large` is flaky, and `down` has errors."""
    keys = {"routers": ["small", "large", "down"], "mutating": ["act"], "variants": ["typos"], "gates": GATES}
    keys |= {"seeds": ["query.txt"], "heldout": {"on_leak": "report"}}
    (stored.path / "query.txt").write_text(f"{CASES[0]['text']}\n{CASES[3]['text'].upper()}?!\nanother seed\n")
    stored.suite("home.routing", CASES, **keys)
    stored.suite(
        "nudge.phrasing",
        [{"id": one, "input": one} for one in ("plain", "long", "twice", "canned", "late")],
        max_chars=20,
    )

    def run(wrong, *flags):
        answer_all(stored, "small", wrong, samples=1)
        answer_all(stored, "large", {"c07": "query"})
        answer_all(stored, "down", {})
        answer_the_other_suites(stored, worse=False)
        stored.score(*flags)

    wrong = {"c00": "chat", "c01": "act", "c06": "act", "c23": "chat"} | dict.fromkeys(
        typos("c01", "c09", "c10"), "act"
    )
    run(wrong, "--route-update")
    stored.commit()
    wrong |= {"c04": "query", "c05": "query"}
    run(wrong, "--route-base=HEAD", "--route-accept=a shorter prompt")
    wrong |= {"c08": "chat"}
    run(wrong, "--route-base=HEAD", "--route-accept=a cheaper model")

    del wrong["c23"]
    wrong |= dict.fromkeys(["c12", "c13", *typos("c15")], "act") | dict.fromkeys(["c14", "c17", "c19", "c22"], "query")
    answer_all(stored, "small", wrong, samples=1)
    answer_all(stored, "large", {"c07": "query", "c12": "chat"}, flaky=["c20", "c21"])
    answer_all(stored, "down", {}, errors={"c02": "timed out", "c03": "timed out", "c11": "refused"})
    answer_the_other_suites(stored, worse=True)
    assert stored.score("--route-base=HEAD") == 1
    return stored


# It runs in the page, since a round trip for each of some hundred clicks would take a minute.
CLICK_EVERY_NUMBER = """
() => {
  const opened = [];
  const clickAll = (links) => {
    for (const link of links) {
      if (!/\\d/.test(link.textContent) && !link.closest(".pairs")) continue;
      const row = link.closest("tr");
      const found = {
        isInTable: link.closest(".figures, .gates") !== null,
        isPrecision: /^Precision/.test(link.closest(".slices")?.textContent.trim()),
        head: row?.querySelector("th")?.textContent.trim() ?? "",
        text: (link.closest(".pairs li")?.lastChild ?? link).textContent.trim().replace(/\\s+/g, " "),
        rows: [],
      };
      link.click();
      for (const suite of new URLSearchParams(link.hash.slice(1)).getAll("suite")) {
        const list = document.querySelector(`[data-title="${suite}"] .cases`);
        while (!list.querySelector(".more").hidden) list.querySelector(".more").click();
        for (const item of list.querySelectorAll(".case")) {
          const answers = [...item.querySelectorAll(".answer:not(.other)")];
          const routers = answers.map((answer) => answer.querySelector(".router")?.title);
          found.rows.push({ id: item.querySelector("button").textContent, routers });
        }
      }
      opened.push(found);
    }
  };
  clickAll(document.querySelectorAll("main a:not(.cases a, .confusion a)"));
  for (const choice of document.querySelectorAll(".confusion [name=matrix]")) {
    for (const option of choice.options) {
      choice.value = option.value;
      choice.dispatchEvent(new Event("input", { bubbles: true }));
      clickAll(choice.closest(".confusion").querySelectorAll("a"));
    }
  }
  return opened;
}
"""

COUNTS = re.compile("destructive|errors|flaky|failed|by a fallback")
"""The figures that count failures. The others count what is right, and open the rest."""


def promised(link):
    """How many cases a reader of the link's words expects."""
    text = link["text"].rpartition("]: ")[2]
    if re.fullmatch(r"c\d\d\S*", text):
        return 1
    if text.startswith("Accepted for"):
        return len(re.findall(r"\bc\d\d", text))
    if text.startswith("only "):
        return sum(map(int, re.findall(r"gets (\d+)", text)))
    if link["isInTable"] and re.fullmatch(r"[\d.]+|.* ×[\d.]+", text):
        return float(text.rpartition("×")[2])
    fraction = re.match(r"(?:[\d.]+ \()?([\d.]+)(?:/| of )(\d+)", text)
    if fraction is None:
        count = re.search(r"(\d+) (?:\w+ )?(?:case|error)s?(?: and (\d+) variant)?", text)
        rest = re.fullmatch(r"(?:and )?(\d+)(?: more)?", text)
        assert count or rest, text
        return sum(map(int, count.groups("0"))) if count else int(rest[1])
    hits, of = map(float, fraction.groups())
    if (link["isInTable"] and COUNTS.search(link["head"])) or " is above " in text:
        return hits
    return of - hits


def is_half_a_miss(row):
    return row["id"] in ("c20", "c21") and row["routers"] == ["large"]


def is_precision_of_large(link):
    is_precision = link["isPrecision"] or "precision" in link["head"]
    return is_precision and link["rows"][0]["routers"] == ["large"]


def found(link):
    """How many cases the rows amount to. A figure counts a flaky case by the share of its samples."""
    rows = link["rows"]
    is_figure = re.search(r"\d(/| of )\d|^0.5$", link["text"]) and link["head"] != "flaky"
    return sum(0.5 if is_figure and is_half_a_miss(row) else 1 for row in rows)


def test_every_linked_number_opens_as_many_cases_as_it_says(everything, visit):
    page = visit(everything.out, unfolded=True)
    links = page.evaluate(CLICK_EVERY_NUMBER)
    # Precision counts calls, and a flaky case makes two.
    of_calls = [link for link in links if is_precision_of_large(link)]
    # These two open the cases of several slices, and those that repeat a text.
    others = [link for link in links if re.search("each band|distinct texts", link["text"] + link["head"])]
    counted = [link for link in links if link not in of_calls + others]
    assert len(counted) > 100
    assert [(link["head"], link["text"], found(link)) for link in counted if promised(link) != found(link)] == []

    def opened(head, text):
        link = next(link for link in links if head in link["head"] + link["text"] and text in link["text"])
        return sorted(row["id"] for row in link["rows"])

    assert opened("destructive", "4/24") == ["c01", "c06", "c12", "c13"]
    assert opened("typos destructive", "4/24") == typos("c01", "c09", "c10", "c15")
    assert opened("robustness", "9/12") == ["c09", "c10", "c15"]
    assert opened("without leaks", "20/22") == ["c02", "c11"]
    assert opened("ratchet[small]", "7 cases") == ["c12", "c13", "c14", *typos("c15"), "c17", "c19", "c22"]
    assert {"c06", "c08"} < set(opened("each band", "boundary"))
    assert sorted([row["id"] for row in link["rows"]] for link in of_calls) == [
        ["c07"],
        ["c12"],
        ["c20", "c21"],
    ]
    assert opened("flaky", "2/24") == ["c20", "c21"]
    assert opened("", "timed out") == ["c02", "c03"]
    assert opened("", "a shorter prompt") == ["c04", "c05"]
    assert opened("", "a cheaper model") == ["c08"]
    assert opened("placeholder", "3/5") == ["canned", "late"]
    assert opened("distinct texts", "2/3") == ["twice"]

    chips = page.get_by_label("home.routing").locator("fieldset label")
    page.goto(page.url.partition("#")[0])
    assert {"destructive 4", "destructive variant 4"} <= set(chips.all_inner_texts())
    for chip in chips.all():
        chip.locator("input").dispatch_event("click")
        count = page.get_by_label("home.routing").locator(".cases output").inner_text()
        assert count.split()[-2] == chip.inner_text().split()[-1]
