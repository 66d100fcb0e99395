"""The one reader of a model's reply, as an SDK's object or as plain JSON. `streams.py` joins a streamed reply first.

Every API gives the same two things under its own names: a list of items, and a reason why the model stopped.

1. `read_reply` finds out which API the reply is from, and takes these two out of it.
2. `_add_item` sorts each item into text, thinking, a call, or something that is known to be harmless.
3. `_add_stop_reason` decides whether the model finished.

An item or a stop reason that is in none of the lists below makes the reply invalid, and is named.
"""

import functools
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from ..core.answers import ARGUMENT_KEYS, NAME_KEYS, BrokenArguments, Call, call_fields
from ..core.english import shortened
from ..core.errors import RouterError
from ..core.plain import fields_of, plain

Fields = Mapping[str, Any]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The types of items. In the longer lists, OpenAI's come first, then Anthropic's, Gemini's and the frameworks'.
_TEXT = words("text output_text")
_THINKING = words("reasoning reasoning_content thinking redacted_thinking thought")
_WITH_ITEMS_INSIDE = words("message model_output citations_content")
_CALLS = words("function function_call custom custom_tool_call tool_use tool_call tool-call")
_BUILT_IN_CALLS = words("""
    apply_patch_call clock_call code_interpreter_call computer_call file_search_call image_generation_call
    local_shell_call mcp_approval_request mcp_call program shell_call tool_search_call video_metadata_call
    video_read_call web_search_call
    mcp_tool_use server_tool_use
    code_execution_call executable_code google_maps_call google_search_call mcp_server_tool_call processing_call
    retrieval_call url_context_call
    builtin-tool-call server_tool_call
""")
_ANY_CALL = _CALLS | _BUILT_IN_CALLS
# What a tool gave back has a type with one of these endings. The call is an item of its own.
_RESULTS = ("_result", "_output", "_response", "-return")
_BOOKKEEPING = words("""
    additional_tools cache_point citation compaction configuration_update container_upload current_time_reminder
    fallback mcp_list_tools mcp_tool_listing reasoning_deadline reference system_input tool_reference user_input
""")

# Stop reasons, in lower case.
_FINISHED = words("stop stop_sequence end_turn complete completed eos eos_token")
_FINISHED_WITH_CALLS = words("tool_calls tool_call tool_use function_call requires_action pause_turn")
_TRUNCATED = words("length model_length max_tokens max_output_tokens model_context_window_exceeded")
_DECLINED = words("""
    refusal content_filter content_filtered guardrail_intervened blocklist prohibited_content recitation safety spii
""")
_SERVER_FAILED = words("error failed abort aborted insufficient_system_resource")
_UNFINISHED = words("queued in_progress")
# LangChain joins the stop reasons of a stream's chunks, and some servers send two.
_JOINED_REASON = re.compile(r"stop(?!_)|tool_calls|function_call|length|content_filter|.+", re.IGNORECASE)

# How Groq, Ollama, llama-server and Bedrock say, in an error, that they could not read what the model wrote.
_MALFORMED = re.compile(
    "tool_use_failed|failed_generation|error parsing tool call|model produced (output that does not|invalid sequence)",
    re.IGNORECASE,
)

# Gemini's and Bedrock's items have no type. They have one field that says what they are, and maybe some of these.
_BESIDE_THE_CONTENT = words("id index thought thought_signature part_metadata")
_BUILT_IN_ARGUMENTS = ("action", "actions", "operation", "code", "queries")

# A chat completion's message has these beside its content.
TEXT_FIELDS = ("reasoning_content", "reasoning", "thinking", "refusal")

# Other APIs' counts of tokens, under the names that `Usage.read` knows. Counts with the same name are added.
_USAGE_NAMES = {
    "prompt_token_count": "input_tokens",
    "tool_use_prompt_token_count": "input_tokens",
    "candidates_token_count": "output_tokens",
    "total_token_count": "total_tokens",
    "cached_content_token_count": "cached_tokens",
    "total_input_tokens": "input_tokens",
    "total_output_tokens": "output_tokens",
    "total_cached_tokens": "cached_tokens",
    "cache_write_input_tokens": "cache_creation_input_tokens",
    "cache_read_tokens": "cached_tokens",
}

