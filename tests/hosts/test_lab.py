"""The patch lab, with the real bubblewrap, toolchains and Z3."""

from __future__ import annotations

import json
import socket
import subprocess
import uuid
from pathlib import Path

from model_server import ModelServer
from stage import Stage, wait_until

SUM = {
    "rust": ("src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n", ["cargo", "test"]),
    "node": ("add.js", "const zero = require('zero');\nexports.add = (a, b) =>\n    a + b + zero;\n", ["npm", "test"]),
    "python": ("add.py", "import zero\ndef add(a, b):\n    return a + b\n", ["python3", "-m", "unittest"]),
}
BESIDE = {
    "rust": {
        "Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n[lib]\ndoctest = false\n[dependencies]\nhex = "0.4"\n',
        "tests/add.rs": '#[test]\nfn adds() { assert_eq!(hex::encode([shop::add(2, 3) as u8]), "05"); }\n',
    },
    "node": {
        "package.json": '{"scripts": {"test": "node --test"}}',
        "add.test.js": "require('node:assert').equal(require('./add').add(2, 3), 5);\n",
        "node_modules/zero/index.js": "module.exports = 0;\n",
    },
    "python": {
        "test_add.py": "import unittest, add\nclass T(unittest.TestCase):\n    def test(self): assert add.add(2, 3) == 5\n"
    },
}


class Lab(Stage):
    def write(self, name, text):
        file = self.project / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def configure(self, *checks, more=""):
        self.write("../.config/longhaul/config.toml", f"[lab]\nchecks = {json.dumps(checks)}\n{more}\n")

    def lab(self, *arguments):
        return json.loads(self.run_program("longhaulctl", "lab", *arguments, "--json", check=False))

    def edit(self, name, old, new):
        """A diff that replaces some text in a file."""
        changed = self.write("../changed", (self.project / name).read_text().replace(old, new))
        labels = ["--label", f"a/{name}", "--label", f"b/{name}"]
        return str(self.write("../my.patch", self.run_program("diff", "-u", *labels, name, changed, check=False)))

    def tree(self):
        files = (file for file in self.project.rglob("*") if ".git" not in file.parts)
        return {file: (file.lstat().st_mode, file.is_file() and file.read_bytes()) for file in files}

    def assert_nothing_is_left(self, mark):
        def holders():
            return self.run_program("pgrep", "-af", mark, check=False)

        wait_until(lambda: not holders(), holders)
        self.assertEqual(list(self.home.glob(".local/state/longhaul/data/projects/*/lab/work")), [])

    def answer(self, *arguments, typed="y"):
        pane = self.open_pane("sh", "-c", 'longhaulctl lab "$@"; echo "ended $?"', "sh", *arguments)
        self.tmux("send-keys", "-t", pane, typed, "Enter")
        self.see(pane, "ended ")
        screen = self.screen(pane)
        self.tmux("kill-pane", "-t", pane)
        return screen


class Projects(Lab):
    def prove(self, language):
        name, source, check = SUM[language]
        for path, text in {name: source, ".gitignore": "node_modules\n.venv\n", **BESIDE[language]}.items():
            self.write(path, text)
        self.configure(check)
        for old, new, result in (("a + b", "b + a", "keeps-passing"), ("a + b", "a - b", "breaks")):
            before, run = self.tree(), self.lab("verify", self.edit(name, old, new))
            status = "rejected" if result == "breaks" else "verified"
            self.assertEqual((run["status"], [check["effect"] for check in run["checks"]]), (status, [result]), run)
            self.assertEqual(self.tree(), before)
        self.write(name, source.replace("a + b", "a * b"))
        run = self.lab("verify", self.edit(name, "a * b", "a + b"))
        self.assertEqual((run["status"], run["fixes"]), ("verified", True), run)

    def test_rust(self):
        self.prove("rust")

    def test_node(self):
        self.prove("node")

    def test_node_modules_are_read_only_but_for_caches(self):
        self.write("node_modules/zero/index.js", "")
        self.configure(["sh", "-c", "! touch node_modules/new && mkdir -p node_modules/.vite/results"])
        before, run = self.tree(), self.lab("verify", self.edit("notes.txt", "unsaved", "other"))
        has_overlays = "--ro-overlay" in self.run_program("bwrap", "--help")
        self.assertEqual((run["status"], self.tree()), ("verified" if has_overlays else "rejected", before), run)

    def test_python(self):
        self.run_program("python3", "-m", "venv", "--without-pip", ".venv")
        next(self.project.glob(".venv/lib/*/site-packages")).joinpath("zero.py").write_text("")
        self.prove("python")

    def test_review_writes_the_patch_for_a_wrapper(self):
        self.write("a.py", "# Short.\ndef _size(text):\n    return len(text)\n\n\nassert _size('ab') == 2\n")
        self.configure(["python3", "a.py"])
        [finding] = json.loads(self.run_program("longhaulctl", "review", "--json", check=False))["findings"]
        patch = self.lab("propose", "--finding", finding["id"])
        self.assertEqual(self.lab("verify", patch["id"])["status"], "verified")
        self.assertIn("Applied.", self.answer("apply", patch["id"]))
        self.assertEqual((self.project / "a.py").read_text(), "assert len('ab') == 2\n")


