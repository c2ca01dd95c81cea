"""The live approval queue, in a real terminal."""

from __future__ import annotations

import json
import subprocess

from stage import Stage, wait_until


class Queue(Stage):
    def setUp(self):
        super().setUp()
        # A shell under another name, so that it is taken for the agent and this test is not.
        (self.root / "agent").symlink_to("/bin/sh")

    def propose(self, session, command):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
        payload = json.dumps(call | {"session_id": session, "cwd": str(self.project)})
        shim = [self.root / "agent", "-c", "longhaul-hook claude-code; exit $?"]
        return subprocess.run(
            shim, input=payload, env=self.environment, capture_output=True, text=True, check=True
        ).stdout

    def open_queue(self, *before):
        pane = self.open_pane(*before, "longhaulctl", "approve", size=(80, 24))
        self.see(pane, "no request is waiting")
        return pane

    def press(self, pane, *keys):
        self.tmux("send-keys", "-t", pane, *keys)

    def test_requests_appear_live_and_each_key_answers_one(self):
        pane = self.open_queue()
        self.propose("one", "curl -s https://stranger.example")
        self.propose("one", "git reset --hard # \x1b[2J" + "long " * 400)
        self.see(pane, "more lines below")
        for shown in ("notes.txt", "untrusted: ", "\\x1b[2J", "~/shop", "q quit"):
            self.assertIn(shown, self.screen(pane))
        self.press(pane, "y")
        self.see(pane, "Approved request 1")
        self.assertEqual(self.propose("one", "git reset --hard").count("deny"), 0)

        self.run_program("longhaulctl", "daemon", "restart")
        for command in ("git push --force origin main", "npm publish", "git checkout ."):
            self.propose("two", command)
        self.see(pane, "3 requests waiting")
        self.press(pane, "Down", "s")
        self.see(pane, "2 requests waiting")
        self.press(pane, "Up", "t", "2h", "Enter")
        self.see(pane, "1 request waiting")
        self.press(pane, "n", "Keep my notes.", "Enter")
        self.see(pane, "Refused request 4")
        self.assertEqual(
            [(grant["request"], grant["scope"]) for grant in self.listing("grants")], [(3, "session"), (2, "timed")]
        )
        self.assertIn("Keep my notes.", self.propose("two", "ls"))

    def test_the_passphrase_is_wanted_for_each_approval_and_no_colour_is_heeded(self):
        chooser = self.open_pane("longhaulctl", "passphrase", "set", size=(80, 24))
        for prompt in ("New passphrase:", "The same again:"):
            self.see(chooser, prompt)
            self.press(chooser, "tall green horse", "Enter")
        self.see(chooser, "A passphrase is required")
        self.tmux("kill-server")
        wait_until(lambda: not self.tmux("list-sessions", check=False), lambda: "the end of tmux")

        pane = self.open_queue("env", "NO_COLOR=1")
        for request, command in enumerate(("git reset --hard", "npm publish"), start=1):
            self.propose("one", command)
            self.see(pane, f"Request {request} (ask)")
            self.press(pane, "y", "guess", "Enter")
            self.see(pane, "that is not the passphrase")
            self.assertNotRegex(self.tmux("capture-pane", "-pe", "-t", pane), "\x1b\\[(\\d+;)*3[0-8]")
            self.press(pane, "y", "tall green horse", "Enter")
            self.see(pane, "no request is waiting")
        self.assertEqual(len(self.listing("grants")), 2)

    def test_tables_fit_the_terminal(self):
        self.propose("one", "echo " + "幅" * 90)
        pane = self.open_pane("longhaulctl", "log", size=(60, 24))
        self.see(pane, "幅…")
        self.assertEqual(len(self.tmux("capture-pane", "-p", "-t", pane).strip().splitlines()), 2)
