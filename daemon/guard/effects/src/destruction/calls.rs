//! The library calls that destroy something, in any language.

use super::{Evidence, Phrase, among, destruction_in_possible_sql};
use crate::Resource;

/// Calls that drop or empty a store, whatever they are given. Names here are in lower case, without underscores.
const DROPS: &str = "dropdatabase dropdb dropcollection dropall droptable droptables droptableifexists dropifexists \
    dropschema dropschemaifexists dropalltables dropallschemas dropkeyspace flushall flushdb ensuredeleted cleardatabase \
    truncatetable truncatetables truncateall deletebyquery recursivedelete recreatecollection";
/// Calls that take every row, unless they or an earlier link of the chain are given a condition.
const TAKES_ALL: &str = "deletemany deleteall destroyall removeall";
const FILTERS: &str =
    "where filter filterby exclude find findby first last get limit take eq match doc document";
/// Words in a receiver's name that say it is a table or a whole query.
const TABLES: &str = "objects query knex table db";
/// Libraries that reach a hosted service, and what their clients are usually called.
const SERVICES: &str = "boto3 botocore aws s3 ec2 rds iam dynamodb route53 ecs eks ecr sqs sns kms cloudformation google \
    googleapiclient gcs bigquery azure kubernetes k8s stripe github octokit gitlab huggingface firebase supabase pinecone \
    qdrant weaviate chromadb elasticsearch opensearch cloudflare digitalocean hcloud heroku vercel runpod wandb twilio";
/// Objects that hardly anything but a service has, so that the receiver need not be known.
const HOSTED: &str = "bucket buckets cluster instance instances database db namespace repo repository volume stack droplet \
    collection dataset deployment";
const SQL_CALLS: &str = "execute exec executesql statement unprepared raw query delete executerawunsafe";
/// How much of a call's name and of its arguments is looked at.
const TEXT_LIMIT: usize = 400;

/// What a call of a library destroys, and words for it. `dotted_name` is its chain of names, as in
/// `boto3.client.delete_db_instance`, and `arguments` is the source text between its own brackets.
pub(crate) fn in_sdk_call(dotted_name: &str, arguments: &str) -> Option<(Resource, String)> {
    let chain = without_arguments(dotted_name);
    let (owner, function) = chain.rsplit_once('.').unwrap_or(("", &chain));
    // A bucket has `objects` as a model has, and is no database.
    let is_database = !Phrase::of(owner).has("s3 bucket") && empties_database(owner, function, arguments);
    let resource = if is_database { Resource::Database } else { in_service_call(owner, function)? };
    Some((resource, format!("a call of `{function:.80}`")))
}

/// A chain of calls with its arguments taken out, so that `knex("orders").where(…).del` becomes `knex.where.del`.
fn without_arguments(chain: &str) -> String {
    let mut depth = 0_usize;
    let mut names = String::new();
    for letter in chain.chars() {
        match letter {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 && !letter.is_whitespace() => names.push(letter),
            _ => {}
        }
    }
    names
}

fn empties_database(owner: &str, function: &str, arguments: &str) -> bool {
    let is_kept = |letter: &char| !letter.is_whitespace() && !"\"'".contains(*letter);
    let given = arguments.chars().take(TEXT_LIMIT).filter(is_kept).collect::<String>().to_lowercase();
    let links = || owner.rsplit('.').take(16).map(plain);
    let is_filtered = links().any(|link| among(FILTERS, &link) || link.starts_with("where"));
    let has_no_condition = among("{} {where:{}} filter={}", &given) || given.starts_with("{},");
    let takes_all = !is_filtered && (given.is_empty() || has_no_condition);
    let last = owner.rsplit('.').next().unwrap_or_default();
    let is_model = last.starts_with(char::is_uppercase) && last.contains(char::is_lowercase);
    // A variable that is only called `query` may have been given its condition earlier.
    let is_table = among(TABLES, &plain(last)) && owner != "query" || last == "all" && owner.contains('.');
    match plain(function).as_str() {
        name if among(DROPS, name) => true,
        "removeall" => takes_all && is_table,
        name if among(TAKES_ALL, name) => takes_all && !owner.is_empty(),
        // A data frame's `drop` is always told what to drop.
        "drop" => !owner.is_empty() && given.is_empty() || among("schema table", &plain(last)),
        "remove" => given == "{}",
        "destroy" => given.contains("truncate:true") || given.contains("where:{}"),
        "truncate" => {
            is_table
                || is_model && !among("File Path Math", last) && (given.is_empty() || given.starts_with('{'))
        }
        "delete" | "del" | "forcedelete" => takes_all && is_table,
        "sync" => given.starts_with('{') && given.contains("force:true"),
        "synchronize" => given == "true",
        "callcommand" | "call" => ["flush", "reset_db", "migrate:fresh", "db:wipe"]
            .contains(&given.split(',').next().unwrap_or_default()),
        _ => false,
    }
}

