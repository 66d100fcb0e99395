"""`replay` in real pytest runs, against a model server on loopback."""

import itertools

import pytest
from support.replayed import CASES, CHAT_ROUTER, KEY, LABELS, OFF, ONLY, STRICT, UPDATE, completion


@pytest.mark.parametrize("flags", [[], ["-n2"], ["--route-concurrency=3"]], ids=["serial", "workers", "threads"])
def test_requests_are_recorded_and_replayed(replayed, flags):
    replayed.router(CHAT_ROUTER)
    assert replayed.run(UPDATE, *flags) == (0, 3)
    assert [entry["case"] for entry in replayed.entries()] == ["act", "chat", "query"]
    assert KEY not in replayed.recording.read_text("utf-8")
    assert replayed.run(ONLY, STRICT, *flags) == (0, 0)
    replayed.result.stdout.fnmatch_lines(["full accuracy *3/3*", "requests replayed * 3", "requests sent * 0"])


def test_a_changed_prompt_is_a_new_request(replayed):
    replayed.run(UPDATE)
    before = {entry["request"] for entry in replayed.entries()}
    replayed.router(prompt="Classify it.")
    assert replayed.run(ONLY) == (1, 0)
    replayed.result.stdout.fnmatch_lines(["*a request is not in recordings*--route-update*"])
    assert "every case errored, so there is nothing to compare" in replayed.said
    assert "too few cases to tell" not in replayed.said
    assert replayed.run() == (0, 3)
    assert "What changed in its requests: the system prompt." in replayed.said
    assert replayed.run(UPDATE) == (0, 3)
    assert len(replayed.entries()) == 3
    assert before.isdisjoint(entry["request"] for entry in replayed.entries())
    assert "Classify" not in replayed.recording.read_text("utf-8")


def test_a_miss_says_what_changed(replayed):
    replayed.run(UPDATE)
    changes = {
        "the model": "chat(text, model='other')",
        "the tools": "chat(text, tools=[dict(name='act')])",
        "the messages": "chat('now ' + text)",
        "another field": "chat(text, temperature=1)",
    }
    for part, call in changes.items():
        replayed.router(f"return lambda text: {call}")
        assert replayed.run(ONLY) == (1, 0)
        assert f"What changed: {part}." in replayed.said


def test_a_router_that_swallows_the_refusal_still_fails(replayed):
    replayed.router("""
        def route(text):
            try:
                return chat(text)
            except httpx.HTTPError:
                return text.split()[-1]
        return route
    """)
    assert replayed.run(ONLY) == (1, 0)


def test_off_notices_that_the_model_has_changed(replayed):
    replayed.run(UPDATE)
    replayed.label_for = lambda right: "chat"
    assert replayed.run() == (0, 0)
    assert replayed.run(OFF) == (1, 3)


def test_a_failed_request_is_not_recorded_and_the_others_are_not_paid_for_again(replayed):
    replayed.label_for = lambda right: None if right == "query" else right
    assert replayed.run(UPDATE) == (1, 3)
    assert [entry["case"] for entry in replayed.entries()] == ["act", "chat"]
    assert not replayed.baseline.exists()
    replayed.label_for = lambda right: right
    assert replayed.run(UPDATE) == (0, 1)


def test_a_noisy_routers_samples_come_back_in_their_order(replayed):
    labels = itertools.cycle(["act", "chat", "chat"])
    replayed.label_for = lambda right: next(labels) if right == "chat" else right
    replayed.suite(noisy=["router"])
    assert replayed.run(UPDATE) == (0, 5 + 10 + 5)
    recorded = replayed.recording.read_bytes()
    assert replayed.run(ONLY, STRICT) == (0, 0)
    assert replayed.run(UPDATE) == (0, 0)
    assert replayed.recording.read_bytes() == recorded


def test_the_second_try_of_a_sample_is_the_one_that_is_recorded(replayed, server):
    server.script[:] = []
    server.says("first").sends({}, 503).says("second").says("act")
    replayed.suite(CASES[:1], noisy=["router"])
    replayed.router("return lambda text: chat(chat(text)['choices'][0]['message']['content'])")
    assert replayed.run(UPDATE)[0] == 0
    assert replayed.run(ONLY, STRICT) == (0, 0)


def test_variants_are_replayed_too(replayed):
    replayed.label_for = lambda right: "act"
    replayed.suite([{"id": "lamp", "text": "Switch the lamp on, please", "intent": "act"}], variants=["speech"])
    assert replayed.run(UPDATE) == (0, 2)
    assert replayed.run(ONLY, STRICT) == (0, 0)


def test_a_sealed_suites_recording_gives_nothing_away(replayed):
    replayed.suite(sealed=True)
    assert replayed.run("--route-sealed", UPDATE) == (0, 3)
    assert not any(f'"{label}"' in replayed.recording.read_text("utf-8") for label in LABELS)
    assert replayed.run("--route-sealed", ONLY, STRICT) == (0, 0)


# Nothing is sent by accident


