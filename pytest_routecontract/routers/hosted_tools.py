"""The tools that a provider runs itself. Once a request that offers one is sent, nothing here can stop that tool.

So the harmless tool types and request fields are listed, and any other counts as a tool of the provider.
"""

import re
from collections.abc import Collection, Iterator

from ..models.replies import Fields, api_fields, as_list, words
from ..models.tools import tools_of_request

# The agent runs these, or they are no tool. OpenAI's come first, then Anthropic's, then Gemini's and Bedrock's.
_HARMLESS_TOOLS = words("""
    function custom apply_patch local_shell computer computer_use
    bash text_editor memory wait computer_toolset browser_toolset
    function_declarations tool_spec cache_point stored_toolset
""")
# In snake case. A paragraph each for OpenAI; Anthropic; Gemini; Bedrock; Ollama; llama-server; vLLM; and the other
# servers and gateways: Groq, OpenRouter, Mistral, Cerebras, Together, Fireworks, Qwen, Z.ai and LiteLLM.
_HARMLESS_FIELDS = words("""
    access_programs audio background background_options best_of context_management conversation echo frequency_penalty
    function_call functions image include input instructions logit_bias logprobs max_completion_tokens
    max_output_tokens max_tokens max_tool_calls messages metadata modalities model moderation n parallel_tool_calls
    prediction presence_penalty previous_response_id prompt prompt_cache_key prompt_cache_options
    prompt_cache_retention reasoning reasoning_effort response_format safety_identifier seed service_tier stop
    storage_routing store stream stream_options suffix temperature text tool_choice tools top_logprobs top_p truncation
    user verbosity

    anthropic_beta anthropic_version billing_policy cache_control compaction container diagnostics
    fallback_credit_token fallbacks inference_geo max_tokens_to_sample output_config output_format resumption
    server_timeout_minutes speed stop_sequences system thinking thread top_k

    cached_content contents continuation_token generation_config input_mode labels model_armor_config
    previous_interaction_id response_mime_type response_modalities safety_settings system_instruction thinking_config
    thought_tag_marker tool_config

    additional_model_response_field_paths guardrail_config inference_config performance_config project_identifier
    max_gen_len prompt_variables reasoning_config request_metadata schema_version

    context format height images keep_alive options raw steps template think width

    adaptive_decay adaptive_target backend_sampling cache_prompt dry_allowed_length dry_base dry_multiplier
    dry_penalty_last_n dry_sequence_breakers dynatemp_exponent dynatemp_range grammar grammar_lazy grammar_triggers
    id_slot ignore_eos json_schema lora min_keep min_p mirostat mirostat_eta mirostat_tau n_cache_reuse n_cmpl n_discard
    n_indent n_keep n_predict n_probs parse_tool_calls post_sampling_probs preserved_tokens repeat_last_n repeat_penalty
    response_fields return_progress return_tokens samplers t_max_predict_ms tfs_z thinking_budget_tokens
    timings_per_token top_n_sigma typical_p xtc_probability xtc_threshold

    add_generation_prompt add_special_tokens allowed_token_ids bad_words cache_salt chat_template chat_template_kwargs
    continue_final_message documents guided_choice guided_decoding_backend guided_grammar guided_json guided_regex
    guided_whitespace_pattern include_reasoning include_stop_str_in_output length_penalty logprob_token_ids
    media_io_kwargs min_tokens mm_processor_kwargs priority prompt_logprobs repetition_detection repetition_penalty
    request_id return_prompt_text return_token_ids return_tokens_as_token_ids session_id skip_special_tokens
    spaces_between_special_tokens stop_token_ids stream_interval structured_outputs thinking_token_budget
    truncate_prompt_tokens truncation_side use_beam_search vllm_xargs watermarking

    citation_options clear_thinking completion_args context_length_exceeded_behavior debug disable_reasoning
    disable_tool_validation do_sample drop_params enable_thinking image_config inputs litellm_session_id models
    num_retries preset prompt_mode prompt_truncate_len provider random_seed reasoning_format reasoning_history route
    safe_prompt safety_model separate_reasoning tags thinking_budget timeout tool_stream top_a trace transforms usage
    user_id
""")
_HARMLESS_PLUGINS = words("auto-router context-compression file-parser moderation response-healing")  # OpenRouter
_WITH_FIELDS_INSIDE = words("additional_model_request_fields extra_body google")
_WITH_NAMES_INSIDE = words("mcp_servers plugins system_tool")

