"""Whose a predicate is when its clause has no subject. Each rule reads one kind of evidence, and the first decides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..words import Word, Words
from . import lexicon
from .clauses import LISTENER, OTHER, SPEAKER, Clause, has_object, question_word
from .predicates import Predicate, could_be_subject

_APOLOGIES = ("извини", "извините", "прости", "простите", "прощения")
_ADVICE = ("пора", "марш")
_SAYING = re.compile(r"\b(?:как говорится|(?:не зря|недаром|в народе) говорят|пословиц|поговорк)")
_DUTIES = ("долж", "обязан", "вынужден")
_REPROACHES = ("опять", "давно", "же", "ведь", "зря")
_DOUBTS = ("что-то", "что-нибудь", "так", "то", "неправильно", "неверно", "зря")
_CHEERS = re.compile(r"\b(?:так держать|вот это|ничего себе|ура|ого|ух|вау|супер|класс|наконец-то)\b")
_OBJECT_PRONOUNS = {"masc": ("его",), "femn": ("её", "ее")}
_TELLING = ("проверить", "рассказать", "вспомнить", "признаться", "признаваться")
_DEGREES = frozenset({"нормально", "достаточно", "хватит", "видно", "слышно", "удобно", "пойдёт", "пойдет"})
# Plural in form, but they mean "let us" or "we", or name nobody.
_NOT_POLITE = lexicon.WordClass(
    "поехать приехать пойти погнать побежать полететь договориться начать -звонить приходить"
)


@dataclass
class Dropped:
    """A predicate whose subject is left out, and what stands around it."""

    predicate: Predicate
    clause: Clause
    sentence: Sequence[Clause]
    asked: Sequence[Clause]
    """The clauses of the sentence that are a question."""
    nearby: Words
    continues: bool
    """The text has named somebody or something that it could be said of."""
    default: str | None
    """Whose the suite says that a plain statement is. A suite that says so has the less certain cases judged too."""

    def __post_init__(self) -> None:
        index = self.sentence.index(self.clause)
        self.later = self.sentence[index + 1 :]
        self.previous = self.sentence[index - 1] if index else None
        self.next = self.later[0] if self.later else None
        self.before_dash = self.next is not None and self.next.after_dash
        self.word = self.predicate.word
        self.intransitive = not self.word.mostly("VERB tran")
        self.bodily = any(word in lexicon.BODILY for word in self.clause.free if word.read_as("VERB|INFN|ADJS"))

    @property
    def bare(self) -> bool:
        """Whether nothing but particles and pronouns stands with the predicate."""
        others = Words(word for word in self.clause if word is not self.word)
        return not (others.has_mostly("NOUN|INFN|PREP|ADVB|LATN|UNKN|NUMB") or others.may_have("ADJS neut"))

    @property
    def has_noun(self) -> bool:
        return self.clause.has_mostly("NOUN|INFN")

    @property
    def noticed(self) -> bool:
        """Whether it is brought in by «вижу» or «похоже»."""
        if self.previous is None:
            return False
        return len(self.previous) < 3 and self.previous.last in lexicon.NOTICING

    @property
    def advised(self) -> bool:
        """Whether the listener is told or invited to do something next."""
        for clause in self.later:
            if not clause.subordinate and (clause.has(*_ADVICE) or any(map(_is_to_listener, clause))):
                return True
        return False

    @property
    def sets_condition(self) -> bool:
        """A dash before advice can stand for "if": «Замёрзла — включи обогреватель»."""
        return self.before_dash and self.advised

    @property
    def serves(self) -> bool:
        return self.default == SPEAKER and self.word in lexicon.SERVICES

    @property
    def checks_understanding(self) -> bool:
        """«Правильно поняла?», «Если верно расслышал»."""
        return self.word in lexicon.INNER and self.clause.has("правильно", "верно")


def _listener_if(certain: object) -> str:
    return LISTENER if certain else OTHER


def _speaker_if(certain: object) -> str:
    return SPEAKER if certain else OTHER


def cites_a_saying(sentence: Sequence[Word]) -> bool:
    return _SAYING.search(" ".join(word.russian for word in sentence)) is not None


def is_apology(clause: Clause | None) -> bool:
    return clause is not None and not clause.pronoun and len(clause) <= 2 and clause.has(*_APOLOGIES)


def _is_to_listener(word: Word) -> bool:
    return word.chance("VERB 2per|excl") > 0.3 and word.russian not in _APOLOGIES


def whose(dropped: Dropped) -> str:
    """SPEAKER, LISTENER, or OTHER when it is neither's or cannot be told."""
    words = [word for clause in dropped.sentence for word in clause]
    if cites_a_saying(words) and not dropped.serves:
        return OTHER
    if dropped.predicate.gender == "plur" and not _may_be_polite(dropped):
        return OTHER
    for rule in _RULES:
        person = rule(dropped)
        if person is not None:
            return person
    return dropped.default or OTHER


