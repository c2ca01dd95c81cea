"""Each real host in a scratch home, connected by `longhaulctl setup` and driven by a scripted model."""

from __future__ import annotations

import json
import os
import uuid

from model_server import ModelServer, say, tool, with_tokens
from stage import Stage, wait_until

KEY = "made-up-key-for-the-scripted-model"


class Agent(Stage):
    """A host provides `configure`, `command`, `shell`, `read_file`, `write_file`, `own_tool` and `compact`."""

    HOST = PROGRAM = None

    def setUp(self):
        super().setUp()
        self.model = ModelServer()
        self.addCleanup(self.model.server_close)
        self.addCleanup(self.model.shutdown)
        self.program = os.environ[self.PROGRAM]
        self.environment["PATH"] += f":{os.path.dirname(self.program)}"
        self.configure()
        self.run_program("longhaulctl", "setup", self.HOST, "--yes")

    def write(self, name, content):
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))
        return file

    def headless(self, prompt, *steps, options=(), check=True):
        """Each run goes on with the same session."""
        self.model.steps = list(steps)
        return self.run_program(*self.command(prompt, bool(self.model.requests), options), check=check)

    def converse(self, prompt, script):
        """One run, whose steps a generator yields. It goes on at the model's next request, while the host waits."""
        failures = []

        def next_step(_):
            try:
                step = next(script, None)
            except Exception as failure:  # noqa: BLE001 - It is raised again in the test's own thread.
                failures.append(failure)
                step = None
            self.model.steps += [next_step] if step else []
            return step or say("done")

        self.headless(prompt, next_step)
        if failures:
            raise failures[0]
        self.assertEqual(self.model.steps, [], "the host ended before the script did")

    def submit(self, pane, prompt):
        """Some hosts take an Enter that comes too soon for part of a paste, so it is pressed until the model hears."""
        self.tmux("send-keys", "-t", pane, "-l", prompt)
        self.see(pane, prompt)
        wait_until(
            lambda: self.model.requests or self.tmux("send-keys", "-t", pane, "Enter"), lambda: self.screen(pane), 1
        )


class ClaudeCode(Agent):
    HOST, PROGRAM = "claude-code", "CLAUDE_CODE"

    def configure(self):
        self.session = str(uuid.uuid4())
        self.environment |= {
            "ANTHROPIC_BASE_URL": self.model.address,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            # Claude Code lets root bypass permissions only when told that the machine is disposable.
            "IS_SANDBOX": "1",
        }
        first_run = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        self.write(".claude.json", first_run)
        self.settings = self.write(".claude/settings.json", {"skipDangerousModePermissionPrompt": True})

    def command(self, prompt, resumes, options):
        which = "--resume" if resumes else "--session-id"
        return [self.program, "--dangerously-skip-permissions", which, self.session, *options, "-p", prompt]

    def shell(self, command):
        return tool("Bash", command=command)

    def read_file(self, file, lines=None):
        return tool("Read", file_path=str(file), **({"limit": lines} if lines else {}))

    def write_file(self, file, line):
        return tool("Write", file_path=str(file), content=f"{line}\n")

    def own_tool(self, name, **arguments):
        return tool(f"mcp__longhaul__{name}", **arguments)

    def compact(self):
        self.headless("/compact")
        self.headless("What is left?")