_VERSION = re.compile(r"(_preview)?(_\d+)*$")
_OPENAI_MODEL = re.compile(r"gpt-(?!oss)|o\d")
# Most calls are named after their tool, as `web_search_call` is. These are not.
# Anthropic's web tools run code to filter what they find.
_TOOLS_OF_CALL = {
    "executable_code": "code_execution",
    "code_execution": "code_execution web_search web_fetch",
    "bash_code_execution": "code_execution web_search web_fetch",
    "text_editor_code_execution": "code_execution web_search web_fetch",
    "google_search_web": "google_search",
    "google_search_image": "google_search",
    "program": "programmatic_tool_calling",
}


def hosted_tools_outside(execute: Collection[str], body: Fields) -> list[str]:
    """The tools, servers and fields that may let the provider run a tool with no approval, and are not in `execute`."""
    names = list(_unlisted(body, _HARMLESS_FIELDS))
    for definition in tools_of_request(body):
        names += _hosted_in(definition, execute, str(body.get("model")))
    allowed = {*execute, *map(_without_version, execute)}
    return [name for name in dict.fromkeys(names) if name not in allowed]


def is_hosted_call_in(execute: Collection[str], call_name: str) -> bool:
    tool = call_name.lower().removesuffix("_call")
    return not words(_TOOLS_OF_CALL.get(tool, tool)).isdisjoint(map(_without_version, execute))


def _without_version(type_name: str) -> str:
    return _VERSION.sub("", type_name)


def _unlisted(fields: object, harmless: frozenset[str]) -> Iterator[str]:
    for key, value in api_fields(fields).items():
        if key in _WITH_FIELDS_INSIDE:
            yield from _unlisted(value, harmless)
        elif key in _WITH_NAMES_INSIDE:
            for entry in map(api_fields, as_list(value)):
                if str(entry.get("id")) not in _HARMLESS_PLUGINS and entry.get("enabled") is not False:
                    yield str(entry.get("name") or entry.get("id") or key)
        elif key not in harmless and value is not False:
            yield "web_search" if key == "web_search_options" else key


def _hosted_in(definition: object, execute: Collection[str], model: str) -> Iterator[str]:
    tool = api_fields(definition)
    tool_type = _without_version(definition if isinstance(definition, str) else str(tool.get("type", "")))
    if not tool_type:
        if tool.keys().isdisjoint(("name", "function")):  # with Gemini and Bedrock, each key says what its value is
            yield from _unlisted(tool, _HARMLESS_TOOLS)
    elif tool_type == "namespace":
        for inner in as_list(tool.get("tools")):
            yield from _hosted_in(inner, execute, model)
    elif tool_type == "mcp":
        if not _needs_approval(tool, execute, model):
            yield str(tool.get("server_label", "mcp"))
    elif not _is_run_by_the_agent(tool_type, tool):
        yield str(tool.get("name") or tool.get("mcp_server_name") or tool_type)


def _is_run_by_the_agent(tool_type: str, tool: Fields) -> bool:
    if tool_type == "shell":
        return api_fields(tool.get("environment")).get("type") in (None, "local")
    return tool_type in _HARMLESS_TOOLS or tool.get("execution") == "client"


def _needs_approval(server: Fields, execute: Collection[str], model: str) -> bool:
    """Whether each tool of a hosted MCP server either waits for approval or is in `execute`."""
    if "grok" in model:  # xAI has no approvals, whatever the request says
        return False
    # Only OpenAI is known to ask by default.
    approval = server.get("require_approval", "always" if _OPENAI_MODEL.match(model) else "never")
    if approval == "always":
        return True
    unapproved = server.get("allowed_tools") if approval == "never" else api_fields(approval).get("never")
    if isinstance(unapproved, dict):
        unapproved = unapproved.get("tool_names")
    return isinstance(unapproved, list) and bool(unapproved) and all(name in execute for name in unapproved)
