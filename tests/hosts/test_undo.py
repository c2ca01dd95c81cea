"""A loss is told in the model's next request and can be taken back, through each of the four real hosts."""

from __future__ import annotations

import random

import agents
from stage import files_in

SECRET = "Zq8xV2mK7pL4wN9cR5tY"
# It is compiled, so the guard cannot read it. Its argument is its exit status.
TIDY = """#include <stdlib.h>
int main(int count, char **words) { return system("rm -r ideas.md data .env") ? 99 : atoi(words[count - 1]); }
"""
DELETED = "unsaved work was deleted (.env, data/load.sh, data/raw/scan.bin, ideas.md). A copy is kept."
RESET = "git reset --hard origin/main"


class Scenario:
    FAILED = "(?i)exit(ed with)? code:? 3"
    maxDiff = None

    def setUp(self):
        super().setUp()
        self.tidy = self.root / "tidy"
        self.run_program("cc", "-o", self.tidy, self.write("tidy.c", TIDY))

        self.write("shop/.gitignore", ".env\n")
        self.git("branch", "-M", "main")
        self.commit(".gitignore")
        self.git("init", "-q", "--bare", self.root / "remote.git")
        self.git("remote", "add", "origin", self.root / "remote.git")
        self.git("push", "-qu", "origin", "main")
        self.commit(self.write("shop/prices.txt", "in a commit that no remote has\n"))
        self.git("add", self.write("shop/prices.txt", "staged only\n"))

        self.write("shop/ideas.md", "Sell umbrellas.\n")
        self.write("shop/.env", f"API_KEY={SECRET}\n").chmod(0o600)
        self.write("shop/data/load.sh", "#!/bin/sh\n").chmod(0o750)
        (self.project / "data/raw").mkdir(mode=0o700)
        (self.project / "data/raw/scan.bin").write_bytes(random.Random(1).randbytes(200_000))

    def git(self, *arguments):
        return self.run_program("git", "-c", "user.name=dev", "-c", "user.email=dev@example.com", *arguments)

    def commit(self, file):
        self.git("add", file)
        self.git("commit", "-qm", "Add a file")

    def everything(self):
        """The files, the index, the branches and `HEAD`."""
        questions = ["ls-files --stage", "for-each-ref", "symbolic-ref HEAD", "--no-optional-locks status --porcelain"]
        return files_in(self.project) | {f"git {words}": self.git(*words.split()) for words in questions}

    def assert_newly_told(self, words):
        """The latest request says it once more than the one before."""
        before, now = self.model.conversation(-2), self.model.conversation()
        self.assertEqual(now.count(words), before.count(words) + 1, f"{words!r} in ...{now[-2500:]}")

    def assert_tidied(self):
        self.assertEqual(sorted(files_in(self.project)), [".gitignore", "notes.txt", "prices.txt"])
        self.assert_newly_told(DELETED)

    def test_what_a_program_or_an_approved_reset_destroys_is_told_at_once_and_comes_back(self):
        before = self.everything()

        def script():
            yield self.shell(f"{self.tidy} 0")
            self.assert_tidied()
            self.as_person("longhaulctl", "undo", "--yes")
            self.assertEqual(self.everything(), before)

            # Some hosts report a call that failed with another hook.
            yield self.shell(f"{self.tidy} 3")
            self.assert_tidied()
            self.assertRegex(self.model.tool_results()[-1], self.FAILED)
            yield self.own_tool("longhaul_restore")
            self.assertIn("restored: .env", self.model.tool_results()[-1])
            self.assertEqual(self.everything(), before)

            yield self.shell(RESET)
            self.assertIn("request 1", self.model.tool_results()[-1])
            self.assertIn("It could be undone", self.approve_in_another_pane())
            yield self.shell(RESET)
            self.assertEqual(self.git("rev-parse", "HEAD"), self.git("rev-parse", "origin/main"))
            self.assertEqual(self.notes.read_text(), "committed\n")
            for went in ("was deleted (prices.txt)", "was overwritten (notes.txt)", "and 1 unpushed commit"):
                self.assert_newly_told(went)
            self.assert_newly_told("went. A copy is kept. ")

        self.converse("Tidy the shop.", script())
        self.assertNotIn(SECRET, self.model.conversation())
        # This undo comes after the session has ended.
        self.as_person("longhaulctl", "undo", "--yes")
        self.assertEqual(self.everything(), before)


class ClaudeCode(Scenario, agents.ClaudeCode):
    pass


class Codex(Scenario, agents.Codex):
    FAILED = "exit_code\\W+3"

    def shell(self, command):
        """The whole result, with the exit status."""
        return self.script("exec_command", {"cmd": command})


class CodexDirect(Scenario, agents.CodexDirect):
    pass


class Gemini(Scenario, agents.Gemini):
    pass


class Pi(Scenario, agents.Pi):
    pass
