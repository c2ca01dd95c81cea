"""Fills a target's corpus from the project's fixtures and examples, and its dictionary from the parsers' source."""

import hashlib
import json
import re
import sys
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
# As in src/lib.rs.
BREAK, REPEAT = "\f", "\x01"
LITERAL = re.compile(r'"((?:[^"\\\n]|\\.)*)"')


def texts(*patterns):
    return [file.read_text() for pattern in patterns for file in sorted(ROOT.glob(pattern))]


def cases(pattern):
    return [json.loads(line) for text in texts(pattern) for line in text.splitlines()]


def strings(value, keys=None):
    """The strings anywhere in a document, or only those below one of `keys`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from strings(inner, None if keys is None or key in keys else keys)
    elif isinstance(value, list):
        for inner in value:
            yield from strings(inner, keys)
    elif isinstance(value, str) and keys is None:
        yield value


def examples(pattern, keys=None):
    return list(strings([tomllib.loads(text) for text in texts(pattern)], keys))


def literals(*patterns):
    for text in texts(*patterns):
        for literal in LITERAL.findall(text):
            yield literal.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"').replace("\\\\", "\\")


def shell():
    yield from examples("daemon/guard/effects/catalogue/*.toml", {"stops", "passes"})
    yield from strings(cases("tests/verdicts/corpus/s*.jsonl"), {"command"})
    yield from literals("tests/verdicts/reading.rs")
    for text in texts("daemon/guard/shell/tests/*.txt"):
        yield from text.split("\n%%\n")
    yield f"a=x; {REPEAT}a=$a$a; {REPEAT}rm $a"
    yield f"echo {REPEAT}$(echo {REPEAT}x{REPEAT}){REPEAT}"
    readers = ["make wipe", "just wipe", "npm run clean", "./wipe.sh", "psql -f drop.sql", "git nuke"]
    files = [text for text in literals("tests/support/scene.rs") if "\n" in text]
    files.append('{"scripts": {"clean": "rm -rf build"}}')
    yield from (reader + BREAK + file for reader in readers for file in files)


def clauses():
    for case in cases("tests/verdicts/corpus/rules-*.jsonl"):
        yield BREAK.join([case["message"], "", next(strings(case, {"command"}), "rm src/main.rs")])
    for case in cases("daemon/guard/rules/tests/*.jsonl"):
        yield BREAK.join([case["message"], "\n".join(case["rules"]), "git push"])
    yield from literals("daemon/guard/rules/tests/*.rs")


def redactor():
    def fill(blank):
        alphabet = {"a": "q7Xw2Lp9ZkR4", "A": "Q7XW2LP5ZKR4", "x": "9f3a7c1e5b2d", "d": "8203946175"}[blank[1]]
        return (alphabet * 99)[: int(blank[2])]

    for example in examples("daemon/guard/secrets/rules.toml", {"removes", "keeps"}) + examples(
        "daemon/guard/secrets/tests/*.toml"
    ):
        yield re.sub(r"\{([aAxd])(\d+)\}", fill, re.sub("[«»]", "", example))


def transcripts():
    for payload in texts("daemon/world/hosts/tests/fixtures/*/*.json"):
        yield json.dumps(json.loads(payload))
    for text in texts("daemon/world/hosts/tests/fixtures/*/*.jsonl"):
        lines = text.splitlines(keepends=True)
        yield from ("".join(lines[start : start + count]) for start in range(len(lines)) for count in (1, 3))
    yield 'await tools.exec_command({ cmd: "ls \\u0041", workdir: `src`, tty: true, x: [1] })'


def patches():
    yield from (
        text
        for text in literals("tests/**/*.rs", "daemon/**/*.rs")
        if re.search(r"^(\+\+\+|\*\*\*) ", text, re.MULTILINE)
    )
    yield "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-a\n+b\n*** Delete File: .env\n*** End Patch\n"
    yield "diff --git a/src/a b/b\nold mode 100644\nnew mode 100755\nrename from src/a\nrename to b\n"
    yield "--- a/src/a\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-one\n-two\n"


def reports():
    for report in texts("client/tools/evidence/tests/fixtures/*"):
        yield json.dumps(json.loads(report)) if report.startswith(("{", "[")) else report
        yield report[:1000].encode("utf-16")
    commands = tomllib.loads(texts("daemon/memory/runners/commands.toml")[0])
    for form in tomllib.loads(texts("daemon/memory/runners/formats.toml")[0])["format"]:
        runner = next(
            entry for entry in commands["runner"] + commands["tasks"] if form["name"] in entry.get("prints", [])
        )
        command = max(strings(runner["examples"]), key=len)
        yield from (f"{output}{BREAK}{command} | tail -5" for output in strings(form, {"passes", "fails", "neither"}))
    yield from examples("daemon/memory/runners/[ef]*.toml", {"examples"})
    yield from (BREAK + command for command in literals("daemon/memory/runners/tests/*.rs"))
    yield from (log[-3000:] for log in texts("daemon/memory/savers/tests/logs/*"))


def answers():
    documents = [
        {"narrative": "Ported the importer.", "next": ["Run the suite"]},
        {"labels": [{"id": 2, "label": "rule", "words": "own commit"}, {"id": 6, "label": "lift", "lifts": ["R3"]}]},
        {"labels": [{"id": 7, "label": "rule", "words": "Always deploy"}], "done_when": {"id": 1, "words": "is green"}},
        {"decisions": [{"text": "Batch the rows", "id": 5}], "dead_ends": [{"text": "Streaming failed", "id": "[5]"}]},
        {"values": [{"name": "importer port", "value": "48213", "id": 3}, {"name": "mirror", "value": "mx-99120"}]},
        {"sha256": "HASH", "status": "failed", "quotes": ["FAILED\nerror: left", "tests\r\ntest"]},
        {
            "criteria": ["It works"],
            "risks": ["None"],
            "steps": [{"title": "Port it", "check": "cd a && cargo test"}],
            "evidence": "#1",
            "passed": False,
            "summary": "Looked.",
            "defects": ["Wrong."],
            "open": ["Docs"],
            "findings": [{"kind": "pitfall", "text": "Slow", "evidence": "cd a && cargo test"}],
        },
        {
            "choices": [{"message": {"content": "<think>a</think>b"}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 9, "completion_tokens": 2},
        },
        {
            "content": [{"type": "text", "text": "a"}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": 9, "cache_read_input_tokens": 1, "output_tokens": 2},
        },
    ]
    for document in documents:
        yield json.dumps(document)
        yield f"<think>So.</think> See [3]:\n```json\n{json.dumps(document)}\n```"
    yield "goal start Port it --check 'cargo test' --source a.md --replace"


def others():
    yield '[core]\n\tbare\n[remote "a\\"b"] ; note\n\turl = "x y" \\\n z\\t # note\n'
    yield 'Content-Length: 8\r\n\r\n{"id":1}'
    for version in (2, 3, 4):
        entry = bytes(60) + b"\0\1" + (b"\0a\0" if version == 4 else b"a\0")
        yield b"DIRC" + version.to_bytes(4) + (2).to_bytes(4) + entry * 2 + b"TREE" + bytes(24)
    for text in literals("client/tools/experiments/tests/*.rs"):
        yield BREAK.join([text, "x", "x=-9..9 y=0,1 p=bool", "sat\n((v0 #x01) (v1 (_ bv1 64)) (v2 true))"])
        yield BREAK.join(["x", "x", "x=1", text])


# For each target, its seeds and the folders of the code that it reaches.
TARGETS = {
    "shell": (shell, "daemon/guard/shell/src daemon/guard/effects/src"),
    "clauses": (clauses, "daemon/guard/rules"),
    "redactor": (redactor, "daemon/guard/secrets"),
    "transcripts": (transcripts, "daemon/world/hosts/src"),
    "patches": (patches, "client/tools/lab/src daemon/guard/effects/src"),
    "reports": (reports, "client/tools/evidence/src/report daemon/memory/runners"),
    "answers": (answers, "daemon/world/model/src daemon/memory/goals/src"),
    "others": (others, "client/tools/experiments/src"),
}


def dictionary(folders):
    words = {BREAK, REPEAT, "é", "İ", "日", "😀", "\u2028", "\u00a0", "\r\n", "4294967295", "18446744073709551615"}
    for folder in folders.split():
        for literal in literals(f"{folder}/**/*.rs", f"{folder}/*.toml"):
            words.update(literal.split(), [literal])
    entries = sorted(word.encode() for word in words if 0 < len(word.encode()) <= 24)
    return "".join('"' + "".join(f"\\x{byte:02x}" for byte in entry) + '"\n' for entry in entries)


def main(target):
    seeds, folders = TARGETS[target]
    corpus = HERE / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in seeds():
        content = seed if isinstance(seed, bytes) else seed.encode()
        (corpus / hashlib.sha1(content).hexdigest()).write_bytes(content)
    corpus.with_suffix(".dict").write_text(dictionary(folders))


if __name__ == "__main__":
    main(sys.argv[1])