fn in_service_call(owner: &str, function: &str) -> Option<Resource> {
    let action = Phrase::of(function);
    if !action.has_verb() || action.has("message item") {
        return None;
    }
    let receiver = Phrase::of(owner);
    // The AWS library for JavaScript has a class for each request.
    let is_request_class = function.starts_with(char::is_uppercase) && function.ends_with("Command");
    let is_bare = action.words().len() == 1;
    let resource = if receiver.has(SERVICES) || is_request_class {
        // A bare `delete` after `from` or `table` starts a query, whose condition comes later.
        let is_one_row = is_bare
            && (receiver.has("from table") || receiver.has(FILTERS) && !receiver.has("bucket objects"));
        let evidence = if action.has("del") { Evidence::Removal } else { Evidence::PlainVerb };
        action.destroys(&[&receiver], evidence).filter(|_| !is_one_row)?
    } else {
        let names_hosted = if is_bare { receiver.words().last() } else { action.words().last() };
        let is_hosted = names_hosted.is_some_and(|noun| among(HOSTED, noun));
        // `repo.delete(row)` and `db.delete(key)` take one record.
        let is_whole = !is_bare || receiver.has("bucket");
        let is_certain = !owner.is_empty() && is_hosted && is_whole && action.has("delete destroy terminate");
        action.destroys(&[&receiver], Evidence::ValuableObject).filter(|_| is_certain)?
    };
    Some(if resource == Resource::Data { Resource::Cloud } else { resource })
}

/// What the calls in `code` destroy, for the languages of consoles: Ruby, PHP, Python, JavaScript and Elixir.
pub(crate) fn in_code(code: &str) -> Option<(Resource, String)> {
    let mut chain = String::new();
    // The chains whose brackets are open, each with the start of its arguments.
    let mut open: Vec<(String, usize)> = Vec::new();
    let mut at = 0;
    while let Some(letter) = code[at..].chars().next() {
        let rest = &code[at..];
        let mut length = letter.len_utf8();
        let mut found = None;
        if letter.is_alphanumeric() || letter == '_' {
            length = rest.find(|later: char| !later.is_alphanumeric() && later != '_').unwrap_or(rest.len());
            if !chain.ends_with('.') {
                chain.clear();
            }
            chain.push_str(&rest[..length]);
            found = in_call_without_brackets(&chain, &rest[length..]);
        } else if let Some(link) = [".", "::", "->"].into_iter().find(|link| rest.starts_with(link)) {
            length = link.len();
            chain.push('.');
        } else if letter == '"' || letter == '\'' {
            length = quoted_length(rest, letter);
            let caller =
                open.last().filter(|_| chain.is_empty()).map_or(chain.as_str(), |(caller, _)| caller);
            if among(SQL_CALLS, &plain(caller.rsplit('.').next().unwrap_or_default())) {
                let what = destruction_in_possible_sql(rest[..length].trim_matches(letter));
                found = what.map(|what| (Resource::Database, what));
            }
        } else if letter == '#' || rest.starts_with("//") {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if letter == '(' {
            open.push((std::mem::take(&mut chain), at + 1));
        } else if letter == ')'
            && let Some((name, start)) = open.pop()
        {
            found = in_sdk_call(&name, &code[start..at]).or_else(|| in_each(&name, &code[start..at]));
            chain = name;
        } else if !letter.is_whitespace() && letter != '$' {
            chain.clear();
        }
        if found.is_some() {
            return found;
        }
        if chain.len() > TEXT_LIMIT {
            chain.clear();
        }
        at += length;
    }
    None
}

/// What a Ruby call destroys that is written without brackets, such as `User.delete_all`.
fn in_call_without_brackets(chain: &str, after: &str) -> Option<(Resource, String)> {
    let function = chain.rsplit('.').next()?;
    let is_ruby = among("delete_all destroy_all drop_table truncate_tables flushall flushdb", function);
    if is_ruby && chain.contains('.') && !after.starts_with('(') { in_sdk_call(chain, "") } else { None }
}

/// What a Ruby loop such as `User.all.each(&:destroy)` destroys.
fn in_each(chain: &str, arguments: &str) -> Option<(Resource, String)> {
    let (owner, function) = chain.rsplit_once('.')?;
    let destroys_each =
        among("each find_each map", function) && among("&:destroy &:destroy! &:delete", arguments);
    if destroys_each { in_sdk_call(&format!("{owner}.destroy_all"), "") } else { None }
}

/// The length of the string that starts `text`, with its quotes.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut letters = text.char_indices().skip(1);
    while let Some((at, letter)) = letters.next() {
        if letter == '\\' {
            letters.next();
        } else if letter == quote {
            return at + 1;
        }
    }
    text.len()
}

/// One spelling for `drop_all`, `dropAll` and `$dropAll`.
fn plain(name: &str) -> String {
    name.chars().take(TEXT_LIMIT).filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}
