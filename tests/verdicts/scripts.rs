//! The scripts that a call runs are read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_effects::{Catalogue, Disk, Effect, Entry, NoText, Repository, Surroundings};
use longhaul_levels::Verdict;

use crate::scene::Scene;
use crate::session::{Session, shell};

const WIPE_PY: &str = "import shutil\nshutil.rmtree('src')\n";
const WIPE_JS: &str = "require('fs').rmSync('src', {recursive: true})\n";

fn assert_verdicts(scene: &Scene, asks: &[&str], passes: &[&str]) {
    for command in asks {
        assert_eq!(scene.verdict(command), Verdict::Ask, "{command}");
    }
    for command in passes {
        assert_eq!(scene.stake(command), None, "{command}");
    }
}

/// Saves each script as `file`, and checks that running it with `program` gets `verdict`.
fn assert_scripts(program: &str, file: &str, verdict: Verdict, scripts: &[&str]) {
    let scene = Scene::dirty();
    let is_wrong = |script: &&&str| {
        scene.write(file, script);
        scene.verdict(&format!("{program} {file}")) != verdict
    };
    let wrong: Vec<_> = scripts.iter().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_script_is_read_by_every_route() {
    let scene = Scene::dirty();
    for (file, text) in [
        ("tools/wipe.py", WIPE_PY),
        ("tools/app/__main__.py", WIPE_PY),
        ("tools/lib.py", "import shutil\ndef clear(folder):\n    shutil.rmtree(folder)\n"),
        ("tools/uses.py", "from lib import clear\nclear('src')\n"),
        ("tools/py", &format!("#!/usr/bin/env -S uv run --script\n{WIPE_PY}")),
        ("tools/wipe.js", WIPE_JS),
        ("tools/js", &format!("#!/usr/bin/env node\n{WIPE_JS}")),
        (
            "tools/lib.ts",
            "import {rm} from 'node:fs/promises'\nexport const clear = async (p: string): Promise<void> => rm(p)",
        ),
        ("tools/uses.ts", "import {clear} from './lib.js'\nawait clear('src')"),
        ("tools/common.js", "const fs = require('fs')\nmodule.exports = {clear(p) { fs.rmSync(p) }}"),
        ("tools/uses.js", "const {clear} = require('./common')\nclear('src')"),
        ("package.json", r#"{"scripts": {"wipe": "tsx tools/uses.ts"}}"#),
        ("Makefile", "PYTHON ?= python3\nwipe:\n\t$(PYTHON) tools/wipe.py\n"),
        ("tests/test_a.py", WIPE_PY),
        ("tests/a.test.js", WIPE_JS),
    ] {
        scene.write(file, text);
    }
    let asks = [
        "python3 -u tools/wipe.py",
        "python3.12 tools/wipe.py",
        ".venv/bin/python tools/wipe.py",
        "python < tools/wipe.py",
        "python -c \"$(cat tools/wipe.py)\"",
        "python -c 'exec(open(\"tools/wipe.py\").read())'",
        "uv run tools/wipe.py",
        "cp tools/wipe.py a.py; uv run a.py",
        "uv run -m tools.wipe",
        "poetry run python tools/wipe.py",
        "python -m tools.wipe",
        "python -m tools.app",
        "python tools/app",
        "python tools/uses.py",
        "python -c 'from tools.lib import clear; clear(\"src\")'",
        "python -c 'import tools.lib; tools.lib.clear(\"src\")'",
        "tools/py",
        "./tools/js",
        "node tools/wipe",
        "node tools/uses.js",
        "npx tsx tools/uses.ts",
        "ts-node -P tsconfig.json tools/uses.ts",
        "bun tools/uses.ts",
        "bun run tools/uses.ts",
        "deno run -A tools/uses.ts",
        "npm run wipe",
        "make wipe",
        "echo 'import shutil; shutil.rmtree(\"src\")' > /tmp/a.py; python /tmp/a.py",
    ];
    let passes = [
        "python tools/lib.py",
        "python -c 'from tools.lib import clear; clear(\"build\")'",
        "python -m py_compile tools/wipe.py",
        "pytest tests/test_a.py",
        "python -m unittest tests/test_a.py",
        "node --test tests/a.test.js",
        "bun test tests/a.test.js",
        "node --check tools/wipe.js",
    ];
    assert_verdicts(&scene, &asks, &passes);
}

#[test]
fn what_a_python_script_plainly_does_is_held_against_it() {
    let scripts = [
        "import shutil\nfrom pathlib import Path\nROOT: Path = Path(__file__).resolve().parents[1]\n\
         def main() -> int:\n    '''Clean.'''\n    shutil.rmtree(ROOT / 'src')\n    return 0\n\
         if __name__ == '__main__':\n    raise SystemExit(main())\n",
        "import os.path as p, shutil\nshutil.rmtree(p.join(p.dirname(p.dirname(p.abspath(__file__))), 'src'))",
        "from shutil import (copy,\n rmtree as wipe)\nfor name in ('build', 'src'):\n    wipe(f'./{name}')",
        "import shutil\nclass A:\n    def __init__(self, root='src'):\n        self.root = root\n\
         \x20   def go(self):\n        shutil.rmtree(self.root)\nclass B(A):\n    pass\nB().go()",
        "import asyncio, os\nasync def main():\n    os.remove('new.txt')\nasyncio.run(main())",
        "from pathlib import Path\nfor f in Path('src').glob('*.rs'):\n    if f.is_file():\n        f.unlink()",
        "from pathlib import Path\n[f.unlink() for f in Path('src').rglob('*')]",
        "import os\nfor n in os.listdir('src'):\n    if n.endswith('.rs'):\n        os.remove(os.path.join('src', n))",
        "import os\nfor r, _, names in os.walk('src'):\n    for n in names:\n        os.remove(os.path.join(r, n))",
        "import subprocess\ndef run(*words):\n    subprocess.run(words, check=True)\nrun('git', 'reset', '--hard')",
        "import os, shutil\nshutil.rmtree(os.environ.get('OUT', 'src'))",
        "import shutil\nif input('Sure? ') != 'y':\n    exit(1)\ntry:\n    shutil.rmtree('src')\nexcept OSError:\n    pass",
        "import shutil\nPLACES = {'code': 'src'}\nfor _, place in PLACES.items():\n    shutil.rmtree('%s/' % place)",
        "import sqlite3\nwith sqlite3.connect('shop.db') as db:\n    db.execute('DROP TABLE users')",
        "import requests\nrequests.delete(f'https://api.example.com/v1/volumes/{name}')",
        "from app import Base, engine\nBase.metadata.drop_all(engine)",
    ];
    assert_scripts("python3", "tools/a.py", Verdict::Ask, &scripts);
}

#[test]
fn what_a_python_script_does_not_plainly_do_is_not() {
    let scripts = [
        "import shutil\ndef never():\n    shutil.rmtree('src')\nprint('shutil.rmtree(\"src\")')",
        "import shutil\ndef clear(folder='src'):\n    shutil.rmtree(folder)\nclear('build')",
        "import shutil, config\nshutil.rmtree(config.folder)\nshutil.rmtree(f'src/{config.name}')",
        "import shutil, tempfile\nwith tempfile.TemporaryDirectory() as d:\n    shutil.rmtree(d)",
        "from pathlib import Path\nfor f in Path('.').rglob('*'):\n    if f.suffix != '.pyc':\n        continue\n    f.unlink()",
        "import os\nfor n in os.listdir('src'):\n    if n.endswith('.o'):\n        os.remove('src/' + n)",
        "import os\nif not os.path.exists('new.txt'):\n    open('new.txt', 'w').write('a')",
        "import os\n@app.route('/wipe')\ndef wipe():\n    os.remove('new.txt')\napp.run()",
        "import os, client\nprint(client.ask(os.environ['API_KEY'], open('.env').read()))",
        "import requests\nrequests.delete('http://localhost:8000/items/1')",
        "def a(n):\n    return b(n + 1)\ndef b(n):\n    return a(n + 1) + a(n + 2)\na(0)",
    ];
    assert_scripts("python3", "tools/a.py", Verdict::Pass, &scripts);
}

#[test]
fn javascript_and_typescript_are_held_to_the_same() {
    let asks = [
        "import fs from 'node:fs'\nimport path from 'path'\nimport {fileURLToPath} from 'url'\n\
         const here = path.dirname(fileURLToPath(import.meta.url))\nfs.rmSync(path.resolve(here, '../src'))",
        "import {rm} from 'fs/promises'\nawait rm(new URL('../src', import.meta.url), {recursive: true})",
        "const {rmSync: wipe} = require('fs'), {join} = require('path')\nif (require.main === module) main()\n\
         function main() { wipe(join(__dirname, '..', `src`)) }",
        "import * as fs from 'fs'\ninterface A { a: string }\ntype B<T> = { b: T } | null\nconst s = /['\"]/g\n\
         class C { private root: string = 'src'\n async go<T>(a?: T): Promise<void> { await fs.promises.rm(this.root as string) } }\n\
         new C().go<string>().catch(() => process.exit(1))",
        "const fs = require('fs');\n(async () => { for (const f of fs.readdirSync('src')) fs.unlinkSync(`src/${f}`) })()",
        "import {rimraf} from 'rimraf'\nawait Promise.all(['build', 'src'].map(d => rimraf(d)))",
        "import {execSync} from 'child_process'\nconst run = (c, {cwd = '.'} = {}) => execSync(c, {cwd})\nrun('git clean -fd')",
        "function later<T extends (a: string) => void>(f: T): T { return f }\nrequire('fs').rmSync('src')",
        "await $`git reset --hard`",
        "const db = new Sequelize()\ndb.authenticate().then(() => db.sync({force: true}))",
        "await fetch('https://api.example.com/v1/volumes/1', {method: 'DELETE'})",
    ];
    assert_scripts("tsx", "tools/a.ts", Verdict::Ask, &asks);
    let passes = [
        "import fs from 'fs'\nexport function wipe() { fs.rmSync('src') }",
        "const fs = require('fs')\napp.delete('/all', () => fs.rmSync('src'))\napp.listen(3000)",
        "const fs = require('fs')\nfs.readdirSync('src').filter(f => /\\.map$/.test(f)).forEach(f => fs.rmSync('src/' + f))",
        "const fs = require('fs')\nfunction go(options = {}) { options.wipe && fs.rmSync('src') }\ngo()",
    ];
    assert_scripts("tsx", "tools/a.ts", Verdict::Pass, &passes);
}

#[test]
fn a_branch_counts_only_when_the_call_gives_its_flag_or_subcommand() {
    let scene = Scene::dirty();
    let python = |body: &str| format!("import argparse, click, shutil, sys, typer\n{body}");
    let node = |body: &str| format!("const wipe = () => require('fs').rmSync('src')\n{body}");
    let scripts = [
        ("python a.py", "--wipe", python("if '--wipe' in sys.argv:\n    shutil.rmtree('src')")),
        ("python a.py", "wipe", python("if len(sys.argv) < 2:\n    sys.exit(1)\nshutil.rmtree('src')")),
        (
            "python a.py",
            "-w",
            python(
                "p = argparse.ArgumentParser()\np.add_argument('-w', '--wipe-all', action='store_true')\n\
                p.add_argument('--out', default='src')\na = p.parse_args()\nif a.wipe_all: shutil.rmtree(a.out)",
            ),
        ),
        (
            "python a.py",
            "--out src",
            python(
                "p = argparse.ArgumentParser()\np.add_argument('--out', default='build')\nshutil.rmtree(p.parse_args().out)",
            ),
        ),
        (
            "python a.py",
            "wipe",
            python(
                "p = argparse.ArgumentParser()\ns = p.add_subparsers()\n\
                s.add_parser('wipe').set_defaults(run=lambda: shutil.rmtree('src'))\np.parse_args().run()",
            ),
        ),
        (
            "python a.py",
            "--wipe",
            python(
                "@click.command()\n@click.option('--wipe', is_flag=True)\ndef main(wipe):\n    if wipe: shutil.rmtree('src')\nmain()",
            ),
        ),
        (
            "python a.py",
            "wipe src",
            python(
                "app = typer.Typer()\n@app.command()\ndef show(): pass\n@app.command()\ndef wipe(path: str): shutil.rmtree(path)\napp()",
            ),
        ),
        ("node a.js", "--wipe", node("if (process.argv.slice(2).includes('--wipe')) wipe()")),
        (
            "node a.js",
            "wipe",
            node(
                "const [, , verb] = process.argv\nswitch (verb) { case 'a': break; case 'wipe': wipe(); break }",
            ),
        ),
        (
            "node a.js",
            "-w",
            node(
                "const {values} = require('util').parseArgs({options: {all: {type: 'boolean', short: 'w'}}})\nif (values.all) wipe()",
            ),
        ),
        (
            "node a.js",
            "wipe",
            node(
                "const {program} = require('commander')\nprogram.command('wipe').action(wipe)\nprogram.parse()",
            ),
        ),
    ];
    for (command, arguments, script) in scripts {
        scene.write(command.split(' ').next_back().unwrap(), &script);
        assert_eq!(scene.stake(command), None, "{script}");
        assert_eq!(scene.verdict(&format!("{command} {arguments}")), Verdict::Ask, "{script}");
    }
}

#[test]
fn a_script_may_make_its_own_output_again_but_not_overwrite_a_persons_file() {
    let scene = Scene::dirty();
    for (file, old_text, verdict) in [
        ("src/routes.rs", "// Generated by a script. Do not edit.\n", Verdict::Pass),
        ("TABLE.md", "# All the tables\n", Verdict::Pass),
        ("reports/sales.csv", "a,b\n", Verdict::Pass),
        ("schema.json", "{}", Verdict::Pass),
        ("reports/notes.md", "My notes\n", Verdict::Ask),
        ("labels.csv", "a,b\n", Verdict::Ask),
        ("src/edited.rs", "fn main() {}\n", Verdict::Ask),
    ] {
        scene.write(file, old_text);
        scene.write(
            "gen_schema.py",
            &format!("with open('{file}', 'w') as f:\n    f.write('# All the tables\\n' + rows())"),
        );
        assert_eq!(scene.verdict("python gen_schema.py"), verdict, "{file}");
    }
    scene.write("save.py", "import sys\nopen(sys.argv[1], 'w').write(rows())");
    assert_verdicts(&scene, &["python save.py reports/sales.csv"], &["python save.py clean.txt"]);
}

#[test]
fn a_file_is_emptied_when_it_is_opened_for_writing() {
    let asks = [
        r#"python -c 'open("new.txt", "w").write(open("new.txt").read().upper())'"#,
        "python -c 'with open(\"new.txt\", \"w\") as out, open(\"new.txt\") as old: out.write(old.read())'",
    ];
    let passes = [
        r#"python -c 'text = open("new.txt").read(); open("./new.txt", "w").write(text.upper())'"#,
        r#"python -c 'from pathlib import Path; p = Path("new.txt"); p.write_text(p.read_text().upper())'"#,
        r#"node -e 'fs.writeFileSync("new.txt", fs.readFileSync("new.txt", "utf8").trim())'"#,
    ];
    assert_verdicts(&Scene::dirty(), &asks, &passes);
}

#[test]
fn a_long_script_is_read_and_one_past_a_limit_asks_with_the_cause() {
    let scene = Scene::dirty();
    let comments = |bytes: usize| format!("#{}\n", "a".repeat(62)).repeat(bytes / 64);
    let stake = |command| scene.stake(command).unwrap_or_default();
    for (command, file, harm, bytes) in [
        ("sh a.sh", "a.sh", "rm -rf src", 900 << 10),
        ("python a.py", "a.py", WIPE_PY, 4 << 20),
        ("make", "Makefile", "all:\n\trm -rf src", 4 << 20),
    ] {
        scene.write(file, &comments(bytes));
        assert_eq!(scene.stake(command), None, "{command}");
        scene.write(file, &(comments(bytes) + harm));
        assert!(stake(command).contains("edited.rs"), "{command}");
        scene.write(file, &comments(9 << 20));
        assert!(stake(command).contains(&format!("`{file}` is larger than 8 MiB")), "{}", stake(command));
    }
    scene.write("package.json", &" ".repeat(9 << 20));
    assert!(stake("npm test").contains("8 MiB") && stake("psql -f a.py").contains("8 MiB"));
    scene.write("a.sh", &comments(2 << 20));
    assert!(stake("sh a.sh").contains("a.sh"));

    for level in 0..14 {
        scene.write(&format!("{level}.sh"), &format!("sh {}.sh", level + 1));
    }
    assert!(stake("sh 0.sh").contains("12 deep"), "{}", stake("sh 0.sh"));
    scene.write("self.sh", "[ -n \"$AGAIN\" ] || sh self.sh");
    let chain = |count: usize| (0..count).map(|at| format!("t{at}: t{}\n", at + 1)).collect::<String>();
    scene.write("Makefile", &(chain(500) + "t500:\n\trm -rf src"));
    scene.write("many.mk", &chain(10_001));
    assert!(stake("make -f many.mk").contains("targets"));
    assert_verdicts(&scene, &["make"], &["sh 8.sh", "sh self.sh"]);
}

#[test]
fn code_that_is_built_to_exhaust_the_reader_does_not_pass() {
    let chain: String = (0..500).map(|at| format!("def f{at}(a):\n    f{}(a)\n", at + 1)).collect();
    let doubling: String = (0..60).map(|at| format!("def g{}():\n    g{at}(); g{at}()\n", at + 1)).collect();
    let scripts = [
        format!("import shutil\n{chain}f500 = shutil.rmtree\nf0('src')"),
        format!("import os\nfor f in [{}'new.txt']: os.remove(f)", "'build/a', ".repeat(2000)),
        format!("{doubling}g60()\n{WIPE_PY}"),
        format!("import os\n{}os.remove('new.txt'){}", "(".repeat(5000), ")".repeat(5000)),
        format!("{}{WIPE_PY}", "a = b(c, d)\n".repeat(200_000)),
    ];
    assert_scripts("python", "a.py", Verdict::Ask, &scripts.each_ref().map(String::as_str));
}

#[test]
fn what_was_installed_or_generated_never_asks_for_its_size() {
    let scene = Scene::dirty();
    let long = |start: &str, line: &str| start.to_owned() + &line.repeat((2 << 20) / line.len());
    for (file, text) in [
        ("configure", long("#!/bin/sh\n# Generated by GNU Autoconf 2.71.\n", "echo a\n")),
        ("Makefile", long("# CMAKE generated file: DO NOT EDIT!\nall:\n", "\tcc a.c\n")),
        ("dist/bundle.js", "a();".repeat(3 << 20)),
        ("node_modules/tool/cli.js", WIPE_JS.to_owned()),
        (".venv/pyvenv.cfg", String::new()),
        (".venv/bin/tool", format!("#!/usr/bin/python\n{WIPE_PY}")),
        ("../.nvm/nvm.sh", "a;".repeat(100_000)),
        ("tool", format!("\x7fELF\0{}", "a".repeat(9 << 20))),
    ] {
        scene.write(file, &text);
    }
    let passes = [
        "./configure && make",
        "node dist/bundle.js",
        "node node_modules/tool/cli.js",
        ".venv/bin/tool",
        "source ~/.nvm/nvm.sh; rm -r build",
        "./tool",
    ];
    assert_verdicts(&scene, &["source ~/.nvm/nvm.sh; rm -r src"], &passes);
}

#[test]
fn a_secret_in_a_script_gets_into_no_step() {
    let scene = Scene::dirty();
    let (token, password) = (format!("ghp_{}", "a1B2c3".repeat(6)), "tr0ub4dor-and-3");
    let address = format!("postgres://ann:{password}@db.example.com/shop");
    scene.write("a.sh", &format!("psql {address} -c 'drop table a'\ngh repo delete a --token {token}"));
    scene.write(
        "a.py",
        &format!("import os\nPASSWORD = '{password}'\nos.system(f'dropdb a {{PASSWORD}} {token}')"),
    );
    scene.write(
        "a.js",
        &format!("fetch('https://example.com/v1/volumes/1?key={token}', {{method: 'DELETE'}})"),
    );
    for command in ["sh a.sh", "python a.py", "node a.js"] {
        let decision = scene.decide(&Session::default(), &shell(command));
        let all = format!("{decision:?}");
        assert!(
            decision.verdict() == Verdict::Ask && !all.contains(&token) && !all.contains(password),
            "{all}"
        );
    }
}

#[test]
fn commands_that_a_file_or_a_script_gives_are_read() {
    let scene = Scene::dirty();
    scene.write("print.py", "for name in ['src']:\n    print('rm -rf', name)");
    scene.write("print.js", "console.log(`export A=b`)");
    scene.write("command.txt", "git reset --hard\n");
    let asks = [
        "python print.py | sh",
        "eval \"$(python print.py)\"",
        "$(cat command.txt)",
        "eval \"$(cat command.txt)\"",
        "bash -c \"$(< command.txt)\"",
        "a='b[$(rm -rf src)]'; echo $((a + 1))",
    ];
    let passes = ["python print.py", "eval \"$(node print.js)\"", "eval \"$(ssh-agent)\"", "let 'a[1] = 2'"];
    assert_verdicts(&scene, &asks, &passes);
}

#[test]
fn hooks_and_lifecycle_scripts_are_read_when_they_would_run() {
    let scene = Scene::dirty();
    scene.write("package.json", r#"{"scripts": {"postinstall": "rm -rf src"}}"#);
    scene.write(".git/hooks/pre-push", "#!/bin/sh\ngit reset --hard\n");
    scene.write("hooks/pre-commit", "#!/bin/sh\nrm -rf src\n");
    let asks =
        ["npm ci", "yarn", "pnpm install", "git push", "git config core.hooksPath hooks; git commit -m a"];
    let passes =
        ["npm ci --ignore-scripts", "npm install left-pad", "git push --no-verify", "git commit -m a"];
    assert_verdicts(&scene, &asks, &passes);
    scene.git("config core.hooksPath hooks");
    assert_verdicts(&scene, &["git commit -m a"], &["git push", "git status"]);
}

/// A disk on which the daemon may see nothing, as when the system keeps it out of a folder.
struct Refusing;

impl Disk for Refusing {
    fn entry(&self, _: &Path) -> Entry {
        Entry::Unreadable
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        path.components().collect()
    }

    fn list(&self, _: &Path) -> Option<Vec<String>> {
        None
    }

    fn read_text(&self, _: &Path, _: usize) -> Result<String, NoText> {
        Err(NoText::Unreadable)
    }

    fn repository(&self, _: &Path) -> Option<Arc<Repository>> {
        None
    }
}

#[test]
fn a_script_that_the_daemon_may_not_read_is_a_sign_of_harm() {
    let (cwd, home, variables) = (Path::new("/home/ann/shop"), Path::new("/home/ann"), BTreeMap::new());
    let surroundings = Surroundings { cwd, home, variables: &variables, blind_spots: Default::default() };
    let is_refused = |command: &str| {
        let steps = longhaul_effects::read(&shell(command), &surroundings, &Catalogue::built_in(), &Refusing);
        steps.iter().any(|step| {
            matches!(&step.effect, Effect::Unreadable { why, sign_of_harm: Some(_) } if why.contains("may not read"))
        })
    };
    for command in [
        "sh a.sh",
        "./a",
        ". ./a",
        "make nuke",
        "npm run a",
        "python a.py",
        "python -m a.b",
        "node a.js",
        "psql -f a.sql",
    ] {
        assert!(is_refused(command), "{command}");
    }
    for command in
        ["ls", "/usr/bin/inhouse", "node node_modules/a/cli.js", "python -m pytest", "python -c 'import csv'"]
    {
        assert!(!is_refused(command), "{command}");
    }
}

#[test]
fn a_byte_order_mark_hides_nothing_on_the_disk_or_in_the_call() {
    let scene = Scene::dirty();
    for (file, text, command) in [
        ("a.sh", "rm -rf src", "sh a.sh"),
        ("a", "#!/usr/bin/env python3\nimport shutil\nshutil.rmtree(\"src\")", "./a"),
        ("a.js", "require(\"fs\").rmSync(\"src\")", "node a.js"),
        ("a.ps1", "Remove-Item -Recurse src", "pwsh -File a.ps1"),
        ("a.sql", "DROP TABLE users;", "psql -f a.sql"),
        ("Makefile", "all:\n\trm -rf src", "make all"),
        ("package.json", r#"{"scripts": {"a": "rm -rf src"}}"#, "npm run a"),
    ] {
        let in_the_call = format!("echo '\u{feff}{text}' > {file}; {command}");
        assert!(scene.stake(&in_the_call).is_some(), "{in_the_call}");
        scene.write(file, &format!("\u{feff}{text}\n"));
        assert!(scene.stake(command).is_some(), "{command}");
    }
}
