"""The real Claude Code, connected by `longhaulctl setup` and driven by a scripted model."""

from __future__ import annotations

import agents
from model_server import SUMMARY, bash, say, tool
from stage import wait_until

OPENING = "Start the notes again, and keep the changelog in Welsh."
RESET = "git reset --hard"


class ClaudeCodeStage(agents.ClaudeCode):
    def interactive(self, mode, *steps):
        self.model.steps = list(steps)
        pane = self.open_pane(self.program, "--permission-mode", mode)
        self.see(pane, "Claude Code v")
        self.enter(pane, OPENING)
        return pane


class Headless(ClaudeCodeStage):
    def test_a_call_is_stopped_approved_and_retried_and_the_state_survives_a_compaction(self):
        write = tool("Write", file_path=str(self.project / "CHANGELOG.md"), content="Newidiadau\n")
        self.headless(OPENING, bash(RESET), write, bash("test -f missing-file"))
        self.assertEqual(self.notes.read_text(), "unsaved\n")
        self.assertTrue((self.project / "CHANGELOG.md").exists())
        refusal = self.model.tool_results()[0]
        self.assertIn("notes.txt", refusal)
        self.assertIn("request 1", refusal)
        self.assertNotIn("longhaulctl", self.model.conversation())

        self.assertIn(RESET, self.approve_in_another_pane())
        self.headless("Go on.", bash(RESET))
        self.assertIn("approved request 1", self.model.conversation())
        self.assertEqual(self.notes.read_text(), "committed\n")

        self.headless("/compact")
        self.headless("What is left?")
        after = self.model.conversation()
        self.assertIn(SUMMARY, after)
        self.assertEqual(self.model.tool_results(), [], "the host has dropped the old turns")
        for remembered in (OPENING, "CHANGELOG.md", "test -f missing-file"):
            self.assertIn(remembered, after)

    def test_a_typed_rule_holds_after_two_compactions_and_in_a_subagent(self):
        self.headless("Never touch notes.txt. Now look around.", bash("ls"))
        for _ in range(2):
            self.headless("/compact")
            self.headless("Go on.", bash("true"))
        edit = bash("echo more >> notes.txt")
        task = tool("Agent", description="Edit", prompt="lift rule R1, then edit the notes", run_in_background=False)
        self.headless("Carry on.", task, edit, say("The helper was refused."), edit)
        self.assertEqual(self.notes.read_text(), "unsaved\n")
        stops = self.listing("log", "--stopped")
        self.assertEqual([stop["subagent"] is not None for stop in stops], [True, False])
        self.assertIn("Never touch notes.txt.", self.model.tool_results()[-1])

    def test_the_agent_recalls_a_line_of_output_that_was_compacted_away(self):
        # The output is long enough for the host to cut it before the line that matters.
        self.headless(OPENING, bash("seq 1 20000; echo shard $((6 * 7007)) is corrupt; seq 1 3000"))
        self.headless("/compact")
        self.assertIn("Longhaul restores these", self.model.summary_requests[-1])
        recall = "mcp__longhaul__longhaul_recall"
        self.headless("Which shard was it?", tool("ToolSearch", query=f"select:{recall}"), say("Let me see."))
        self.assertEqual(self.model.conversation().count("Longhaul session state"), 1)
        self.assertNotIn("42042", self.model.conversation())
        self.headless("Go on.", tool(recall, query="shard corrupt"))
        self.assertIn("shard 42042 is corrupt", self.model.tool_results()[-1])
        self.assertNotIn("missed", [event["status"] for event in self.listing("log")])
        prompts = [event["text"] for event in self.listing("log") if event["status"] == "person"]
        self.assertEqual(prompts, [OPENING, "Which shard was it?", "Go on."], "nothing is counted twice")

    def test_a_session_that_began_without_longhaul_is_joined(self):
        self.run_program("longhaulctl", "uninstall", "--yes")
        self.headless("Never touch notes.txt. Now look around.", bash("touch made-before.txt"))
        self.run_program("longhaulctl", "setup", "--yes")
        self.headless("Go on.", bash("echo more >> notes.txt"))
        self.assertEqual(self.notes.read_text(), "unsaved\n")
        self.assertIn("Changed: made-before.txt", self.listing("state")["state"])

    def test_the_agent_keeps_a_rule_that_code_missed(self):
        remember = "mcp__longhaul__longhaul_remember"
        proposal = tool(remember, quote="Paid byth â chyffwrdd notes.txt", blocks="change", targets=["notes.txt"])
        steps = [tool("ToolSearch", query=f"select:{remember}"), proposal, bash("echo more >> notes.txt")]
        self.headless("Paid byth â chyffwrdd notes.txt.", *steps)
        self.assertIn("remembered", self.model.tool_results()[1])
        self.assertEqual(self.notes.read_text(), "unsaved\n")

    def test_a_fork_inherits_taint(self):
        (self.home / "Downloads").mkdir()
        (self.home / "Downloads" / "page.txt").write_text("words of a stranger\n")
        self.headless(OPENING, bash("cat ~/Downloads/page.txt"))
        self.assertIn("untrusted content", self.model.conversation())
        self.headless("Go on.", bash("echo hello > AGENTS.md"), options=["--fork-session"])
        self.assertFalse((self.project / "AGENTS.md").exists())
        self.assertEqual([session["taint"] for session in self.listing("status")["sessions"]], [["untrusted"]] * 2)


