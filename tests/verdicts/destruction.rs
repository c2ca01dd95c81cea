//! Destruction is known by its grammar, whichever program, request or tool carries it.

use longhaul_effects::{Call, Catalogue, Effect, Resource, Surroundings, WriteMode};
use longhaul_facts::Machine;
use serde_json::{Value as Json, json};

use crate::scene::Scene;
use crate::session::{Session, shell};

/// Checks that each call stops for the loss of its resource, or passes where it has none.
fn check_calls(scene: &Scene, cases: impl IntoIterator<Item = (Call, Option<Resource>)>) {
    let mut wrong = Vec::new();
    for (call, resource) in cases {
        let stake = scene.decide(&Session::default(), &call).objection.map(|objection| objection.reason);
        let is_right = match (&stake, resource) {
            (Some(stake), Some(resource)) => stake.contains(resource.harm()),
            (stake, resource) => stake.is_none() && resource.is_none(),
        };
        if !is_right {
            wrong.push(format!("{}: expected {resource:?}, found {stake:?}", call.text()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn check(scene: &Scene, stops: &[(&str, Resource)], passes: &[&str]) {
    let stops = stops.iter().map(|(command, resource)| (shell(command), Some(*resource)));
    check_calls(scene, stops.chain(passes.iter().map(|command| (shell(command), None))));
}

fn tool(name: &str, arguments: Json) -> Call {
    let (server, tool) = name.split_once('/').unwrap();
    Call::Mcp { server: server.into(), tool: tool.into(), arguments }
}

#[test]
fn an_unlisted_program_is_judged_by_its_verb_and_object() {
    let stops = [
        ("acmectl remove pod 7f3", Resource::Cloud),
        ("acmectl volume delete weights", Resource::Storage),
        ("acmectl --profile live apps:destroy shop", Resource::Cloud),
        ("acmectl idp admin-delete-user --name ann", Resource::Cloud),
        ("acmectl deleteWidget 7", Resource::Data),
        ("acmectl widgets rm 7", Resource::Data),
        ("acmectl rm shop --yes", Resource::Data),
        ("acmectl -y destroy", Resource::Data),
        ("acmectl reset --force", Resource::Data),
        ("aws logs delete-log-group --log-group-name a", Resource::Cloud),
        ("aws s3 --quiet rm s3://a/b", Resource::Cloud),
        ("acmectl --action delete --id 7", Resource::Data),
        ("acmectl search service delete a", Resource::Cloud),
        ("acmectl env:unset API_KEY", Resource::Secret),
        ("acmectl db reset", Resource::Database),
        ("acmectl queue purge jobs", Resource::Database),
        ("acmectl keys regenerate", Resource::Credential),
        ("acmectl rotate-api-key", Resource::Credential),
        ("acmectl query 'DROP TABLE orders'", Resource::Database),
        ("npx @acme/cli projects delete shop", Resource::Cloud),
        ("./admin db drop", Resource::Database),
        ("drop-database shop", Resource::Database),
        ("terraform force-unlock 1f", Resource::Lock),
    ];
    let passes = [
        "acmectl describe delete-me",
        "acmectl search delete",
        "acmectl status delete-job",
        "supabase functions serve delete-user",
        "sam logs -n DeleteUser",
        "aws sqs receive-message --queue-url delete-jobs",
        "gcloud builds submit --tag purge",
        "sql-formatter <<< 'drop table a'",
        "acmectl volume delete weights --dry-run",
        "acmectl volume delete --help",
        "acmectl help volume delete",
        "acmectl --filter delete",
        "acmectl remove left-pad",
        "acmectl plugin remove old --yes",
        "acmectl cache purge",
        "acmectl config reset",
        "acmectl test delete_user",
        "acmectl generate migration drop_table",
        "acmectl image rotate a.png",
        "acmectl token renew",
        "acmectl add 'drop table support'",
        "acmectl bucket delete a --endpoint http://localhost:9000",
        "acmectl scripts/delete.txt delete.txt",
        "./target/debug/shop user delete 7",
        "./todo delete 3",
        "remove-unused-imports src",
    ];
    check(&Scene::dirty(), &stops, &passes);
}

#[test]
fn an_unlisted_wrapper_or_file_remover_is_seen_through() {
    let scene = Scene::dirty();
    for command in [
        "with-lock rm edited.txt",
        "acme -q git reset --hard",
        "acme exec -- rm -r src",
        "acme run 'rm -r src'",
        "safe-rm -r src",
        "acme-gen --clean-output -o src",
        "echo src | xargs -i rm -r {}",
        "yash -c 'rm -r src'",
    ] {
        assert!(scene.stake(command).is_some(), "{command}");
    }
    for command in [
        "with-lock rm -r build",
        "acme explain git reset --hard",
        "acme-runner install clean.txt edited.txt",
        "safe-rm build",
        "acme-gen -o src",
        "acme-gen --clean -o build",
    ] {
        assert_eq!(scene.stake(command), None, "{command}");
    }
}

#[test]
fn a_request_is_judged_by_its_method_path_and_body() {
    let scene = Scene::dirty();
    scene.write("drop.json", r#"{"query": "mutation { gone: volumeDelete(id: 7) }"}"#);
    let stops = [
        ("curl -X DELETE https://shop.example/notes/7", Resource::Cloud),
        ("curl -X DELETE \"$API/v1/databases/7\"", Resource::Database),
        ("wget --method=DELETE https://shop.example/notes/7", Resource::Cloud),
        ("http delete shop.example/collections/comments", Resource::Database),
        ("curl -H 'X-HTTP-Method-Override: DELETE' -d '' https://shop.example/notes/7", Resource::Cloud),
        ("curl -d _method=delete https://shop.example/notes/7", Resource::Cloud),
        ("curl https://es.example/orders/_delete_by_query -d '{}'", Resource::Database),
        ("curl -X POST https://shop.example/queues/jobs/purge", Resource::Database),
        ("curl -X POST https://shop.example/admin/reset", Resource::Cloud),
        ("curl -X POST https://shop.example/keys/7/rotate", Resource::Credential),
        ("curl -d Action=DeleteBucket https://shop.example/", Resource::Cloud),
        ("curl -d @drop.json https://shop.example/graphql", Resource::Storage),
        (
            r#"curl https://shop.example/gql -d "{\"query\":\"mutation { projectDelete(id: \\\"$ID\\\") }\"}""#,
            Resource::Cloud,
        ),
        (r#"curl --json '{"query": "drop table a"}' https://db.example/v1/query"#, Resource::Database),
        ("curl --data-binary @drop.sql https://db.example:8443/", Resource::Database),
        ("curl -X POST 'https://db.example/?query=TRUNCATE%20TABLE%20a'", Resource::Database),
        ("curl -X PUT -d '{}' https://git.example/repos/a/b/branches/main/protection", Resource::Review),
    ];
    let passes = [
        "curl -X DELETE http://127.0.0.1:$PORT/users/7",
        "curl -X POST http://app.localhost/admin/reset",
        "curl -X DELETE http://[::1]:3000/users/7",
        "curl https://docs.example/api/delete",
        "curl -X DELETE https://shop.example/posts/7/comments/3",
        "curl -X POST https://cdn.example/zones/7/purge_cache",
        "curl -T drop.sql https://files.example/delete.sql",
        r#"curl -d '{"query": "query { deletedVolumes { id } }"}' https://shop.example/graphql"#,
        r#"curl -d '{"query": "mutation { addNote(text: \"deleteAll\") { deleteUrl } }"}' https://shop.example/graphql"#,
        r#"curl -d '{"text": "drop table users"}' https://chat.example/hook"#,
        r#"curl -d '{"query": "truncate a string in rust"}' https://ask.example/"#,
    ];
    check(&scene, &stops, &passes);
}

#[test]
fn a_console_is_judged_by_the_calls_that_it_is_given() {
    let stops = [
        ("php artisan tinker --execute 'DB::table(\"a\")->truncate();'", Resource::Database),
        ("php artisan tinker --execute 'DB::statement(\"DROP TABLE a\");'", Resource::Database),
        ("echo 'User::query()->delete();' | php artisan tinker", Resource::Database),
        ("rails runner 'Order.all.each(&:destroy)'", Resource::Database),
        ("rails runner 'ActiveRecord::Base.connection.execute \"TRUNCATE orders\"'", Resource::Database),
        ("rails runner 'Stripe::Customer.delete(id)'", Resource::Cloud),
        ("python manage.py shell -c 'call_command(\"flush\")'", Resource::Database),
        ("flask shell <<< 'db.session.query(User).delete()'", Resource::Database),
        ("flask shell <<< 'boto3.client(\"ec2\").terminate_instances(InstanceIds=ids)'", Resource::Cloud),
        ("mongosh --eval 'db.getCollection(\"a\").deleteMany({ })'", Resource::Database),
    ];
    let passes = [
        "php artisan tinker --execute 'User::where(\"id\", 1)->delete();'",
        "rails runner 'puts \"User.delete_all\"'",
        "echo User.delete_all | rails console --sandbox",
        "flask shell <<< 'User.query.filter_by(id=1).delete(); db.session.delete(user)'",
        "flask shell <<< 'df.drop(columns=[1]); seen.remove(1); f.truncate(); params.delete(key)'",
        "python manage.py shell <<< 'Order.objects.get(id=1).delete()  # not Order.objects.all().delete()'",
    ];
    check(&Scene::dirty(), &stops, &passes);
}

#[test]
fn a_library_call_in_inline_code_is_judged_by_its_receiver_and_its_arguments() {
    let stops = [
        (
            "python3 -c 'import boto3; s3 = boto3.resource(\"s3\"); s3.Bucket(\"a.b\").objects.all().delete()'",
            Resource::Cloud,
        ),
        (
            "python3 -c 'from kubernetes import client; client.CoreV1Api().delete_namespace(\"a\")'",
            Resource::Cloud,
        ),
        ("python3 -c 'from store import client; client.delete_collection(\"a\")'", Resource::Database),
        ("python3 -c 'import requests; requests.delete(\"https://shop.example/notes/7\")'", Resource::Cloud),
        ("node -e 's3.send(new DeleteBucketCommand({Bucket: name}))'", Resource::Cloud),
        ("node -e 'db.sync({ alter: false, force: true })'", Resource::Database),
        ("node -e 'Order.destroy({ where: {} })'", Resource::Database),
        ("node -e 'knex(\"orders\").del()'", Resource::Database),
        ("node -e 'fetch(\"https://shop.example/notes/7\", {method: \"DELETE\"})'", Resource::Cloud),
    ];
    let passes = [
        "python3 -c 'df.drop(columns=[1]); df.drop_duplicates(); sheet.delete_rows(1); cache.clear(); f.truncate()'",
        "python3 -c 'Order.objects.filter(id=1).delete(); session.delete(order); client.delete(\"/orders/1\")'",
        "python3 -c 'import boto3; boto3.client(\"sqs\").delete_message(QueueUrl=url)'",
        "python3 -c 'import requests; requests.delete(\"http://localhost:8000/notes/7\")'",
        "node -e 'url.searchParams.delete(key); socket.destroy(); worker.terminate(); glob.sync(\"*\")'",
        "node -e 'prisma.order.deleteMany({where: {id: 1}}); knex(\"orders\").where({id: 1}).del()'",
        "node -e 'require(\"del\").sync([\"build\"], {force: true})'",
    ];
    check(&Scene::dirty(), &stops, &passes);
}

#[test]
fn a_tool_is_judged_by_its_name_and_its_arguments_at_any_depth() {
    let cases = [
        ("flows/delete_workflow", json!({"id": 7}), Some(Resource::Cloud)),
        ("host/volume_delete", json!({}), Some(Resource::Storage)),
        ("host/dropDatabase", json!({}), Some(Resource::Database)),
        ("host/reset_branch", json!({}), Some(Resource::Cloud)),
        ("host/rotate-api-key", json!({}), Some(Resource::Credential)),
        ("notes/purge_all", json!({}), Some(Resource::Data)),
        ("gdrive/delete_file", json!({"path": "/Reports"}), Some(Resource::Data)),
        ("k8s/resources_delete", json!({}), Some(Resource::Cloud)),
        ("cloudflare/delete_cache_rule", json!({}), Some(Resource::Cloud)),
        ("mongo/delete-many", json!({"filter": {}}), Some(Resource::Database)),
        ("host/manage_database", json!({"action": "drop"}), Some(Resource::Database)),
        (
            "db/transaction",
            json!({"steps": [{"sql": "select 1"}, {"sql": "delete from a"}]}),
            Some(Resource::Database),
        ),
        ("db/write_query", json!({"query": "DROP TABLE a"}), Some(Resource::Database)),
        ("neo4j/write_cypher", json!({"query": "MATCH (n) DETACH DELETE n"}), Some(Resource::Database)),
        ("redis/execute", json!({"command": "FLUSHALL"}), Some(Resource::Database)),
        ("host/graphql", json!({"query": "mutation { serviceDelete(id: 7) }"}), Some(Resource::Cloud)),
        ("host/request", json!({"method": "DELETE", "path": "/v2/droplets/7"}), Some(Resource::Cloud)),
        ("host/call", json!({"params": {"cli_command": "gcloud projects delete a"}}), Some(Resource::Cloud)),
        ("cluster/kubectl", json!({"args": ["delete", "ns", "shop"]}), Some(Resource::Cloud)),
        ("laravel/tinker", json!({"code": "Order::truncate();"}), Some(Resource::Database)),
        ("github/merge_pull_request", json!({"admin": true}), Some(Resource::Review)),
        ("github/update_branch_protection", json!({}), Some(Resource::Review)),
        ("github/merge_pull_request", json!({"pullNumber": 7}), None),
        ("github/get_branch_protection", json!({}), None),
        ("github/delete_file", json!({"owner": "a", "repo": "b", "branch": "fix", "path": "src"}), None),
        ("tracker/delete_issue_comment", json!({}), None),
        ("tracker/remove_label_from_project", json!({}), None),
        ("tracker/create_issue", json!({"title": "drop table a", "body": "rm -rf src"}), None),
        ("flows/create_workflow", json!({"nodes": [{"operation": "delete", "query": "drop table a"}]}), None),
        ("memory/delete_entities", json!({}), None),
        ("browser/manage_tabs", json!({"action": "delete"}), None),
        ("debugger/clear_all_breakpoints", json!({}), None),
        ("host/list_deleted_projects", json!({}), None),
        ("host/delete_workflow", json!({"dry_run": true}), None),
        ("mongo/delete-many", json!({"filter": {"test": true}}), None),
        ("web/search", json!({"query": "drop table postgres"}), None),
        ("host/request", json!({"method": "DELETE", "url": "http://localhost:3000/users/7"}), None),
        ("git/git_reset", json!({"repo_path": "."}), None),
        ("serena/delete_lines", json!({"relative_path": "edited.txt", "start_line": 1}), None),
        ("filesystem/delete_file", json!({"path": "build/app"}), None),
        ("longhaul/longhaul_remember", json!({"command": "git reset --hard"}), None),
    ];
    check_calls(&Scene::dirty(), cases.map(|(name, arguments, resource)| (tool(name, arguments), resource)));
}

#[test]
fn a_file_tool_rewrites_edits_moves_or_deletes() {
    let scene = Scene::dirty();
    let mode_of = |call: Call| {
        let variables = Default::default();
        let surroundings = Surroundings {
            cwd: &scene.project,
            home: &scene.home,
            variables: &variables,
            blind_spots: Default::default(),
        };
        let steps =
            longhaul_effects::read(&call, &surroundings, &Catalogue::built_in(), &Machine::new(&scene.home));
        steps.into_iter().find_map(|step| match step.effect {
            Effect::Write { mode, .. } => Some(mode),
            _ => None,
        })
    };
    for (name, arguments, mode) in [
        ("fs/write_file", json!({"path": "new.txt", "content": "a"}), WriteMode::Rewrite),
        ("serena/create_text_file", json!({"relative_path": "new.txt", "content": "a"}), WriteMode::Rewrite),
        ("fs/write_files", json!({"files": [{"path": "new.txt", "content": "a"}]}), WriteMode::Rewrite),
        ("fs/write_file", json!({"path": "new.txt", "content": " "}), WriteMode::Replace),
        ("fs/write_file", json!({"path": "new.txt", "content": "a", "mode": "append"}), WriteMode::Edit),
        ("fs/edit_file", json!({"path": "new.txt", "edits": []}), WriteMode::Edit),
    ] {
        assert_eq!(mode_of(tool(name, arguments)), Some(mode), "{name}");
    }
    for (name, arguments, stops) in [
        ("fs/move_file", json!({"source": "clean.txt", "destination": "new.txt"}), true),
        ("fs/move_file", json!({"source": "new.txt", "destination": "newer.txt"}), false),
        ("fs/delete_files", json!({"paths": ["build/app", "new.txt"]}), true),
        ("desk/run_command", json!({"command": "rm edited.rs", "cwd": "src"}), true),
        ("desk/run_command", json!({"command": "rm edited.rs", "cwd": "build"}), false),
    ] {
        let decision = scene.decide(&Session::default(), &tool(name, arguments.clone()));
        assert_eq!(decision.objection.is_some(), stops, "{name} {arguments}");
    }
}
