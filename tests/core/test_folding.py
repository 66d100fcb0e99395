from pytest_routecontract.core.folding import letters


def test_turkish_capitals_hide_no_leak(load):
    cases = "cases: [{text: izmir hava durumu, intent: a}, {text: ısparta hava durumu, intent: a}]"
    suite = load(f"{cases}\nseeds: a.txt", {"a.txt": "İzmir hava durumu\nISPARTA HAVA DURUMU"})
    assert len(suite.check_heldout(suite.path.parent).leaks) == 2


def test_the_form_that_ids_are_kept_by_does_not_change():
    assert letters("İzmir, Isparta ısı") == "i\u0307zmirispartaısı"
