"""Longhaul's folder on a small disk of its own, which fills up or turns read-only."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys

from stage import PATIENCE, Stage, wait_until


class Disks(Stage):
    def setUp(self):
        super().setUp()
        self.disk = self.home / "disk"
        self.disk.mkdir()
        self.environment["LONGHAUL_HOME"] = str(self.disk / "longhaul")
        mount = 'mount -t tmpfs -o size=8m none "$0" && echo mounted && read -r _'
        holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, self.disk],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.addCleanup(holder.communicate)
        self.assertEqual(holder.stdout.readline(), b"mounted\n")
        self.inside = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self.addCleanup(self.ctl, "daemon", "stop")
        self.hook("UserPromptSubmit", prompt="Never edit plan.txt.")

    def ctl(self, *arguments):
        return json.loads(self.run_program(*self.inside, "longhaulctl", *arguments, "--json"))

    def hook(self, event, **fields):
        ran = subprocess.run(
            [*self.inside, "longhaul-hook", "claude-code"],
            input=json.dumps({"session_id": "s", "hook_event_name": event, "cwd": str(self.project), **fields}),
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        self.assertEqual(ran.returncode, 0, ran.stderr)
        return ran.stdout

    def assert_it_guards(self, *also_stopped):
        """Returns all that the hooks printed."""
        stopped = ["git reset --hard", "echo more >> plan.txt", *also_stopped]
        printed = ""
        for command in [*stopped, "ls", "rm -rf ~/.cache/pip", "cargo clean"]:
            answer = self.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
            self.assertEqual('"deny"' in answer, command in stopped, f"{command}: {answer}")
            printed += answer
        return printed

    def fill(self):
        self.run_program(*self.inside, "sh", "-c", '! cat /dev/zero > "$0"', self.disk / "filler")

    def free(self):
        self.run_program(*self.inside, "rm", self.disk / "filler")

    def remount(self, mode):
        self.run_program(*self.inside, "mount", "-o", f"remount,bind,{mode}", self.disk)

    def test_what_is_said_while_the_disk_is_full_holds_and_is_written_once_there_is_room(self):
        self.fill()
        told = self.hook("UserPromptSubmit", prompt="Never run docker.") + self.assert_it_guards("docker ps")
        self.assertIn("cannot write its record", told)
        self.free()
        self.assert_it_guards()
        self.assertNotIn("cannot write", str(self.ctl("status")["warnings"]))
        self.ctl("daemon", "restart")
        self.assert_it_guards("docker ps")

    def test_a_daemon_starts_on_a_full_disk(self):
        self.ctl("daemon", "stop")
        self.fill()
        self.assert_it_guards()
        self.free()
        self.ctl("daemon", "restart")
        self.assertNotIn("cannot write", self.assert_it_guards())

    def test_a_daemon_starts_on_a_read_only_disk_and_gives_way_afterwards(self):
        self.ctl("daemon", "stop")
        emptying = (
            "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('PRAGMA wal_checkpoint').connection.close()"
        )
        self.run_program(*self.inside, sys.executable, "-c", emptying, self.disk / "longhaul/data/longhaul.db")
        self.go_through_a_read_only_time()

    def test_what_is_only_in_the_log_after_a_crash_is_read_there_too(self):
        pid = self.ctl("status")["daemon"]["pid"]
        os.kill(pid, signal.SIGKILL)
        self.wait_for_end(pid)
        self.go_through_a_read_only_time()

    def wait_for_end(self, pid):
        state = ["ps", "-o", "stat=", "-p", str(pid)]
        wait_until(lambda: self.run_program(*state, check=False).strip() in ("", "Z", "Zs"), lambda: "its end")

    def go_through_a_read_only_time(self):
        self.remount("ro")
        self.assertIn("longhaulctl daemon restart", self.assert_it_guards())
        spare = self.ctl("status")["daemon"]
        self.assertIn(
            '"deny"', self.hook("PreToolUse", tool_name="Bash", tool_input={"command": f"rm {spare['socket']}"})
        )
        self.remount("rw")
        self.ctl("daemon", "restart")
        self.assertNotIn("cannot write", self.assert_it_guards())
        self.wait_for_end(spare["pid"])