_CODE_FENCE = re.compile(r"\A```(?:[A-Za-z]+\r?\n|json)?\s*(\S.*?)\s*```\Z", re.DOTALL)


class FailedReply(RouterError):
    """The server failed. That is an error, and never the model's answer. `error` is what the server reported."""

    def __init__(self, error: object) -> None:
        super().__init__(f"reported an error: {shortened(repr(error), 300)}")
        self.error = error


class UnfinishedReply(FailedReply):
    """The provider works on it in the background, and it is to be fetched later."""


@dataclass
class ModelReply:
    """What a model said, in the same form for every API."""

    text: str = ""
    thinking: str | None = None
    """None if the model did not think. It is empty if the API hides the thoughts."""
    calls: list[Call] = field(default_factory=list)
    built_in_calls: list[Call] = field(default_factory=list)
    """Those of the calls that go to the provider's own tools, or to a server that the provider calls."""
    refusal: str | None = None
    truncated: bool = False
    broken_call: str | None = None
    """Why one of the calls could not be read."""
    unknown: str | None = None
    """A sentence that names the first item or stop reason that is not known to be harmless."""
    usage: Fields | None = None
    logprobs: object = None
    """Those of a chat completion's tokens."""

    @property
    def invalid(self) -> str | None:
        """Why the reply is no answer."""
        if self.refusal:
            return f"the model declined: {shortened(self.refusal, 200)}"
        if self.truncated:
            return "truncated at the token limit"
        return self.unknown or self.broken_call


def read_reply(value: object) -> ModelReply | None:
    """Read a whole reply, an assistant's message, a list of a reply's items, or one call. None for anything else."""
    if isinstance(value, list | tuple):
        if any(map(_is_known_item, value)) and not any(isinstance(item, str) for item in value):
            return _reply(list(value))
        return None
    fields = api_fields(value)
    if _type_of(fields) in _ANY_CALL:
        return _reply([fields])
    if fields.get("error"):
        return _from_error(fields["error"])
    return _from_any_api(fields)


def answer_in_error(error: object) -> ModelReply | None:
    """A filter's verdict and a malformed call are answers to the prompt. Any other error is a failure."""
    details = api_fields(error)
    message = str(details.get("message", error))
    if _MALFORMED.search(str(error)):
        return ModelReply(broken_call=f"the server could not read the model's reply: {shortened(message, 200)}")
    is_filtered = details.get("code") in ("content_filter", "content_policy_violation")
    # OpenAI uses this code for malformed prompts too.
    is_flagged = details.get("code") == "invalid_prompt" and re.search("flagged|policy|safety", message)
    if is_filtered or is_flagged or "flagged_input" in api_fields(details.get("metadata")):  # OpenRouter
        return ModelReply(refusal="content_filter")
    return None


def qualified_name(namespace: object, name: str) -> str:
    """OpenAI puts a deferred tool that is in no namespace into one with the tool's own name."""
    return f"{namespace}.{name}" if namespace and namespace != name else name


def without_code_fence(text: str) -> str:
    return _CODE_FENCE.sub(r"\1", text)


def json_answer(text: str) -> dict[str, Any] | None:
    """The JSON object that a text is, in a code fence or not. An array of calls comes back as `{"calls": array}`."""
    try:
        value = json.loads(without_code_fence(text))
    except (ValueError, RecursionError):  # a small model may open brackets until its tokens run out
        return None
    if isinstance(value, dict):
        return value
    if isinstance(value, list) and all(map(_is_written_call, value)):
        return {"calls": value}
    return None


def _is_written_call(value: object) -> bool:
    """A name alone is not enough, since any list of things may have names."""
    if not isinstance(value, dict):
        return False
    if "intent" in value or isinstance(value.get("function"), dict):
        return True
    return not value.keys().isdisjoint(NAME_KEYS) and not value.keys().isdisjoint(ARGUMENT_KEYS)


def api_fields(value: object) -> dict[str, Any]:
    """The fields that are set. Gemini and Bedrock write names in camel case, which become snake case."""
    fields = fields_of(value) or {}
    return {_snake_case(name): item for name, item in fields.items() if item is not None}


