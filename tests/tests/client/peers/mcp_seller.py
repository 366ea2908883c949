"""A seller on AdCP's Python SDK that serves MCP alone, with sessions.

Usage: python mcp_seller.py FOLDER PORT, where FOLDER has product.json.
"""

import json
import sys
from pathlib import Path
from typing import Any, ClassVar

from adcp.server import ADCPHandler, serve
from adcp.server.responses import capabilities_response

folder, port = sys.argv[1:]
product = json.loads(Path(folder, "product.json").read_text())


class Seller(ADCPHandler):
    advertised_tools: ClassVar[set[str]] = {"get_adcp_capabilities", "get_products"}

    async def get_adcp_capabilities(self, params: object, context: object = None) -> dict[str, Any]:
        return capabilities_response(["media_buy"], idempotency={"supported": False})

    async def get_products(self, params: object, context: object = None) -> dict[str, Any]:
        return {"status": "completed", "products": [product], "cache_scope": "public"}


serve(Seller(), name="python-seller", host="127.0.0.1", port=int(port))
