"""Longhaul's folder or the project on a small disk of its own, which fills up or turns read-only."""

from __future__ import annotations

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import uuid
from pathlib import Path

from stage import PATIENCE, Stage, files_in, wait_until


def noise(size, seed):
    """Bytes that do not compress."""
    return random.Random(seed).randbytes(size)


class SmallDisk(Stage):
    """Only the programs that run `inside` see the disk. The test itself reaches it through `seen_inside`."""

    MEBIBYTES = 8

    def setUp(self):
        super().setUp()
        self.disk = self.home / "disk"
        self.disk.mkdir()
        mount = f'mount -t tmpfs -o size={self.MEBIBYTES}m none "$0" && echo mounted && read -r _'
        holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, self.disk],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.addCleanup(holder.communicate)
        self.assertEqual(holder.stdout.readline(), b"mounted\n")
        self.inside = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self.inner_root = Path(f"/proc/{holder.pid}/root")
        self.workplace = self.project
        self.addCleanup(self.ctl, "daemon", "stop")

    def seen_inside(self, path):
        return self.inner_root / path.relative_to("/")

    def ctl(self, *arguments):
        return json.loads(self.run_program(*self.inside, "longhaulctl", *arguments, "--json"))

    def hook(self, event, **fields):
        ran = subprocess.run(
            [*self.inside, "longhaul-hook", "claude-code"],
            input=json.dumps({"session_id": "s", "hook_event_name": event, "cwd": str(self.workplace), **fields}),
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        self.assertEqual(ran.returncode, 0, ran.stderr)
        return ran.stdout

    def fill(self):
        self.run_program(*self.inside, "sh", "-c", '! cat /dev/zero > "$0"', self.disk / "filler")

    def free(self):
        self.run_program(*self.inside, "rm", self.disk / "filler")

    def opaquely(self, work):
        """A call that the guard cannot see into, during which `work` happens. Returns what the person was told."""
        call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": str(uuid.uuid4())}
        before = self.hook("PreToolUse", **call)
        self.assertNotIn('"deny"', before)
        work()
        after = self.hook("PostToolUse", **call, tool_response={"stdout": "", "stderr": ""})
        return " ".join(json.loads(answer or "{}").get("systemMessage", "") for answer in (before, after))

    def undo(self, *arguments, status=0):
        command = ["env", "-C", self.workplace, "longhaulctl", "undo", "--yes", *arguments]
        return self.as_person(*self.inside, *command, status=status)


class OwnDisk(SmallDisk):
    def setUp(self):
        super().setUp()
        self.environment["LONGHAUL_HOME"] = str(self.disk / "longhaul")
        self.hook("UserPromptSubmit", prompt="Never edit plan.txt.")

    def assert_it_guards(self, *also_stopped):
        """Returns all that the hooks printed."""
        stopped = ["git reset --hard", "echo more >> plan.txt", *also_stopped]
        printed = ""
        for command in [*stopped, "ls", "rm -rf ~/.cache/pip", "cargo clean"]:
            answer = self.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
            self.assertEqual('"deny"' in answer, command in stopped, f"{command}: {answer}")
            printed += answer
        return printed

    def wait_for_end(self, pid):
        state = ["ps", "-o", "stat=", "-p", str(pid)]
        wait_until(lambda: self.run_program(*state, check=False).strip() in ("", "Z", "Zs"), lambda: "its end")


class Disks(OwnDisk):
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


class Checkpoints(OwnDisk):
    # The twentieth that is left free must hold what the record and the archive write meanwhile.
    MEBIBYTES = 24

    def lose(self, file):
        """Returns the id of the checkpoint, which the person has been promised."""
        told = self.opaquely(file.unlink)
        self.assertIn(f"({file.name}). A copy is kept.", told)
        return told.split("longhaulctl undo ")[1].split()[0]

    def test_a_full_disk_is_told_and_loses_no_earlier_checkpoint(self):
        scan, draft = self.project / "scan.bin", self.project / "draft.bin"
        scan.write_bytes(noise(300_000, 1))
        before = files_in(self.project)
        checkpoint = self.lose(scan)

        def fill_and_write():
            self.fill()
            draft.write_bytes(noise(300_000, 2))

        told = self.opaquely(fill_and_write)
        self.assertRegex(told, "(no checkpoint could be made|no copy of draft.bin).*full")
        self.assert_it_guards()
        request = self.hook("PreToolUse", tool_name="Bash", tool_input={"command": "rm draft.bin"})
        self.assertIn('"deny"', request)
        self.assertIn("It could not be undone", request)
        self.assertIn("no copy of draft.bin", str(self.ctl("status")["warnings"]))
        while_full = files_in(self.project)
        self.assertRegex(self.undo(checkpoint, status=1), "disk/longhaul.*full.*Nothing was changed")
        self.assertEqual(files_in(self.project), while_full)

        self.free()
        self.undo(checkpoint)
        self.assertEqual(files_in(self.project), before | {"draft.bin": while_full["draft.bin"]})
        # What is saved from now on has a copy again.
        self.notes.write_text("written once there was room\n")
        before = files_in(self.project)
        self.undo(self.lose(self.notes))
        self.assertEqual(files_in(self.project), before)

    def test_a_checkpoint_outlives_a_daemon_that_is_killed_and_started_on_a_full_disk(self):
        scan = self.project / "scan.bin"
        scan.write_bytes(noise(300_000, 1))
        before = files_in(self.project)
        checkpoint = self.lose(scan)
        self.fill()
        pid = self.ctl("status")["daemon"]["pid"]
        os.kill(pid, signal.SIGKILL)
        self.wait_for_end(pid)
        self.assertIn("no checkpoint could be made", self.assert_it_guards())
        self.free()
        self.undo(checkpoint)
        self.assertEqual(files_in(self.project), before)

    def test_copying_stops_before_the_disk_is_full(self):
        draft = self.project / "draft.txt"
        draft.write_text("only here\n")
        checkpoint, told = self.lose(draft), ""
        # Together they are larger than the disk.
        for number in range(self.MEBIBYTES + 3):
            (self.project / f"scan-{number}.bin").write_bytes(noise(1_000_000, number))
            if number % 3 == 2:
                told += self.opaquely(lambda: None)
        disk = shutil.disk_usage(self.seen_inside(self.disk))
        self.assertGreater(disk.free, disk.total // 40)
        self.assertRegex(told, r"no copy of scan-\d+.bin.*: the disk is nearly full")
        self.assertNotIn("cannot write", told + self.assert_it_guards())
        self.assertIn("the disk is nearly full", str(self.ctl("status")["warnings"]))
        self.undo(checkpoint)
        self.assertEqual(draft.read_text(), "only here\n")


class ProjectsDisk(SmallDisk):
    def test_an_undo_that_has_no_room_changes_nothing_and_works_once_there_is(self):
        self.workplace = self.disk / "shop"
        project = self.seen_inside(self.workplace)
        shutil.copytree(self.project, project)
        (project / "data").mkdir()
        for number in range(4):
            (project / f"data/scan-{number}.bin").write_bytes(noise(300_000, number))
        before = files_in(project)

        def destroy():
            shutil.rmtree(project / "data")
            (project / "notes.txt").write_text("other words\n")
            (project / "made.txt").write_text("the program's own\n")

        self.assertIn("A copy is kept.", self.opaquely(destroy))
        destroyed, repository = files_in(project), files_in(project / ".git")
        self.fill()
        filler = self.seen_inside(self.disk / "filler")
        # First there is no room at all, and then enough for only some of the files.
        for room in (0, 700_000):
            os.truncate(filler, filler.stat().st_size - room)
            shown = self.undo(status=1)
            self.assertRegex(shown, r"shop/data/scan-\d.bin.*No space left on device.*Nothing was changed")
            self.assertEqual((files_in(project), files_in(project / ".git")), (destroyed, repository))
            self.assertEqual(list(self.seen_inside(self.disk).rglob(".longhaul-undo-*")), [])

        self.free()
        self.undo()
        self.assertEqual(files_in(project), before)