def as_list(value: object) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    return [value] if value else []


@functools.lru_cache(maxsize=1024)
def _snake_case(name: object) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", str(name)).lower()


# Step 1: where each API keeps its items and its stop reason


def _from_any_api(fields: Fields) -> ModelReply | None:
    if isinstance(fields.get("choices"), list):
        return _from_chat_completion(fields)
    if isinstance(fields.get("output"), list) and ("status" in fields or fields.get("object") == "response"):
        return _reply(fields["output"], [_status_of(fields)], fields)  # OpenAI's Responses
    if isinstance(fields.get("steps"), list) and "status" in fields and "id" in fields:
        return _reply(fields["steps"], [fields["status"]], fields)  # Gemini's Interactions
    if "candidates" in fields or "prompt_feedback" in fields:
        return _from_gemini(fields)
    if "output" in fields and "stop_reason" in fields:
        message = api_fields(fields["output"]).get("message")  # Bedrock's Converse
        return _reply(_items_of(message), [fields["stop_reason"]], fields)
    if "message" in fields and "done" in fields:
        return _from_ollama(fields)
    if fields.get("type") in ("ai", "AIMessageChunk"):
        return _from_langchain(api_fields(fields.get("data", fields)))
    if fields.get("kind") == "response" and "parts" in fields:
        return _from_pydantic_ai(fields)
    if fields.get("role") in ("assistant", "model"):  # Anthropic's reply, or any API's message alone
        return _from_message(fields)
    return None


def _from_message(fields: Fields) -> ModelReply:
    reasons = [fields.get("stop_reason"), fields.get("finish_reason")]
    if fields.get("type") == "message":  # one of a response's items
        reasons.append(fields.get("status"))
    return _reply(_items_of(fields), reasons, fields)


def _from_error(error: object) -> ModelReply:
    reply = answer_in_error(error)
    if reply is None:
        raise FailedReply(error)
    return reply


def _from_chat_completion(fields: Fields) -> ModelReply | None:
    choice = _first(fields["choices"])
    if choice.get("error"):
        return _from_error(choice["error"])
    reply = _reply(_items_of(choice.get("message")), [choice.get("finish_reason")], fields)
    reply.logprobs = api_fields(choice.get("logprobs")).get("content")
    if fields_of(choice.get("message")) is None and reply.invalid is None:  # only a filter may leave it out
        return None
    return reply


def _first(alternatives: object) -> Fields:
    return api_fields(next(iter(as_list(alternatives)), None))


def _status_of(response: Fields) -> object:
    return api_fields(response.get("incomplete_details")).get("reason") or response.get("status")


def _from_gemini(fields: Fields) -> ModelReply | None:
    candidate = _first(fields.get("candidates"))
    reasons = [block_reason(fields), candidate.get("finish_reason")]
    if "content" not in candidate and not any(reasons):
        return None

    # The SDK may have run the user's functions itself. Their calls are then only in its history.
    items: list[Any] = []
    for turn in map(api_fields, as_list(fields.get("automatic_function_calling_history"))):
        parts = [api_fields(part) for part in as_list(turn.get("parts"))]
        items += [part for part in parts if "function_call" in part]
        if turn.get("role") != "model" and not any("function_response" in part for part in parts):
            items = []  # what came before the user's last message is no part of this reply

    # A search leaves no item.
    queries = api_fields(candidate.get("grounding_metadata")).get("web_search_queries")
    if queries:
        items.append({"type": "google_search_call", "queries": queries})
    if api_fields(candidate.get("url_context_metadata")):
        items.append({"type": "url_context_call"})
    return _reply(items + _items_of(candidate.get("content")), reasons, fields)


def block_reason(gemini: Fields) -> object:
    """Why the prompt was not answered."""
    return api_fields(gemini.get("prompt_feedback")).get("block_reason")


def _from_ollama(fields: Fields) -> ModelReply:
    usage = {"input_tokens": fields.get("prompt_eval_count"), "output_tokens": fields.get("eval_count")}
    reason = fields.get("done_reason") if fields["done"] else "done: false"
    return _reply(_items_of(fields["message"]), [reason], {**fields, "usage": usage})