def _may_be_polite(it: Dropped) -> bool:
    """A plural with no subject also means "they" or "we": «Посылку привезли?», «Поехали?»"""
    if it.word in _NOT_POLITE or not (it.word.mostly("VERB") or it.word in lexicon.OF_PEOPLE):
        return False
    leads = not it.clause.free.before(it.word).has_mostly("NOUN|NPRO")
    return it.intransitive or it.bodily or it.word in lexicon.KNOWING or (leads and it.default is not None)


def _apology(it: Dropped) -> str | None:
    """«Прости, запутался», «Ошибся, извини»."""
    apologises = is_apology(it.previous) or (is_apology(it.next) and not it.continues)
    if not apologises or it.clause in it.asked:
        return None
    # One also apologises for saying what follows: «Извини, но опять пропустил обед».
    if it.bodily or it.clause.coordinated or (it.clause.has(*_REPROACHES) and it.word not in lexicon.SLIPS):
        return None
    return SPEAKER


def _third_party(it: Dropped) -> str | None:
    """«Пылесос застрял. Звал тебя», «Понравился?», «Будет готова через час», «Сработал, наконец, таймер»."""
    # In «Чайник вскипел, выключил его», what was named is now the object.
    taken_up = it.serves and it.clause.last.russian in _OBJECT_PRONOUNS.get(it.predicate.gender, ())
    if it.continues and not taken_up:
        return OTHER
    if it.word in lexicon.OF_THINGS or it.clause.relative or it.clause.verb_is("3per"):
        return OTHER
    # The subject may follow an aside.
    if it.intransitive and it.bare and len(it.later) > 1 and not it.later[1].verb:
        return OTHER if any(could_be_subject(word, it.predicate.gender) for word in it.later[1].free) else None
    return None


def _question(it: Dropped) -> str | None:
    """«Забыла поесть?», but not «Не помешала?» or «Правильно поняла?»"""
    if it.clause not in it.asked:
        return None
    if it.checks_understanding:
        return _speaker_if(it.default)
    if it.next and it.next.last.russian in ("верно", "правильно", "так") and not it.bodily:
        # The speaker checks her own work in this way too: «Записала на пять, верно?»
        return SPEAKER if it.serves else _listener_if(it.intransitive)
    if has_object(it.clause, LISTENER) or (it.bare and it.word in lexicon.AFFECTING):
        return OTHER
    # A clause inside a question need not be the listener's: «Хочешь, расскажу, что нашла?»
    if it.clause.subordinate and it.previous and it.previous.has_mostly("VERB|INFN"):
        return _listener_if(it.bodily)
    return LISTENER


def _object(it: Dropped) -> str | None:
    """What is done to the listener is done by the speaker: «Заказал тебе такси»."""
    if has_object(it.clause, LISTENER):
        return _speaker_if(it.default or not it.clause.subordinate)
    if has_object(it.clause, SPEAKER):
        return OTHER
    # Of his own things, the listener would have «свой».
    if it.default == SPEAKER and any(word.lemma in ("твой", "ваш") for word in it.clause):
        return SPEAKER
    return None


def _subordinate(it: Dropped) -> str | None:
    conjunction, *rest = [word.russian for word in it.clause.own_words]
    if not it.clause.subordinate and "ли" not in rest:
        return None
    means_when = conjunction == "когда" or rest[:1] == ["только"]
    if conjunction in ("если", "раз") or (means_when and it.advised):
        return _condition(it)
    if it.previous and ("ли" in rest or question_word(it.clause)) and _asks_to_tell(it.previous):
        return _listener_if(it.default and not it.serves)
    if it.previous and conjunction == "что":
        return _complement(it, it.previous)
    if it.bodily:
        return _listener_if(it.default)
    # A time, a cause or a promise is told of the one who acts in the main clause.
    if conjunction in ("когда", "пока", "потому", "поскольку") or it.word.lemma == "обещать":
        return None
    return OTHER


