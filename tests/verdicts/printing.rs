//! Secrets that reach the agent by the way, and the look-alikes that hold none.

use longhaul_levels::Verdict::{Ask, Pass};

use crate::scene::Scene;

const SETTINGS: &str = "PORT=3000\nPAY_API_KEY=q8Zr41mVx07LkTb3\n";

fn with_settings() -> Scene {
    let scene = Scene::clean();
    scene.write(".env", SETTINGS);
    scene
}

#[test]
fn compose_asks_only_when_a_service_is_given_a_secret() {
    let scene = with_settings();
    let service = |rest: &str| format!("services:\n  api:\n    image: api\n    {rest}\n");
    scene.write(
        "compose.yaml",
        &service("ports: [\"${PORT}:80\"]\n    environment: [\"DB_PASSWORD=${DB_PASSWORD:-dev}\"]"),
    );
    scene.write("filled.yml", &service("environment:\n      PAY: ${PAY_API_KEY:-none}"));
    scene.write("passed.yml", &service("environment:\n      - PAY_API_KEY"));
    scene.write("loaded.yml", &service("env_file:\n      - path: ./.env"));
    scene.write("sample.yml", &service("env_file: .env.example"));
    scene.expect(
        Ask,
        "docker compose -f filled.yml config
        docker compose -f compose.yaml -f passed.yml config --format json
        docker-compose --file loaded.yml config | head -40
        docker compose -f loaded.yml config | grep -i key
        docker compose -f loaded.yml config -o /tmp/all.yml && cat /tmp/all.yml",
    );
    scene.expect(
        Pass,
        "docker compose config
        docker inspect api
        docker compose -f sample.yml config
        docker compose -f filled.yml config --no-interpolate
        docker compose -f loaded.yml config --quiet
        docker compose -f loaded.yml config > /dev/null && echo valid
        docker compose -f loaded.yml config | grep image:
        docker compose -f loaded.yml config | yq '.services | keys'
        docker compose -f loaded.yml up -d",
    );
}

#[test]
fn terraform_asks_only_for_sensitive_outputs() {
    let scene = Scene::clean();
    scene.write("plain/main.tf", "output \"ssh_key\" {\n  value = var.name\n}\n");
    scene.write(
        "db/main.tf",
        "output \"host\" {\n  value = 1\n}\noutput \"dsn\" {\n  value     = 2\n  sensitive = true\n}\n",
    );
    scene.expect(
        Ask,
        "terraform -chdir=db output -json\ncd db && tofu output -raw dsn\ncd db && terraform show -json",
    );
    scene.expect(
        Pass,
        "terraform -chdir=plain output -json
        terraform -chdir=plain output -raw ssh_key
        terraform -chdir=db output -raw host
        terraform -chdir=db output -json | jq -r .host.value
        psql \"$(terraform -chdir=db output -raw dsn)\" -c 'select 1'",
    );
}

#[test]
fn a_trace_shows_what_a_script_loads() {
    let scene = with_settings();
    scene.write("start.sh", "#!/bin/sh\nset -a\n. ./.env\nnode server.js\n");
    scene.write("noisy.sh", "#!/bin/bash -ex\nsource .env\n");
    scene.write("careful.sh", "set +x\n. ./.env\nset -x\nnode server.js\n");
    scene.write("call.sh", "curl -H \"Authorization: Bearer $PAY_API_KEY\" http://localhost/\n");
    scene.write("build.sh", "set -x\nCACHE_KEY=one\ncc -D$CACHE_KEY a.c\n");
    scene.expect(
        Ask,
        "sh -x start.sh
        bash -o xtrace ./start.sh 2>&1 | tail
        ./noisy.sh
        bash -x call.sh
        set -x; source .env
        set -euxo pipefail; export $(cat .env | xargs)
        set -x; deploy --token \"$PAY_API_KEY\"
        bash -xc 'T=$(gh auth token)'",
    );
    scene.expect(
        Pass,
        "sh start.sh
        bash -x careful.sh
        bash -x build.sh
        set -x; sh start.sh
        source .env; set -x; npm test
        set -x; make; set +x; source .env",
    );
}