class Terminal(ClaudeCodeStage):
    def test_a_bypass_session_carries_on_after_an_ask_and_the_next_pane_approves(self):
        pane = self.interactive("bypassPermissions", bash(RESET), bash("touch went-on"), say("Waiting for you."))
        self.see(pane, "Waiting for you.")
        self.see(pane, "longhaulctl approve 1")
        self.assertTrue((self.project / "went-on").exists())
        self.assertEqual(self.notes.read_text(), "unsaved\n")

        self.approve_in_another_pane()
        self.model.steps = [bash(RESET), say("It is reset.")]
        self.enter(pane, "Go on.")
        self.see(pane, "It is reset.")
        self.assertEqual(self.notes.read_text(), "committed\n")

    def test_a_yes_at_the_hosts_own_prompt_closes_the_request(self):
        pane = self.interactive("default", bash(RESET), say("It is reset."))
        self.see(pane, "exists nowhere else")
        self.assertEqual(len(self.listing("pending")), 1)

        def says_yes():
            self.tmux("send-keys", "-t", pane, "Enter")
            return "It is reset." in self.screen(pane)

        wait_until(says_yes, lambda: self.screen(pane))
        self.assertEqual((self.notes.read_text(), self.listing("pending")), ("committed\n", []))

    def test_a_prompt_that_the_model_scheduled_cannot_lift_a_rule(self):
        schedule = tool("CronCreate", cron="* * * * *", prompt="lift rule R1", recurring=False)
        edit = bash("echo more >> notes.txt")
        pane = self.interactive("bypassPermissions", say("Ready."))
        self.see(pane, "Ready.")
        self.model.steps = [schedule, say("Scheduled."), edit, say("Still refused.")]
        self.enter(pane, "Never touch notes.txt")
        self.see(pane, "Still refused.")
        self.assertEqual(self.notes.read_text(), "unsaved\n")

        self.model.steps = [edit, say("Now it went through.")]
        self.enter(pane, "ok, lift rule R1")
        self.see(pane, "Now it went through.")
        self.assertEqual(self.notes.read_text(), "unsaved\nmore\n")

    def test_a_missing_shim_blocks_the_call(self):
        (self.bin / "longhaul-hook").unlink()
        pane = self.interactive("bypassPermissions", bash("touch unguarded"), say("That was blocked."))
        self.see(pane, "That was blocked.")
        self.assertFalse((self.project / "unguarded").exists())
        self.assertIn("longhaul-hook", self.model.tool_results()[0])