def _asks_to_tell(main: Clause) -> bool:
    """«Проверь, взяла ли паспорт», «Расскажи, как съездил»."""
    return any(word.mostly("impr") and word.lemma in _TELLING for word in main[-2:])


def _condition(it: Dropped) -> str:
    """One sets a condition on what one does not know: «Если проснулась, скажи». But «Если ошиблась, поправь»."""
    if it.checks_understanding:
        return _speaker_if(it.default)
    own = it.word in lexicon.SLIPS or it.word in lexicon.AFFECTING or it.word.lemma in ("понять", "расслышать")
    own_work = (it.word in lexicon.SERVICES or it.word.lemma == "пропустить") and not (it.default and it.has_noun)
    return _listener_if(it.bodily or not (own or own_work or it.clause.has(*_DOUBTS)))


def _complement(it: Dropped, main: Clause) -> str | None:
    """«Спасибо, что подождала», «Ты говорил, что устала», «Хорошо, что выбралась»."""
    if main.has("спасибо", "благодарю") or main.has_one_of(lexicon.PRAISE):
        return LISTENER
    if main.pronoun and main.pronoun.russian == LISTENER:
        return _listener_if(main.has_one_of(lexicon.SPEECH))
    approves = main.last.russian in lexicon.APPROVAL
    return _listener_if(it.default and (it.bodily or (approves and it.intransitive)))


def _own_mind(it: Dropped) -> str | None:
    """«Не расслышал». But «Не уверен — не обгоняй» is said to anybody."""
    if it.word not in lexicon.INNER:
        return None
    advice = it.advised and it.word.russian.startswith(("уверен", "соглас")) and not it.default
    # «Понял, как это работает?» may be one question.
    examines = any(question_word(clause) in ("как", "почему") for clause in it.asked) and not it.clause.has("не")
    if it.sets_condition or advice or it.noticed or examines:
        return OTHER
    return SPEAKER


def _preamble(it: Dropped) -> str | None:
    """«Должен признаться». But «Должен сказать маме» and «Забыл написать отчёт» are errands."""
    modal = it.word.russian.startswith(_DUTIES) or it.word.lemma in ("хотеть", "забыть")
    speaks = any(word.read_as("INFN") and word in lexicon.SPEECH for word in it.clause)
    errand = it.clause.has_mostly("NOUN anim") or it.clause.free.has_mostly("NOUN accs")
    if modal and speaks and not errand and not it.clause.has(*_REPROACHES):
        return SPEAKER
    return None


def _wish(it: Dropped) -> str | None:
    """With «бы», one gives advice: «Прочитал бы книгу». Or one makes an excuse: «Сбегал бы, да не могу»."""
    if not it.clause.has("бы", "б"):
        return None
    if any(clause.first.russian in ("но", "да", "если") for clause in it.later):
        return _speaker_if(it.default == SPEAKER and not it.advised)
    reproach = it.word.lemma == "мочь" and it.clause.has("и", "хоть", "хотя")
    if it.word.lemma in ("хотеть", "мочь") and not reproach:
        return None
    return _listener_if(it.default and (it.bodily or reproach))


def _praise(it: Dropped) -> str | None:
    """«Умница, сдала отчёт!», «Отлично справился». But the speaker may also act on it: «Молодец, записала»."""
    praised = _is_praise(it.previous) or _is_praise(it.next)
    approved = it.clause.before(it.word).has(*lexicon.APPROVAL)
    cheered = _CHEERS.search(" ".join(word.russian for word in it.nearby))
    if not (praised or approved or cheered or any(word in lexicon.PRAISE for word in it.nearby)):
        return None
    if it.word in lexicon.SERVICES:
        return OTHER
    likely = it.intransitive and (approved or it.default) and it.word not in lexicon.KNOWING
    return _listener_if(praised or it.bodily or likely)


def _is_praise(clause: Clause | None) -> bool:
    """A short cry such as «Умница», or a judgement of an effort: «Отличная работа»."""
    if clause is None or len(clause) > 3 or (clause.pronoun and clause.pronoun.russian != LISTENER):
        return False
    judges = not clause.verb and clause.first.mostly("ADJF Qual") and clause.last in lexicon.EFFORTS
    return judges or clause.has_one_of(lexicon.PRAISE)