def test_the_routers_own_service_always_runs(replayed, start_server):
    service = start_server().sends({"rows": []})
    replayed.router(f"""
        def route(text):
            httpx.post("{service.url}/messages", json=dict(text=text), verify=False).raise_for_status()
            return chat(text)
        return route
    """)
    assert replayed.run(UPDATE) == (0, 3)
    assert replayed.run(ONLY, STRICT) == (0, 0)
    assert len(service.seen) == 6


def test_a_router_that_makes_no_request_that_can_be_seen_fails_only_and_strict(replayed):
    replayed.router('with HttpRouter(URL + "/messages") as router:\n    yield router')
    replayed.suite(CASES[:1])
    assert replayed.run(UPDATE) == (0, 1)
    assert not replayed.recording.exists()
    for flag in (ONLY, STRICT):
        assert replayed.run(flag) == (1, 1)
        assert "router is listed under `replay`, but made no request" in replayed.said


def test_only_refuses_an_unknown_request_to_the_models_server(replayed):
    replayed.router("return lambda text: post('/tokenize', content=text) and chat(text)")
    assert replayed.run(UPDATE) == (0, 6)
    assert replayed.run(ONLY) == (1, 0)
    assert "the request POST /tokenize goes to the model's server" in replayed.said
    assert replayed.run() == (0, 3)


# The key


def test_ignore_leaves_a_clock_out_of_the_key_but_not_a_date_in_the_case(replayed):
    replayed.router(
        "return lambda text: chat(f'{datetime.datetime.now()} | {text}', prompt_cache_key=uuid.uuid4().hex)"
    )
    cases = [{"id": "book", "text": "on 2031-01-01 10:00, act", "intent": "act"}]
    replay = {"router": {"ignore": [r"\d{4}-\d\d-\d\d[T ][\d:.]+"]}}
    replayed.suite(cases, replay=replay)
    assert replayed.run(UPDATE) == (0, 1)
    assert replayed.run(ONLY, STRICT) == (0, 0)
    replayed.suite([cases[0] | {"text": "on 2032-02-02 10:00, act"}], replay=replay)
    assert replayed.run(ONLY) == (1, 0)


def test_a_request_that_a_shared_router_makes_once_is_found_from_any_suite(replayed):
    replayed.router("""
        index = functools.cache(lambda: post("/v1/embeddings", model="e", input=["one", "two"]))
        return lambda text: index() and chat(text)
    """)
    replayed.suite(CASES[:1], name="zone/later.routing")
    assert replayed.run(UPDATE) == (0, 1 + 3 + 1)
    assert replayed.run(ONLY, STRICT, "zone") == (0, 0)
    assert replayed.run(ONLY, "demo.routing.json", "-k", "query") == (0, 0)


def test_a_fixtures_requests_are_replayed(replayed):
    replayed.router("post('/v1/embeddings', model='e', input=PROMPT)\nreturn chat")
    assert replayed.run(UPDATE) == (0, 4)
    assert replayed.run(ONLY, STRICT) == (0, 0)


# What comes back


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, {"error": {"code": "content_policy_violation", "message": "filtered"}}),
        (400, {"error": {"code": "invalid_prompt", "message": "Your prompt was flagged."}}),
        (403, {"error": {"code": 403, "message": "flagged", "metadata": {"flagged_input": "please act"}}}),
        (200, {"choices": [{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    ],
    ids=["policy", "openai", "openrouter", "gemini"],
)
def test_a_filters_refusal_is_recorded(replayed, server, status, body):
    server.script[:] = []
    server.sends(body, status).says("chat")
    replayed.router(CHAT_ROUTER)
    replayed.suite(CASES[:2])
    assert replayed.run(UPDATE) == (0, 2)
    assert replayed.run(ONLY, STRICT) == (0, 0)
    assert "please act" not in replayed.recording.read_text("utf-8")


def test_a_redirect_is_recorded(replayed, server):
    server.script[:] = []
    server.sends({}, 307, {"location": "/new/chat/completions?key=never-store-this"}).sends(completion("act"))
    replayed.suite(CASES[:1])
    assert replayed.run(UPDATE) == (0, 2)
    assert replayed.run(ONLY, STRICT) == (0, 0)
    assert "?key=" not in replayed.recording.read_text("utf-8")


def test_a_response_that_the_server_has_forgotten_is_sent_again_under_off(replayed, server):
    done = {"id": "resp_1", "object": "response", "status": "completed", "output": []}
    server.script[:] = []
    server.sends(done).sends(done).sends({"error": {"code": "previous_response_not_found"}}, 400).sends(done)
    replayed.suite(CASES[:1])
    router = """
        def route(text):
            first = post("/v1/responses", model="m", input=text)
            return post("/v1/responses", model="m", input=PROMPT, previous_response_id=first["id"]) and "act"
        return route
    """
    replayed.router(router)
    assert replayed.run(UPDATE) == (0, 2)
    replayed.router(router, prompt="Another second step.")
    assert replayed.run(UPDATE) == (1, 1)
    assert replayed.run(UPDATE, OFF) == (0, 2)
