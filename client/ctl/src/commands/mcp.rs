//! `mcp`: the agent's tools, over standard input and output.

use longhaul_proto::{RememberReply, RememberRequest};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::json;

use crate::link::Link;
use crate::{Ending, Outcome};

const REMEMBER: &str = "longhaul_remember";
const REMEMBER_DESCRIPTION: &str = "Keep a standing rule that the user typed, in any language, so that it survives compaction \
    and is enforced. Use it when the user states a rule that should outlast this request. Quote their exact words. With `lifts`, \
    the quote is from a later message that withdraws that rule.";
const DEEDS: &str = "push force-push commit commit-files commit-message amend skip-hooks rebase merge switch create-branch \
    delete-branch tag discard change change-outside create delete read run add-dependency network deploy publish destroy-data";

struct Tools;

#[derive(Deserialize)]
struct Remember {
    quote: String,
    blocks: Option<String>,
    #[serde(default)]
    targets: Vec<String>,
    #[serde(default)]
    except: Vec<String>,
    #[serde(default)]
    ask_first: bool,
    lifts: Option<String>,
}

pub(crate) fn serve() -> Outcome {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        Tools.serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(Ending::Done)
    })
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("longhaul", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let strings = |description| json!({ "type": "array", "items": { "type": "string" }, "description": description });
        let schema = json!({
            "type": "object",
            "required": ["quote"],
            "properties": {
                "quote": { "type": "string", "description": "The user's exact words" },
                "blocks": { "type": "string", "enum": DEEDS.split(' ').collect::<Vec<_>>(), "description": "What the rule forbids, if a tool call can show it" },
                "targets": strings("Branches, path globs, commands such as `git stash`, or hosts. None means all."),
                "except": strings("Targets that stay allowed"),
                "ask_first": { "type": "boolean", "description": "The user wants to be asked, and does not forbid it" },
                "lifts": { "type": "string", "description": "The id of the rule that is withdrawn, such as R3" },
            },
        });
        Ok(ListToolsResult::with_all_items(vec![Tool::new(
            REMEMBER,
            REMEMBER_DESCRIPTION,
            schema.as_object().cloned().unwrap_or_default(),
        )]))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if call.name != REMEMBER {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", call.name), None));
        }
        let call_id = context.meta.get("claudecode/toolUseId").and_then(|id| id.as_str()).map(str::to_owned);
        let reply = match serde_json::from_value(call.arguments.unwrap_or_default().into()) {
            Err(error) => refusal("bad-arguments", &error),
            Ok(arguments) => match tokio::task::spawn_blocking(|| remember(arguments, call_id))
                .await
                .map_err(anyhow::Error::from)
            {
                Ok(Ok(reply)) => reply,
                Ok(Err(error)) | Err(error) => refusal("no-daemon", &error),
            },
        };
        let text = vec![ContentBlock::text(format!("{}: {}", reply.code, reply.sentence))];
        Ok(if reply.accepted { CallToolResult::success(text) } else { CallToolResult::error(text) }.into())
    }
}

fn refusal(code: &str, cause: &dyn std::fmt::Display) -> RememberReply {
    RememberReply { accepted: false, code: code.to_owned(), sentence: format!("{cause}.") }
}

fn remember(arguments: Remember, call_id: Option<String>) -> anyhow::Result<RememberReply> {
    let Remember { quote, blocks, targets, except, ask_first, lifts } = arguments;
    let session = std::env::var("CLAUDE_CODE_SESSION_ID").ok();
    let request = RememberRequest { call_id, session, quote, blocks, targets, except, ask_first, lifts };
    Ok(Link::open(false)?.call(async |mut client| client.remember(request.clone()).await)?)
}
