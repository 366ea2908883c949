"""Usage: lifecycle.py URL TOKEN

Takes the official Python SDK through a Task's lifecycle on both bindings, and prints what it saw.
"""

import asyncio
import itertools
import json
import sys
import uuid
from typing import Any

import httpx
from a2a.client import A2ACardResolver, ClientCallContext, ClientConfig, create_client
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    SendMessageRequest,
    TaskState,
)
from a2a.utils.errors import A2AError
from google.protobuf.json_format import MessageToDict, ParseDict

PROFILE = "https://adcontextprotocol.org/extensions/adcp/v3"
BRIEF = {"buying_mode": "brief", "brief": "Sports video", "pagination": {"max_results": 5}}


def buy_that_needs_approval() -> dict[str, Any]:
    package = {
        "product_id": "harbor_display_standard",
        "pricing_option_id": "cpm_usd",
        "budget": 2_000_000,
    }
    return {
        "idempotency_key": str(uuid.uuid4()),
        "account": {"brand": {"domain": "acme.example"}, "operator": "acme.example"},
        "brand": {"domain": "acme.example"},
        "start_time": "asap",
        "end_time": "2099-01-01T00:00:00Z",
        "packages": [package],
    }


async def lifecycle(http: httpx.AsyncClient, url: str, token: str, binding: str) -> dict[str, Any]:
    card = await A2ACardResolver(http, url).get_agent_card()
    headers = {"A2A-Extensions": PROFILE, "Authorization": f"Bearer {token}"}
    context = ClientCallContext(service_parameters=headers)
    context_id = str(uuid.uuid4())
    blocking, streaming = [
        await create_client(
            card,
            ClientConfig(
                streaming=streams, httpx_client=http, supported_protocol_bindings=[binding]
            ),
        )
        for streams in (False, True)
    ]

    def request(skill: str, payload: dict[str, Any]) -> SendMessageRequest:
        message = {
            "messageId": str(uuid.uuid4()),
            "contextId": context_id,
            "role": "ROLE_USER",
            "parts": [{"data": {"skill": skill, "input": payload}}],
        }
        return ParseDict({"message": message}, SendMessageRequest())

    products = request("get_products", BRIEF)
    buy = request("create_media_buy", buy_that_needs_approval())
    [sent] = [event.task async for event in blocking.send_message(products, context=context)]
    events = [event async for event in streaming.send_message(products, context=context)]
    read = await blocking.get_task(GetTaskRequest(id=sent.id), context=context)
    [paused] = [event.task async for event in blocking.send_message(buy, context=context)]
    listed = await blocking.list_tasks(ListTasksRequest(context_id=context_id), context=context)
    cancelled = await blocking.cancel_task(CancelTaskRequest(id=paused.id), context=context)
    try:
        await blocking.cancel_task(CancelTaskRequest(id=paused.id), context=context)
        refusal = None
    except A2AError as error:
        refusal = type(error).__name__

    kinds = (next(iter(MessageToDict(event))) for event in events)
    return {
        "sent": TaskState.Name(sent.status.state),
        "has_products": bool(MessageToDict(sent.artifacts[0].parts[0])["data"]["products"]),
        "streamed": [kind for kind, _ in itertools.groupby(kinds)],
        "read_back": read == sent,
        "paused": TaskState.Name(paused.status.state),
        "listed": len(listed.tasks),
        "cancelled": TaskState.Name(cancelled.status.state),
        "cancelled_again": refusal,
    }


async def main(url: str, token: str) -> None:
    async with httpx.AsyncClient(timeout=60) as http:
        bindings = ("JSONRPC", "HTTP+JSON")
        print(json.dumps({name: await lifecycle(http, url, token, name) for name in bindings}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
