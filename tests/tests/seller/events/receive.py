"""Gives recorded webhooks and refinements to the official Python SDK, and prints what it makes of each."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from adcp.negotiation import verify_refine_proposals_response
from adcp.server.idempotency import MemoryBackend, WebhookDedupStore
from adcp.signing import SignatureVerificationError, StaticJwksResolver
from adcp.types.domains.core.agent_webhook_challenge import AgentWebhookChallenge
from adcp.types.domains.core.webhook_challenge import WebhookChallenge
from adcp.types.domains.creative.creative_purged_webhook import CreativePurgedWebhook
from adcp.types.domains.media_buy.media_buy_delivery_webhook_result import (
    MediaBuyDeliveryWebhookResult,
)
from adcp.webhooks import (
    LegacyHmacFallback,
    WebhookReceiver,
    WebhookReceiverConfig,
    WebhookVerifyOptions,
    verify_webhook_signature,
)


def read_signed(request: dict[str, Any], options: WebhookVerifyOptions) -> str:
    try:
        verify_webhook_signature(**request, options=options)
    except SignatureVerificationError as error:
        return str(error.code)
    body = json.loads(request["body"])
    if "notification_type" in body:
        return f"purged {CreativePurgedWebhook.model_validate(body).creative_id}"
    if "scope" in body:
        return f"challenge for {AgentWebhookChallenge.model_validate(body).scope}"
    return f"challenge for {WebhookChallenge.model_validate(body).account_id}"


async def read_report(request: dict[str, Any], receiver: WebhookReceiver) -> str:
    outcome = await receiver.receive(**request)
    if outcome.rejected or outcome.duplicate:
        return str(outcome.rejection_reason)
    await receiver.acknowledge(outcome)
    report = MediaBuyDeliveryWebhookResult.model_validate(json.loads(request["body"])["result"])
    return f"{report.notification_type} {report.sequence_number}"


def read_refinement(record: dict[str, Any], declared: dict[str, Any]) -> str:
    verdict = verify_refine_proposals_response(
        record["request"],
        record["response"],
        proposal_refinement=declared,
        source_proposals={record["source"]["proposal_id"]: record["source"]},
    )
    issues = " ".join(issue.code for issue in verdict.issues)
    return issues or str(record["response"]["results"][0]["outcome"])


async def main(job: dict[str, Any]) -> None:
    options = WebhookVerifyOptions(jwks_resolver=StaticJwksResolver(job["jwks"]))
    config = WebhookReceiverConfig(
        verify_options=options,
        dedup=WebhookDedupStore(MemoryBackend(), ttl_seconds=86400),
        receiver_scope="buyer",
        publisher_scope_for=lambda _signer: "seller",
        legacy_hmac=LegacyHmacFallback.from_shared_secret(
            secret=job["secret"].encode(), sender_identity="seller"
        ),
    )
    receiver = WebhookReceiver(config)
    for message in job["messages"]:
        request = {**message, "method": "POST", "body": message["body"].encode()}
        if "signature" in message["headers"]:
            print(read_signed(request, options))
        else:
            print(await read_report(request, receiver))
    for record in job["refinements"]["records"]:
        print(read_refinement(record, job["refinements"]["declared"]))


asyncio.run(main(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))))
