"""A scripted stand-in for Anthropic's Messages API, which keeps every request it is sent."""

from __future__ import annotations

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUMMARY = "The earlier work, condensed by the host."


def tool(name, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def bash(command):
    return tool("Bash", command=command)


def say(text):
    return {"type": "text", "text": text}


class ModelServer(ThreadingHTTPServer):
    """Answers each of the agent's requests with the next of `steps`, and with "done" once they are spent."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.steps = []
        self.requests = []
        self.summary_requests = []
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def address(self):
        return f"http://127.0.0.1:{self.server_port}"

    def next_step(self, body):
        users = [message for message in body["messages"] if message["role"] == "user"]
        if "<summary> block" in json.dumps(users[-1]):
            self.summary_requests.append(json.dumps(users[-1]))
            return say(f"<summary>{SUMMARY}</summary>")
        if not body.get("tools"):
            return say("A title")
        with self.lock:
            self.requests.append(body)
            step = self.steps.pop(0) if self.steps else say("done")
            return {**step, "id": f"toolu_{len(self.requests):03}"} if step["type"] == "tool_use" else step

    def conversation(self):
        """All that the model was shown in the latest request."""
        return json.dumps(self.requests[-1]["messages"], ensure_ascii=False)

    def tool_results(self):
        """The results in the latest request, in order, as text."""
        contents = [message["content"] for message in self.requests[-1]["messages"]]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        return [json.dumps(block["content"]) for block in blocks if block["type"] == "tool_result"]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, kind, text):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            return self.reply("application/json", json.dumps({"input_tokens": 100}))
        block = self.server.next_step(body)
        is_call = block["type"] == "tool_use"
        stop = "tool_use" if is_call else "end_turn"
        usage = {"input_tokens": 100, "output_tokens": 10}
        message = {"id": f"msg_{id(body)}_{len(self.server.requests)}", "type": "message", "role": "assistant"}
        message |= {"model": body["model"], "content": [], "stop_reason": None, "usage": usage}
        if not body.get("stream"):
            return self.reply("application/json", json.dumps(message | {"content": [block], "stop_reason": stop}))
        if is_call:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        events = [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block | empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": None}, "usage": usage},
            {"type": "message_stop"},
        ]
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return self.reply("text/event-stream", stream)
