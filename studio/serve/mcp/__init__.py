"""Teams as the tools of an MCP server, over HTTP (`web`) and on the standard streams (`stdio`)."""
