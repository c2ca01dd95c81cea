//! `mcp`: the agent's tools, over standard input and output.

mod input;
mod tools;

use longhaul_proto::Caller;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::{Ending, Outcome};

struct Server;

pub(crate) fn serve() -> Outcome {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        Server.serve((input::Input::new(), tokio::io::stdout())).await?.waiting().await?;
        Ok(Ending::Done)
    })
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("longhaul", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |tool: &tools::Definition| {
            let schema = serde_json::json!({ "type": "object", "properties": (tool.properties)() });
            Tool::new(tool.name, tool.description, schema.as_object().cloned().unwrap_or_default()).annotate(
                ToolAnnotations::new().read_only(tool.is_read_only).destructive(false).open_world(false),
            )
        };
        Ok(ListToolsResult::with_all_items(tools::ALL.iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = tools::ALL.iter().find(|tool| tool.name == call.name) else {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", call.name), None));
        };
        let told = |key| context.meta.get(key).and_then(|id| id.as_str()).map(str::to_owned);
        let profiles = || longhaul_hosts::adapters().map(|adapter| adapter.profile());
        let exported = || profiles().find_map(|profile| std::env::var(profile.mcp_session_variable?).ok());
        let caller = Caller {
            call_id: profiles().find_map(|profile| told(profile.mcp_call_key?)).or_else(|| told("callId")),
            session: told("sessionId").or_else(exported),
        };
        let work = move || tool.call(call.arguments.unwrap_or_default().into(), caller);
        let answer = tokio::task::spawn_blocking(work)
            .await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        let content = |text| vec![ContentBlock::text(text)];
        Ok(answer
            .map_or_else(
                |text| CallToolResult::error(content(text)),
                |text| CallToolResult::success(content(text)),
            )
            .into())
    }
}