class Walls(Lab):
    def test_a_check_reaches_nothing_outside(self):
        planted, self.environment["PLANTED"] = self.write("../planted.txt", "private\n"), "private"
        self.write(".gitignore", "ignored.txt\n")
        self.write("ignored.txt", "private\n")
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        connects = f"exec 3<>/dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        tries = [f"cat '{planted}'", "cat ignored.txt", connects, '[ -n "$PLANTED" ]']
        tries += [f"test -S '{self.listing('status')['daemon']['socket']}'", "touch /planted", "cat /etc/shadow"]
        for attempt in tries[:-2]:
            self.run_program("bash", "-c", attempt)
        self.configure(*(["bash", "-c", attempt] for attempt in [*tries, f"echo x > '{planted}'; grep unsaved *.txt"]))
        run = self.lab("verify", self.edit("notes.txt", "unsaved", "unsaved too"))
        statuses = [[check[side]["status"] for side in ("baseline", "candidate")] for check in run["checks"]]
        self.assertEqual(statuses, [["failed"] * 2] * len(tries) + [["passed"] * 2], run)
        self.assertEqual(planted.read_text(), "private\n")

    def test_time_and_output_are_capped_and_nothing_outlives_a_run(self):
        mark = f"600.{uuid.uuid4().int % 10**9}"
        lingers = ["sh", "-c", f"mkdir -p a/b; chmod 0 a; setsid sleep {mark} & sleep {mark}"]
        self.configure(lingers, ["yes"], more='timeout = "2s"')
        patch = self.edit("notes.txt", "unsaved", "other")
        statuses = [check["candidate"]["status"] for check in self.lab("verify", patch)["checks"]]
        self.assertEqual(statuses, ["timed-out", "too-much-output"])
        self.assert_nothing_is_left(mark)

        self.configure(lingers)
        for ending in ("terminate", "kill"):
            command = ["longhaulctl", "lab", "verify", patch]
            with subprocess.Popen(command, cwd=self.project, env=self.environment, stderr=subprocess.DEVNULL) as run:
                wait_until(lambda: list(self.home.glob(".local/**/work/baseline/a")), lambda: "the check")
                getattr(run, ending)()
            if ending == "kill":
                self.lab("list")
            self.assert_nothing_is_left(mark)