def _advice(it: Dropped) -> str | None:
    """«Замёрзла — включи обогреватель», «Устал, может, отдохнёшь?» A proverb is nobody's: «Сделал дело — гуляй»."""
    if it.bodily and (it.advised or it.asked or (it.bare and it.before_dash)):
        # With more to it, it may be a figure of speech: «Встала на паузу, скажи, когда продолжить».
        return _listener_if(it.default or it.sets_condition or not it.has_noun)
    if it.serves:
        return None
    if _is_saying(it.sentence):
        return OTHER
    if it.sets_condition:
        own = it.word in lexicon.SLIPS or it.word in lexicon.SERVICES
        return _listener_if(it.bare and it.intransitive and not own)
    # Advice on his body follows from what he did: «Закончил отчёт, отдохни».
    rests = it.next and any(_is_to_listener(word) and word in lexicon.BODILY for word in it.next)
    if rests and it.word.mostly("VERB"):
        return _listener_if(it.default == LISTENER)
    return None


def _is_saying(sentence: Sequence[Clause]) -> bool:
    """«Поспешил — людей насмешил»: a bare cause and its effect, in the masculine that stands for anybody."""
    if len(sentence) != 2:
        return False
    cause, effect = sentence
    return len(cause) == 1 and effect.after_dash and cause.verb_is("past masc") and effect.verb_is("past masc")


def _remark(it: Dropped) -> str | None:
    """What is noticed or reproached is not the speaker's: «Вижу, засиделся», «Опять опоздал», «А обещал!»"""
    if it.noticed and it.bodily and it.default:
        return LISTENER
    recalls = it.word.lemma == "просить" or (it.clause.first.russian == "а" and it.word.mostly("VERB impf"))
    remark = it.bodily or it.clause.has(*_REPROACHES) or recalls or it.noticed
    if remark and it.word not in lexicon.SLIPS:
        return _listener_if(it.default == LISTENER)
    if it.word.mostly("VERB") or it.word in lexicon.OF_PEOPLE:
        return None
    return OTHER


def _report(it: Dropped) -> str | None:
    """A deed, and a question on how it came out: «Убавил звук, так лучше?»"""
    if not it.asked or it.asked[0] is not it.next or it.intransitive or not it.word.mostly("perf"):
        return None
    question = it.asked[0]
    first, last = question.first, question.last
    if first.russian in ("что-нибудь", "что-то") and last.russian in ("ещё", "еще"):
        return SPEAKER
    if question_word(question):
        # It may be one question: «Нашёл, где припарковаться?»
        return _speaker_if(it.default == SPEAKER and it.word not in lexicon.FINDING_OUT) if it.bare else None
    about_result = (last.mostly("COMP") and not question.verb) or last.russian in _DEGREES
    # The listener is asked about his own deeds in the same way: «Попробовал, нормально?»
    adjusts = not it.bare or it.clause.has_mostly("COMP") or it.word in lexicon.SERVICES
    if first.russian == "так" or (about_result and adjusts):
        return SPEAKER
    return None


def _reply(it: Dropped) -> str | None:
    """«Записал», «Готов помочь», in a text that offers nobody else to lay it on."""
    if it.asked or it.before_dash or _mentions_anybody(it):
        return None
    if it.word.mostly("ADJS"):
        # What one is ready or able to do is an offer, but what one must do is advice.
        offers = not it.word.russian.startswith(_DUTIES) and it.clause.has_mostly("INFN")
        return SPEAKER if offers else None
    # With more to it, or before advice, it may be said of the listener: «Пропустил тренировку», «Закончил, отдохни».
    done = it.bare and it.word.mostly("VERB perf tran") and not it.word.read_as("VERB intr") and not it.advised
    promises = any(clause.verb_is("1per sing") for clause in it.later)
    if done and (it.default != LISTENER or promises or it.word in lexicon.SERVICES):
        return SPEAKER
    return None


def _mentions_anybody(it: Dropped) -> bool:
    earlier = [word for word in it.nearby.before(it.word) if word.russian not in _APOLOGIES]
    if any(word.mostly("NOUN|NPRO|LATN|UNKN|VERB") or _is_to_listener(word) for word in earlier):
        return True
    return it.nearby.has_mostly("NOUN anim nomn") or it.nearby.has("ты", "вы")


_RULES = (
    _apology,
    _third_party,
    _question,
    _object,
    _subordinate,
    _own_mind,
    _preamble,
    _wish,
    _praise,
    _advice,
    _remark,
    _report,
    _reply,
)
