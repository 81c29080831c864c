"""The tools on the `mcp` package's server, over stdio or for one HTTP request."""

import anyio
import httpx2
import msgspec
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from sac_api.dialects.mcp.sessions import SESSION
from sac_api.dialects.mcp.tools import INSTRUCTIONS, TOOLS, Workspace
from sac_api.http.messages import JSON, HttpReply, HttpRequest
from sac_api.http.openapi import VERSION
from sac_api.limits import BODY_BYTES
from sac_sdk.errors import SacError

READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)


def serve_stdio(workspace: Workspace) -> None:
    server = _server(workspace)

    async def serve() -> None:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(serve)


def answer(workspace: Workspace, request: HttpRequest) -> HttpReply:
    # A manager can be started only once, and Lambda keeps no event loop between requests.
    manager = StreamableHTTPSessionManager(
        _server(workspace), json_response=True, stateless=True, max_request_body_size=BODY_BYTES
    )
    headers = {
        name.encode(): value.encode(errors="replace")
        for name, value in request.headers.items()
        if name in ("accept", "content-type") or (name.startswith("mcp-") and name != SESSION)
    }

    async def exchange() -> HttpReply:
        asked = httpx2.Request("POST", "http://mcp/", headers=headers, content=request.body)
        async with manager.run():
            got = await httpx2.ASGITransport(manager.handle_request).handle_async_request(asked)
            return HttpReply(
                await got.aread(), got.status_code, got.headers.get("content-type", JSON)
            )

    return anyio.run(exchange)


def _server(workspace: Workspace) -> Server[object]:
    async def list_tools(
        context: ServerRequestContext[object], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(name) for name in TOOLS])

    async def call_tool(
        context: ServerRequestContext[object], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            result = await anyio.to_thread.run_sync(
                workspace.use, params.name, params.arguments or {}, abandon_on_cancel=True
            )
        except SacError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        if isinstance(result, str):
            return types.CallToolResult(content=[types.TextContent(text=result)])
        return types.CallToolResult(
            content=[types.TextContent(text=msgspec.json.encode(result).decode())],
            structured_content=result,
            is_error=result["status"] == "failed",
        )

    return Server(
        "search-as-code",
        title="Search as Code",
        version=VERSION,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _tool(name: str) -> types.Tool:
    kind = TOOLS[name]
    schema = msgspec.json.schema_components([kind])[1][kind.__name__]
    del schema["title"], schema["description"]
    description = kind.description()
    return types.Tool(name=name, description=description, input_schema=schema, annotations=READS)