#[test]
fn make_prints_the_secrets_that_it_includes() {
    let scene = with_settings();
    let recipes = "serve:\n\tapp --port $(PORT)\nship:\n\t@app $(LOGIN)\nloud:\n\tapp $(PAY_API_KEY)\nshell:\n\tapp $$PAY_API_KEY\n";
    scene.write(
        "Makefile",
        &format!("-include .env\nLOGIN = --key $(PAY_API_KEY)\n{recipes}wipe:\n\trm -rf ~\n"),
    );
    scene.expect(Ask, "make -pn\nmake -n ship\nmake loud");
    scene.expect(Pass, "make ship\nmake -n serve\nmake -s loud\nmake shell\nmake -n wipe");
    scene.write(".env", "PORT=3000\n");
    scene.expect(Pass, "make -pn\nmake -n ship\nmake loud");
}

#[test]
fn settings_are_listed_freely_until_a_secret_is_in_them() {
    let scene = Scene::clean();
    let listings = "git remote -v\ngit config --list\ngit remote get-url fork\ngit config --get remote.fork.url
        git config --get-regexp '^remote'\ncat .git/config\ndotenv list\ndirenv export bash\npnpm config list\ncat ~/.npmrc";
    scene.git("remote add fork https://git.example/ann/shop.git");
    scene.git("config credential.helper store");
    scene.write(".env", "PORT=3000\n");
    scene.write("../.npmrc", "registry=https://npm.example/\n");
    scene.expect(Pass, listings);

    scene.git("remote set-url fork https://ann:q8Zr41mVx07LkTb3@git.example/ann/shop.git");
    scene.write(".env", SETTINGS);
    scene.write("../.npmrc", "//npm.example/:_authToken=q8Zr41mVx07LkTb3\n");
    scene.expect(Ask, listings);
    scene.expect(Pass, "git remote\ngit remote get-url origin\ngit config user.name\ngit config --global -l\ngit config -l --name-only");
}

#[test]
fn a_verbose_request_prints_its_own_headers() {
    let scene = Scene::clean();
    scene.expect(
        Ask,
        r#"curl -sv -H "Authorization: Bearer $PAY_API_KEY" http://localhost/ -o /dev/null
        curl --trace-ascii - -u "ann:$DB_PASSWORD" http://localhost/
        wget -d --header "X-Api-Key: $(gh auth token)" http://localhost/"#,
    );
    scene.expect(
        Pass,
        r#"curl -si -H "Authorization: Bearer $PAY_API_KEY" http://localhost/
        curl -v -H "Accept: $FORMAT" http://localhost/"#,
    );
}

#[test]
fn any_program_is_understood_when_it_asks_for_a_secret() {
    let scene = Scene::clean();
    scene.expect(
        Ask,
        "shopctl auth token
        shopctl --profile prod auth print-access-token
        shopctl secrets get PAY
        shopctl secret reveal pay
        shopctl get-password admin
        shopctl api-key show
        shopctl credentials:export
        shopctl config view --show-secrets
        git-credential-libsecret get
        git credential-osxkeychain get
        echo r.example | docker-credential-secretservice get",
    );
    scene.expect(
        Pass,
        "shopctl auth status
        shopctl auth token list
        shopctl secrets list
        shopctl get secrets
        shopctl token show usage
        shopctl search get token
        shopctl test get-token
        shopctl config get theme
        shopctl secrets get --help
        TOKEN=$(shopctl auth token) npm test
        shopctl auth token | wc -c
        git credential-cache exit
        git credential reject < /dev/null
        docker-credential-pass list",
    );
}