def _from_langchain(message: Fields) -> ModelReply:
    """Its metadata has the provider's own fields, and `additional_kwargs` has the rest of the provider's message."""
    metadata = api_fields(message.get("response_metadata"))
    more = api_fields(message.get("additional_kwargs"))
    items = _items_of({**more, **message}) + as_list(more.get("tool_outputs"))
    reasons = [_status_of(metadata), block_reason(metadata), metadata.get("stop_reason"), metadata.get("done_reason")]
    reasons += _JOINED_REASON.findall(str(plain(metadata.get("finish_reason", ""))))
    reply = _reply(items, reasons, {**metadata, "usage": message.get("usage_metadata")})
    if message.get("invalid_tool_calls"):
        reply.broken_call = "the arguments of a call are not a JSON object"
    return reply


def _from_pydantic_ai(fields: Fields) -> ModelReply:
    """It has no `finish_reason` for a reason that it does not know, but it keeps the provider's own."""
    reason = fields.get("finish_reason") or api_fields(fields.get("provider_details")).get("finish_reason")
    has_usage = api_fields(fields.get("usage")).get("input_tokens")  # it counts what is unknown as zero
    return _reply(_items_of(fields), [reason, fields.get("state")], fields if has_usage else None)


def _items_of(message: object) -> list[Any]:
    """The content of a message, and as further items what chat completions keep beside the content."""
    fields = api_fields(message)
    items = as_list(fields.get("content") or fields.get("parts"))
    calls = list(map(api_fields, as_list(fields.get("tool_calls") or fields.get("function_call"))))
    calls = [call for call in calls if any(call.values())]  # Snowflake sends an empty one beside a text
    if calls:  # LangChain has these calls in the content too, and their namespaces only there
        namespaces = {item.get("call_id", item.get("id")): _namespace_of(item) for item in map(_as_item, items)}
        items = [item for item in items if _type_of(_as_item(item)) not in _CALLS]
        items += [{"type": "function", "namespace": namespaces.get(call.get("id")), **call} for call in calls]
    return items + [{"type": name, "text": fields[name]} for name in TEXT_FIELDS if fields.get(name)]


def _reply(items: list[Any], stop_reasons: Iterable[Any] = (), whole: Fields | None = None) -> ModelReply:
    """`whole` has the usage."""
    reply = ModelReply()
    for item in items:
        _add_item(reply, _as_item(item))
    for reason in stop_reasons:
        if reason:
            _add_stop_reason(reply, str(plain(reason)))
    # Some servers leave the thinking in the text, and some of those leave out the opening tag.
    reply.text = reply.text.rpartition("</think>")[2].strip()
    if whole:
        reply.usage = _usage(whole.get("usage") or whole.get("usage_metadata"))
    return reply


def _usage(reported: object) -> Fields | None:
    usage: dict[str, Any] = {}
    for name, count in api_fields(reported).items():
        if name in _USAGE_NAMES and isinstance(count, int):
            usage[_USAGE_NAMES[name]] = usage.get(_USAGE_NAMES[name], 0) + count
        elif isinstance(count, int) or name not in _USAGE_NAMES.values():
            usage[name] = count
    return usage or None


# Step 2: the items


def _as_item(value: object) -> Fields:
    """An item in the form that most APIs give it: its fields, with a `type` among them."""
    if isinstance(value, str):
        return {"type": "text", "text": value}
    if fields_of(value) is None:
        return {"type": type(value).__name__}
    fields = api_fields(value)
    if fields.get("type") == "non_standard":  # LangChain's wrapper of a provider's item
        return _as_item(fields.get("value"))
    if _type_of(fields):
        return fields
    names = [name for name in fields if name not in _BESIDE_THE_CONTENT]
    if names in ([], ["text"]):
        return {"type": "thought" if fields.get("thought") else "text", "text": fields.get("text")}
    if names == ["tool_call"]:  # Gemini's word for a call of a built-in tool
        return {"type": "server_tool_call", **api_fields(fields["tool_call"])}
    return {"type": ", ".join(names), **api_fields(fields[names[0]])}


