import pytest


@pytest.mark.parametrize("text", ["prompt", "input", "question", "user_query", "userQuery", "User Query"])
def test_names_of_a_text(read, text):
    assert read("c.csv", f"{text},expectedTool\nhi,greet") == [{"text": "hi", "intent": "greet"}]


def test_russian_columns(read):
    table = "№;Фраза;Интент;Уточнить?;Теги;Комментарий;Язык;Слоты.время\n1;ну;a;да;b, c;d;ru;7"
    case = {"text": "ну", "intent": "a", "clarify": True, "tags": ["b", "c"], "note": "d", "lang": "ru"}
    assert read("c.csv", table) == [case | {"slots": {"время": "7"}}]