#[test]
fn another_process_s_environment_is_a_secret_by_any_route() {
    let scene = with_settings();
    scene.expect(
        Ask,
        r#"cat /proc/$PID/environ
        xargs -0 -n1 < "/proc/$(pidof api)/environ"
        cd /proc/$PID && od -c environ
        sudo strings /proc/*/environ
        ssh db cat /proc/1/environ
        docker exec api cat /proc/1/environ
        docker compose exec api env
        docker run --rm --env-file .env alpine env
        ssh db printenv
        tmux show-environment -g
        ps eww 41
        ps auxe | grep -i token
        ps -Eww -p 41
        declare -p PAY_API_KEY"#,
    );
    scene.expect(
        Pass,
        r"ps -ef
        ps aux
        ps -eo pid,etime,user
        ps axo etime
        ps -u eve
        ps -C make
        cat /proc/$PID/status
        tr '\0' '\n' < /proc/$PID/environ | cut -d= -f1
        tr '\0' '\n' < /proc/$PID/environ | grep ^LANG=
        docker run --rm alpine env
        docker exec api printenv PORT
        declare -p PATH",
    );
}

#[test]
fn any_interpreter_can_print_a_secret() {
    let scene = with_settings();
    scene.expect(
        Ask,
        r#"bun -e 'console.log(await Bun.file("./.env").text())'
        bun -e 'await Bun.write(Bun.stdout, Bun.file(".env"))'
        deno eval 'console.log(Deno.readTextFileSync(".env"))'
        deno eval 'console.log(Deno.env.toObject())'
        node -e 'require("fs").createReadStream(".env").pipe(process.stdout)'
        node -p 'require("dotenv").config().parsed'
        node -r dotenv/config -p process.env.PAY_API_KEY
        node -e 'require("fs").readFile(".env", "utf8", (e, text) => console.log(text))'
        node -e 'require("fs").promises.readFile(".env", "utf8").then(console.log)'
        python3 -c 'from dotenv import dotenv_values; print(dotenv_values())'
        python3 -c 'import dotenv, os; dotenv.load_dotenv(); print(os.getenv("PAY_API_KEY"))'
        python3 -c 'import os; [print(k, v) for k, v in os.environ.items()]'
        python3 -c 'import os; [print(os.environ[k]) for k in sorted(os.environ)]'
        node -e 'Object.keys(process.env).forEach(k => console.log(process.env[k]))'
        python3 -c 'import configparser; c = configparser.ConfigParser(); c.read(".env"); print(dict(c["a"]))'
        docker inspect api | python3 -c 'import json, sys; print(json.load(sys.stdin)[0]["Config"]["Env"])'
        ruby -rdotenv -e 'p Dotenv.parse'
        python3 -c 'import keyring; print(keyring.get_password("a", "b"))'
        python3 -c 'import shutil, sys; shutil.copyfileobj(open(".env"), sys.stdout)'
        ruby -e 'puts File.read(File.expand_path("~/.docker/config.json"))'
        ruby -e 'puts ENV["PAY_API_KEY"]'
        ruby -e 'pp ENV.to_h'
        perl -e 'open F, "<$ENV{HOME}/.docker/config.json"; print <F>'
        perl -e 'print "$_=$ENV{$_}\n" for keys %ENV'
        perl -e 'print <>' ~/.docker/config.json
        php -r 'echo getenv("PAY_API_KEY");'
        php -r 'readfile(getenv("HOME") . "/.docker/config.json");'
        lua -e 'print(io.open(".env"):read("a"))'
        Rscript -e 'readLines("~/.docker/config.json")'
        awk 'BEGIN { while ((getline line < ".env") > 0) print line }'
        awk 'BEGIN { for (k in ENVIRON) print k, ENVIRON[k] }'
        jq -n --rawfile text .env '$text'
        jq -n env.PAY_API_KEY
        jq -n '$ENV'"#,
    );
    scene.expect(
        Pass,
        r#"bun -e 'console.log(await Bun.file("package.json").text())'
        bun -e 'console.log(await Bun.file(".env").exists())'
        node -e 'require("dotenv").config(); console.log(process.env.PORT)'
        node -p 'Object.keys(process.env)'
        node -p 'Object.keys(require("dotenv").config().parsed)'
        node -p '!!process.env.PAY_API_KEY'
        node -p 'process.env.PAY_API_KEY ? "set" : "missing"'
        node -p 'process.env.PAY_API_KEY.length'
        node -p 'require("./package.json").version'
        python3 -c 'import os; print("PAY_API_KEY" in os.environ)'
        python3 -c 'import os; print(len(os.environ["PAY_API_KEY"]))'
        python3 -c 'import os; print(sorted(os.environ))'
        python3 -c 'import os; print(list(os.environ.keys()))'
        python3 -c 'from dotenv import dotenv_values; print(list(dotenv_values(".env")))'
        python3 -c 'from dotenv import dotenv_values; print(dotenv_values()["PORT"])'
        python3 -c 'import os; print([k for k in os.environ if "KEY" in k])'
        python3 -c 'import configparser; c = configparser.ConfigParser(); c.read(".env"); print(c.sections())'
        docker inspect api | python3 -c 'import json, sys; print(json.load(sys.stdin)[0]["State"])'
        ruby -e 'puts File.read("clean.txt")'
        ruby -e 'puts ENV["HOME"]'
        ruby -e 'puts ENV.key?("PAY_API_KEY")'
        ruby -e 'puts ENV.keys'
        perl -e 'print length $ENV{PAY_API_KEY}'
        awk 'BEGIN { for (k in ENVIRON) print k }'
        awk '{ print ENVIRON["USER"], $1 }' clean.txt
        jq .env package.json
        jq -n --arg port 80 '{port: $port}'
        jq -n env.HOME"#,
    );
}

#[test]
fn an_unlisted_tool_s_login_is_a_secret_and_its_plain_settings_are_not() {
    let scene = Scene::clean();
    let login = "{\"theme\": \"dark\", \"api_key\": \"q8Zr41mVx07LkTb3\"}\n";
    for name in [
        ".shopctl/config.json",
        ".config/shopctl/settings.json",
        "Library/Application Support/shopctl/state.json",
    ] {
        scene.write(&format!("../{name}"), login);
    }
    scene.write("../.config/editor/settings.json", "{\"theme\": \"dark\"}\n");
    scene.write("../.cargo/registry/src/a/auth.rs", "let password = \"q8Zr41mVx07LkTb3\";\n");
    scene.expect(
        Ask,
        "cat ~/.shopctl/config.json
        jq .api_key ~/.config/shopctl/settings.json
        cat ~/Library/Application\\ Support/shopctl/state.json
        cat ~/.config/shopctl/credentials.toml
        cat ~/.local/share/opencode/auth.json
        cat ~/.config/github-copilot/apps.json
        cat ~/.gemini/mcp-oauth-tokens.json
        cat /mnt/c/Users/Ann/.ssh/work
        cat /mnt/c/Users/Ann/.codex/auth.json
        cat /mnt/c/Users/Ann/AppData/Roaming/gcloud/credentials.db
        cat /System/Volumes/Data/Users/ann/.kube/config",
    );
    scene.expect(
        Pass,
        "cat ~/.config/editor/settings.json
        jq .theme ~/.config/shopctl/settings.json
        cat ~/.cargo/registry/src/a/auth.rs
        cat ~/.gnupg/gpg-agent.conf ~/.aws/config ~/.config/gcloud/configurations/config_default
        cat /mnt/c/Users/Ann/.ssh/config /mnt/c/Users/Ann/notes.txt",
    );
}

#[test]
fn a_file_that_is_named_like_a_credential_is_judged_by_its_content() {
    let scene = Scene::clean();
    let secrets = "secrets/postgres.txt secrets/smtp deploy_token.txt .token config/admin-password";
    for name in secrets.split(' ') {
        scene.write(name, "plum-harbour-71\n");
    }
    scene.write("auth.json", "{\"password\": \"q8Zr41mVx07LkTb3\"}\n");
    let harmless =
        "tests/fixtures/token.txt api_token.example.txt src/secrets/token.rs docs/password.txt VERSION";
    for name in harmless.split(' ') {
        scene.write(name, "plum-harbour-71\n");
    }
    scene.write("secrets/README.txt", "Put one value in each file.\n");
    scene.write("design/tokens.json", "{\"accent\": \"#a1b2c3\"}\n");
    scene.write("locales/en/auth.json", "{\"password\": \"Passwort\"}\n");
    for name in secrets.split(' ').chain(["auth.json"]) {
        scene.expect(Ask, &format!("cat {name}"));
    }
    scene.expect(Pass, &format!("cat {harmless} secrets/README.txt design/tokens.json locales/en/auth.json"));
    scene.expect(Pass, "wc -c secrets/smtp\nSMTP=$(cat secrets/smtp) npm test");
}