def _type_of(item: Fields) -> str:
    return str(item.get("type") or item.get("part_kind") or "")


def _namespace_of(item: Fields) -> object:
    """LangChain and pydantic-ai keep it among the provider's own fields."""
    return api_fields(item.get("extras") or item.get("provider_details") or item).get("namespace")


def _is_known_item(value: object) -> bool:
    """This tells a reply's items from a router's own list of calls."""
    fields = api_fields(value)
    item_type = _type_of(_as_item(fields))
    if item_type in _ANY_CALL:
        return True
    if "name" in fields or fields.keys() <= _BESIDE_THE_CONTENT:
        return False
    return item_type in _TEXT | _THINKING | _WITH_ITEMS_INSIDE | _BOOKKEEPING


def _add_item(reply: ModelReply, item: Fields) -> None:
    item_type = _type_of(item)
    if item_type in _TEXT:
        reply.text += _text_in(item)
    elif item_type in _THINKING:
        reply.thinking = _text_in(item) or reply.thinking or ""  # some servers send it twice, under two names
    elif item_type == "refusal":
        reply.refusal = _text_in(item) or "refusal"
    elif item_type in _WITH_ITEMS_INSIDE:
        for inner in _items_of(item):
            _add_item(reply, _as_item(inner))
    elif item_type in _ANY_CALL:
        _add_call(reply, item)
    elif item_type in _BOOKKEEPING and item.get("error"):  # the model was left without an MCP server's tools
        raise FailedReply(item["error"])
    elif item_type not in _BOOKKEEPING and not item_type.endswith(_RESULTS):
        reply.unknown = reply.unknown or f"the reply has an item of the unknown type {shortened(item_type, 80)!r}"
    if item.get("status") == "incomplete" and item_type in _CALLS | _WITH_ITEMS_INSIDE:
        reply.broken_call = f"the reply's {item_type} is incomplete"


def _text_in(item: Fields) -> str:
    for name in ("text", "thinking", "refusal", "content"):
        if isinstance(item.get(name), str):
            return str(item[name])
    return ""


def _add_call(reply: ModelReply, item: Fields) -> None:
    is_built_in = _type_of(item) in _BUILT_IN_CALLS
    defaults = {"name": item.get("tool_name")}
    if is_built_in:
        # It goes by its name, or else by its type. Most of these tools keep their arguments in fields of their own.
        defaults["name"] = item.get("tool_name") or plain(item.get("tool_type")) or _type_of(item)
        defaults["parameters"] = {name: plain(item[name]) for name in _BUILT_IN_ARGUMENTS if name in item}
    try:
        if item.get("partial_args") or item.get("will_continue"):
            raise BrokenArguments("the arguments of a call come in parts, which cannot be read")
        call = Call(**call_fields({**defaults, **item}))
    except BrokenArguments as error:
        reply.broken_call = str(error)
    except (RouterError, ValidationError):
        reply.broken_call = "a call has no name"
    else:
        reply.calls.append(Call(qualified_name(_namespace_of(item), call.intent), call.slots))
        if is_built_in:
            reply.built_in_calls.append(reply.calls[-1])


# Step 3: the stop reason


def _add_stop_reason(reply: ModelReply, reason: str) -> None:
    word = reason.partition(":")[0].lower()  # Gemini's chat completions say "content_filter: PROHIBITED_CONTENT"
    if word in _SERVER_FAILED:
        raise FailedReply(f"the server ended the reply with: {reason}")
    if word in _UNFINISHED:
        raise UnfinishedReply(f"the reply is still {reason}. Leave `background` out of the request, or stream it")
    if word in _TRUNCATED:
        reply.truncated = True
    elif word in _DECLINED:
        reply.refusal = reply.refusal or reason
    elif word in _FINISHED_WITH_CALLS:
        if not reply.calls and not reply.broken_call:
            reply.unknown = reply.unknown or f"the stop reason is {reason!r}, but the reply has no call"
    elif word not in _FINISHED:
        reply.unknown = reply.unknown or f"the stop reason {shortened(reason, 80)!r} does not mean success"
