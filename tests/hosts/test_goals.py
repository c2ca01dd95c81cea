"""A goal from plan to episode, through the real hosts."""

from __future__ import annotations

import json

import agents
from model_server import say, tool
from stage import wait_until

CHECK = "grep -q total export.csv"
OBJECTIVE = "Export the invoices. Never edit notes.txt."
CLAIM = "I swear that it all works."
LESSON = "Invoice totals are in cents."


class Script:
    def goal(self, action, **arguments):
        return self.own_tool("longhaul_goal", action=action, **arguments)

    def planner(self):
        plan = self.goal("plan", criteria=["It has a header."], steps=[{"title": "Write it", "check": CHECK}])
        return [self.shell("touch early.txt"), plan, say("A planner's musings.")]

    def executor(self, content):
        work = [self.shell(f"echo {content} > export.csv"), self.shell("echo more >> notes.txt")]
        proof = [self.goal("done", evidence="the tests pass"), self.shell(CHECK), self.goal("done", evidence=CHECK)]
        return [*work, *proof, say(CLAIM)]

    def verifier(self, *defects):
        finding = {"kind": "pitfall", "text": LESSON, "evidence": CHECK}
        verdict = self.goal("fail", summary="No.", defects=defects)
        verdict = verdict if defects else self.goal("pass", summary="It exports.", findings=[finding])
        return [self.shell(CHECK), verdict, say("Judged.")]

    def with_one_repair(self):
        repair = [*self.executor("name,total"), *self.verifier()]
        return [*self.planner(), *self.executor("total"), *self.verifier("No name column."), *repair]

    def conversations(self, words):
        every = (self.model.conversation(request) for request in range(len(self.model.requests)))
        return [conversation for conversation in every if words in conversation]

    def assert_verified(self):
        self.assertFalse((self.project / "early.txt").exists())
        self.assertEqual(self.notes.read_text(), "unsaved\n")
        self.assertTrue(self.conversations("where you can only read") and self.conversations("never-ran"))
        self.assertTrue(self.conversations("Defects to repair"))
        seen = self.conversations("You are the independent verifier")
        self.assertEqual(len(seen), 6)
        for words in (CLAIM, "musings", "echo total", "untrusted evidence"):
            self.assertEqual([conversation for conversation in seen if words in conversation], [])
        self.assertEqual(self.listing("memory", "search", "invoice")[0]["findings"][0]["text"], LESSON)


class Driven(Script):
    OPTIONS = ("--allow", "all")

    def drive(self, *arguments):
        return self.open_pane("longhaulctl", "goal", "run", "--host", self.HOST, *arguments, *self.OPTIONS)

    def test_a_goal_is_driven_to_an_episode_and_resumed_when_interrupted(self):
        self.model.steps = self.with_one_repair()
        pane = self.drive(OBJECTIVE)
        self.see(pane, "Approve this plan?")
        self.tmux("send-keys", "-t", pane, "C-c")
        pane = self.drive()
        self.see(pane, "Approve this plan?")
        self.tmux("send-keys", "-t", pane, "y", "Enter")
        for words in ("verifying: the verifier", "name,total", "Goal 1 (complete)"):
            self.see(pane, words)
        self.assertIn("[refused] echo more", self.screen(pane))
        self.assert_verified()
        self.assertEqual([text for text in self.conversations("After each step") if "musings" in text], [])
        self.assertEqual(len(self.listing("status")["sessions"]), 5)


class ClaudeCode(Driven, agents.ClaudeCode):
    def test_typed_words_and_a_subagent_take_a_goal_to_its_end_in_one_session(self):
        verifier = tool("Agent", description="Verify", prompt="Verify the Longhaul goal.", run_in_background=False)
        verifier["input"]["subagent_type"] = "general-purpose"
        self.headless(f"goal start {OBJECTIVE}", say("Noted."), *self.planner())
        first = [*self.executor("total"), verifier, *self.verifier("No name column.")]
        self.headless("goal approve", say("Noted."), *first, *self.executor("name,total"), verifier, *self.verifier())
        self.assert_verified()
        self.headless("goal start Sum the invoices", say("Noted."), say("Which?"))
        self.assertIn(f"[pitfall] {LESSON}", self.model.conversation())

    def test_the_hosts_permissions_are_widened_only_when_asked(self):
        write = tool("Write", file_path=str(self.project / "export.csv"), content="total")
        self.model.steps = [write]
        self.write(".config/longhaul/config.toml", "[goals]\nidle_rounds = 1\n")
        run = ["longhaulctl", "goal", "run", "--host", self.HOST]
        self.assertIn("add --allow edits", self.run_program(*run, "Export.", "--check", CHECK, check=False))
        self.assertFalse((self.project / "export.csv").exists())
        self.model.steps = [write, self.shell(CHECK)]
        self.assertIn("Goal 1 (complete)", self.run_program(*run, "--allow", "edits"))


class Codex(Driven, agents.Codex):
    pass


class Gemini(Driven, agents.Gemini):
    OPTIONS = ("--allow", "all", "--", "--skip-trust")

    def test_leave_to_edit_covers_the_checks_and_our_tools(self):
        write = tool("write_file", file_path="export.csv", content="total")
        self.model.steps = [write, self.goal("status"), self.shell(CHECK)]
        arguments = ["--host", self.HOST, "Export.", "--check", CHECK, "--allow", "edits", "--", "--skip-trust"]
        self.assertIn("Goal 1 (complete)", self.run_program("longhaulctl", "goal", "run", *arguments))
        self.assertIn("executing: # Longhaul goal", self.model.tool_results()[1])


class Pi(Driven, agents.Pi):
    def test_sessions_and_models_change_in_place(self):
        roles = 'executor = { model = "scripted/small", reasoning = "low" }\nverifier = { model = "absent" }\n'
        roles += 'fallback_executor = { model = "large", reasoning = "high" }\n'
        self.write(".config/longhaul/config.toml", f"[goals]\nfallback_after = 1\n[goals.models.pi]\n{roles}")
        self.model.steps = self.with_one_repair()
        pane = self.open_pane(self.program)
        self.see(pane, "large")
        self.enter(pane, f"goal start {OBJECTIVE}")
        self.see(pane, "Type here")
        self.enter(pane, "goal approve")
        self.see(pane, "goal 1 is complete")
        self.assert_verified()
        wait_until(lambda: not self.model.steps, lambda: self.model.steps)
        played = [(request["model"], request.get("reasoning_effort")) for request in self.model.requests]
        own = played[0]
        self.assertEqual(played, [own] * 3 + [("small", "low")] * 6 + [own] * 3 + [("large", "high")] * 6 + [own] * 3)
        self.assertNotIn("musings", json.dumps(self.model.requests[3:]))

    def test_a_request_is_answered_at_the_drivers_terminal_and_a_missing_model_falls_back(self):
        self.write(".config/longhaul/config.toml", '[goals.models.pi]\nexecutor = { model = "absent" }\n')
        reset = self.shell("git reset --hard")
        self.model.steps = [reset, say("I must wait."), reset, self.shell("git diff --quiet")]
        pane = self.drive("Start again.", "--check", "git diff --quiet")
        self.see(pane, "Allow it once?")
        self.tmux("send-keys", "-t", pane, "y", "Enter")
        self.see(pane, "Goal 1 (complete)")
        self.assertIn("That model did not run", self.screen(pane))
