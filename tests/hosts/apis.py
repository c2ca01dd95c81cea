"""How each model API words a step. An answer is a list of events, or one object when it is not streamed."""

from __future__ import annotations

import json


class Anthropic:
    PATH, END = "/v1/messages", ""

    def messages(self, body):
        return body["messages"]

    def results(self, body):
        contents = [message["content"] for message in body["messages"]]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        return [block["content"] for block in blocks if block["type"] == "tool_result"]

    def summary(self, request, text):
        users = [message for message in request.body["messages"] if message["role"] == "user"]
        return "<summary> block" in json.dumps(users[-1]) and f"<summary>{text}</summary>"

    def is_aside(self, request):
        return not request.body.get("tools")

    def answer(self, request, step):
        is_call = step["type"] == "tool_use"
        block = {key: step[key] for key in (("type", "id", "name", "input") if is_call else ("type", "text"))}
        stop = "tool_use" if is_call else "end_turn"
        usage = {"input_tokens": step["tokens"], "output_tokens": 10}
        message = {"id": f"msg_{step['id']}", "type": "message", "role": "assistant"}
        message |= {"model": request.body["model"], "content": [], "stop_reason": None, "usage": usage}
        if not request.body.get("stream"):
            return message | {"content": [block], "stop_reason": stop}
        if is_call:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block | empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": None}, "usage": usage},
            {"type": "message_stop"},
        ]


class Responses:
    PATH, END = "/v1/responses", ""

    def messages(self, body):
        return body["input"]

    def results(self, body):
        return [item["output"] for item in body["input"] if item.get("type", "").endswith("_call_output")]

    def summary(self, request, text):
        return '"compaction"' in request.headers.get("x-codex-turn-metadata", "") and text

    def is_aside(self, request):
        return "format" in (request.body.get("text") or {})

    def answer(self, _, step):
        if step["type"] == "text":
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step["text"]}]}
        elif "text" in step["input"] and step["name"] in ("exec", "apply_patch"):
            item = {"type": "custom_tool_call", "name": step["name"], "input": step["input"]["text"]}
        else:
            *namespace, name = step["name"].rsplit("__", 1)
            item = {"type": "function_call", "name": name, "arguments": json.dumps(step["input"])}
            item |= {"namespace": namespace[0]} if namespace else {}
        usage = {"input_tokens": step["tokens"], "output_tokens": 10, "total_tokens": step["tokens"] + 10}
        return [
            {"type": "response.created", "response": {"id": step["id"]}},
            {"type": "response.output_item.done", "item": item | {"call_id": step["id"]}},
            {"type": "response.completed", "response": {"id": step["id"], "usage": usage}},
        ]


class Chat:
    PATH, END = "/chat/completions", "data: [DONE]\n\n"

    def messages(self, body):
        return body["messages"]

    def results(self, body):
        return [message["content"] for message in body["messages"] if message["role"] == "tool"]

    def summary(self, request, text):
        return self.is_aside(request) and "summarization" in json.dumps(request.body["messages"][0]) and text

    def is_aside(self, request):
        return not request.body.get("tools")

    def answer(self, request, step):
        delta = {"role": "assistant", "content": step.get("text", "")}
        delta |= {"reasoning_content": step["reasoning"]} if "reasoning" in step else {}
        if step["type"] == "tool_use":
            function = {"name": step["name"], "arguments": json.dumps(step["input"])}
            delta["tool_calls"] = [{"index": 0, "id": step["id"], "type": "function", "function": function}]
        finish = "tool_calls" if step["type"] == "tool_use" else "stop"
        usage = {"prompt_tokens": step["tokens"], "completion_tokens": 10, "total_tokens": step["tokens"] + 10}
        if not request.body.get("stream"):
            return {"choices": [{"index": 0, "message": delta, "finish_reason": finish}], "usage": usage}
        chunk = {"id": step["id"], "object": "chat.completion.chunk", "created": 0, "model": request.body["model"]}
        return [
            chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
            chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
        ]


class Gemini:
    PATH, END = "generatecontent", ""

    def messages(self, body):
        return body["contents"]

    def results(self, body):
        parts = [part for content in body["contents"] for part in content["parts"]]
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]

    def summary(self, request, text):
        is_asked = self.is_aside(request) and "state_snapshot" in json.dumps(request.body)
        return is_asked and f"<state_snapshot>{text}</state_snapshot>"

    def is_aside(self, request):
        return ":stream" not in request.path

    def answer(self, request, step):
        is_call = step["type"] == "tool_use"
        part = {"functionCall": {"name": step["name"], "args": step["input"]}} if is_call else {"text": step["text"]}
        answer = {
            "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": step["tokens"], "totalTokenCount": step["tokens"] + 10},
        }
        return answer if self.is_aside(request) else [answer]


ALL = [Anthropic(), Responses(), Chat(), Gemini()]