class Codex(Agent):
    """On its default model, which calls each tool from a script."""

    HOST, PROGRAM = "codex", "CODEX"
    MODEL = ""
    UNSANDBOXED = "--dangerously-bypass-approvals-and-sandbox"

    def configure(self):
        self.environment["MODEL_KEY"] = KEY
        lines = [
            f'{self.MODEL}model_provider = "scripted"\ncheck_for_update_on_startup = false',
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{self.model.address}/v1"',
            # As with OpenAI's own service, the model can browse. Each such request comes to the scripted server.
            "supports_standalone_web_search = true",
            'env_key = "MODEL_KEY"\nwire_api = "responses"\n[analytics]\nenabled = false',
            f'[projects."{self.project}"]\ntrust_level = "trusted"\n',
        ]
        self.settings = self.write(".codex/config.toml", "\n".join(lines))

    def command(self, prompt, resumes, options):
        return [self.program, "exec", self.UNSANDBOXED, *options, *(["resume", "--last"] if resumes else []), prompt]

    def script(self, name, argument, part=""):
        return tool("exec", text=f"text((await tools.{name}({json.dumps(argument)})){part})")

    def shell(self, command, **options):
        return self.script("exec_command", {"cmd": command, **options}, ".output")

    def read_file(self, file, lines=None):
        return self.shell(f"sed -n 1,{lines}p {file}" if lines else f"cat {file}")

    def write_file(self, file, line):
        return self.patch(f"*** Begin Patch\n*** Add File: {file}\n+{line}\n*** End Patch")

    def patch(self, text):
        return self.script("apply_patch", text)

    def own_tool(self, name, **arguments):
        return self.script(f"mcp__longhaul__{name}", arguments)

    def compact(self):
        self.headless("What is left?", with_tokens(990_000, self.shell("true")))


class CodexDirect(Codex):
    """On the one model that calls its tools directly."""

    MODEL = 'model = "gpt-5.5"\n'

    def shell(self, command, **options):
        return tool("exec_command", cmd=command, **options)

    def patch(self, text):
        return tool("apply_patch", text=text)

    def own_tool(self, name, **arguments):
        return tool(f"mcp__longhaul__{name}", **arguments)


class Gemini(Agent):
    HOST, PROGRAM = "gemini", "GEMINI"
    SETTINGS = (
        ("security", {"auth": {"selectedType": "gemini-api-key"}}),
        ("general", {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}),
        ("privacy", {"usageStatisticsEnabled": False}),
    )

    def configure(self):
        self.environment |= {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.model.address}
        self.settings = self.write(".gemini/settings.json", dict(self.SETTINGS))

    def command(self, prompt, resumes, options):
        resume = ["--resume", "latest"] if resumes else []
        return [self.program, "--skip-trust", "--yolo", *resume, *options, "-p", prompt]

    def shell(self, command, **options):
        return tool("run_shell_command", command=command, **options)

    def read_file(self, file, lines=None):
        return tool("read_file", file_path=str(file), **({"start_line": 1, "end_line": lines} if lines else {}))

    def write_file(self, file, line):
        return tool("write_file", file_path=str(file), content=f"{line}\n")

    def own_tool(self, name, **arguments):
        return tool(f"mcp_longhaul_{name}", **arguments)

    def compact(self):
        self.headless("What is left?", with_tokens(700_000, self.shell("true")))


class Pi(Agent):
    HOST, PROGRAM = "pi", "PI"

    def configure(self):
        self.environment |= {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}
        models = [{"id": name, "contextWindow": 100_000, "reasoning": True} for name in ("large", "small")]
        provider = {"baseUrl": f"{self.model.address}/v1", "api": "openai-completions", "apiKey": KEY, "models": models}
        self.write(".pi/agent/models.json", {"providers": {"scripted": provider}})
        settings = {"defaultProvider": "scripted", "defaultModel": "large", "enableInstallTelemetry": False}
        settings |= {"compaction": {"keepRecentTokens": 20}, "retry": {"enabled": False}}
        self.settings = self.write(".pi/agent/settings.json", settings)

    def command(self, prompt, resumes, options):
        return [self.program, *(["--continue"] if resumes else []), *options, "-p", prompt]

    def shell(self, command):
        return tool("bash", command=command)

    def read_file(self, file, lines=None):
        return tool("read", path=str(file), **({"limit": lines} if lines else {}))

    def write_file(self, file, line):
        return tool("write", path=str(file), content=f"{line}\n")

    def own_tool(self, name, **arguments):
        return tool(name, **arguments)

    def compact(self):
        self.headless("What is left?", with_tokens(95_000, self.shell("true")), say("Nothing."))