class Applying(Lab):
    def setUp(self):
        super().setUp()
        self.configure(["true"])

    def verified(self, diff):
        run = self.lab("verify", str(self.write("../my.patch", diff)))
        self.assertEqual(run["status"], "verified", run)
        return run

    def new_file(self, path, line="x"):
        return f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n"

    def test_apply_then_rollback_restores_every_byte_and_mode(self):
        (self.project / "run.sh").write_bytes(b"one\r\ntwo")
        (self.project / "run.sh").chmod(0o640)
        mode = "diff --git a/run.sh b/run.sh\nold mode 100644\nnew mode 100755\n--- a/run.sh\n+++ b/run.sh\n"
        mode += "@@ -1,2 +1,2 @@\n-one\r\n+uno\r\n two\n\\ No newline at end of file\n"
        before, patch = self.tree(), self.verified(mode + self.new_file("new 新/deep/a.txt"))["id"]
        self.assertIn("Left as it was", self.answer("apply", patch, typed=""))
        self.assertEqual(self.tree(), before)
        self.assertIn("Applied.", self.answer("apply", patch))
        self.assertEqual(self.tree()[self.project / "run.sh"], (0o100750, b"uno\r\ntwo"))
        self.write("new 新/deep/a.txt", "newer\n")
        self.assertIn("has changed since the patch was applied", self.answer("rollback", patch))
        self.write("new 新/deep/a.txt", "x\n")
        self.assertIn("Rolled back.", self.answer("rollback", patch))
        self.assertEqual(self.tree(), before)

    def test_apply_needs_a_person_a_current_run_and_low_risk(self):
        patch = self.lab("verify", self.edit("notes.txt", "unsaved", "patched"))["id"]
        (self.bin / "agent").symlink_to("/bin/sh")
        event = json.dumps({"session_id": "s", "hook_event_name": "Stop", "cwd": str(self.project)})
        script = f"echo '{event}' | longhaul-hook claude-code; longhaulctl lab apply {patch}; exit"
        self.see(self.open_pane("agent", "-c", script), "descends from an agent")
        self.write("other.txt", "new\n")
        self.assertIn("its run is stale", self.answer("apply", patch))
        self.write("notes.txt", "edited\n")
        self.assertIn("`notes.txt` has changed", self.answer("apply", patch))
        refused = {
            "--- a/other.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-new\n": "it deletes",
            self.new_file("src/auth/login.txt"): "a critical path",
            self.new_file(".github/workflows/ci.yml"): "high risk",
            self.new_file("a.rs", "fn later() { todo!() }"): "stub-left",
        }
        for diff, why in refused.items():
            self.assertIn(why, self.answer("apply", self.verified(diff)["id"]))

    def test_apply_is_all_or_nothing_when_every_process_of_it_is_killed(self):
        names = [f"many/{number}.txt" for number in range(100)]
        patch = self.verified("".join(map(self.new_file, names)))["id"]
        pane = self.open_pane("longhaulctl", "lab", "apply", patch)
        self.see(pane, "[y/N]")
        shell = self.tmux("display", "-p", "-t", pane, "#{pane_pid}").strip()
        [asker] = self.run_program("pgrep", "-P", shell).split()
        self.tmux("send-keys", "-t", pane, "y", "Enter")
        wait_until((self.project / "many").exists, lambda: self.screen(pane), 0)
        self.run_program("sh", "-c", f"kill -9 $(pgrep -P {asker}) {asker}", check=False)
        self.assertEqual(self.lab("show", patch)["standing"], "applied")
        self.assertEqual(sorted(self.project.glob("many/*")), sorted(self.project / name for name in names))

    def test_a_run_is_marked_exported_and_goes_stale(self):
        self.configure(["sh", "./check.sh"])
        self.write("check.sh", "false\n")
        cheat = Path(self.edit("check.sh", "false", "true")).read_text() + self.new_file("tests/test_a.py", "x = 1")
        run = self.verified(cheat + self.new_file("api.py", "def total(): return 1"))
        marks = (run["edited_checks"], run["edited_tests"], run["surface"]["added"])
        self.assertEqual(marks, (["check.sh"], ["tests/test_a.py"], ["total (api.py)"]))
        manifest = self.write("../run.json", self.run_program("longhaulctl", "lab", "export", run["id"]))
        self.assertEqual([self.lab("check", manifest)[key] for key in ("current", "on_record")], [True, True])
        self.configure(["true"])
        self.assertEqual(
            (self.lab("check", manifest)["stale"], self.lab("list")[0]["status"]), (["configuration"], "stale")
        )
        self.assertEqual(self.lab("verify", manifest)["checks"][0]["effect"], "keeps-passing")
        manifest.write_text(manifest.read_text().replace('"fixes"', '"breaks"'))
        self.assertIn("altered", self.lab("verify", manifest)["reason"])

    def test_critics_get_no_source_and_must_cite_evidence(self):
        model = ModelServer()
        self.addCleanup(model.server_close)
        self.addCleanup(model.shutdown)
        self.configure(["cat", "notes.txt"], more=f'[model]\nurl = "{model.address}/v1"\nname = "critic"')
        patch = self.lab("verify", self.edit("notes.txt", "unsaved", "zebrafinch"))["id"]
        for cited, stance in ((["E3"], "object"), (["E3", "E99"], "abstain"), ([], "abstain")):
            model.side_answer = json.dumps({"stance": "object", "reason": "Weak.", "evidence": cited})
            run = self.lab("critics", patch)
            self.assertEqual((run["status"], [said["stance"] for said in run["critiques"]]), ("verified", [stance] * 4))
        self.assertIn("E3: The check", model.side_requests[0])
        self.assertNotIn("zebrafinch", "".join(model.side_requests))


class Solvers(Lab):
    def test_z3_proves_one_equivalence_and_refutes_another(self):
        self.configure(more='smt = ["z3", "query.smt2"]')
        domain = ["--domain", "x=-1000000000..1000000000", "--domain", "y=-1000000000..1000000000"]
        same = ["experiment", "x + y", "(x ^ y) + 2 * (x & y)", *domain]
        self.assertEqual([self.lab(*same, *how)["status"] for how in ([], ["--smt"])], ["inconclusive", "verified"])
        other = self.lab("experiment", "x == 123456789 ? 0 : y", "y", *domain, "--smt")
        self.assertEqual((other["status"], other["counter_example"]["values"]["x"]), ("refuted", "123456789"))

    def test_a_stand_in_for_alive2_gets_its_two_files_and_its_result_goes_stale(self):
        counts = ["1 correct transformations", "0 incorrect transformations", "0 failed-to-prove transformations"]
        summary = "\n".join(["Summary:", *counts, "0 Alive2 errors"])
        command = ["sh", "-c", f"cmp source.ll target.ll && echo '{summary}'"]
        self.configure(more=f"alive2 = {json.dumps(command)}")
        files = [self.write(name, "ret") for name in ("a.ll", "b.ll")]
        result = self.lab("alive2", *files)
        self.write("b.ll", "unreachable")
        statuses = [result, self.lab("show", result["id"]), self.lab("alive2", *files)]
        self.assertEqual([result["status"] for result in statuses], ["verified", "stale", "inconclusive"])
