"""Read the list of models that an endpoint offers, page by page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Any
from urllib.parse import urlencode

import httpx

from modelbid.schemas.messages import Message
from modelbid.tasks.fetch.endpoints import Endpoint, wire_request
from modelbid.tasks.fetch.exchange import UNREADABLE, tls_context
from modelbid.tasks.fetch.providers.wire import Json

MOST_PAGES = 100
TIMEOUT_S = 30
_RETIREMENT_KEYS = ("shutdown_date", "retires_at", "expiration_date", "deprecation", "modelLifecycle")


class ModelListError(Exception):
    pass


@dataclass(frozen=True)
class _Listing:
    path: str
    items: str
    name: str
    cursor: tuple[str, str] | None = None  # the reply's field, and the parameter that takes it


_PLAIN = [_Listing("/models", "data", "id")]
_LISTINGS = {
    "anthropic": [_Listing("/models", "data", "id", ("last_id", "after_id"))],
    "gemini": [_Listing("/models", "models", "name", ("nextPageToken", "pageToken"))],
    "vertex": [_Listing("/models", "publisherModels", "name", ("nextPageToken", "pageToken"))],
    "bedrock": [
        _Listing("/foundation-models", "modelSummaries", "modelId"),
        _Listing("/inference-profiles", "inferenceProfileSummaries", "inferenceProfileId", ("nextToken", "nextToken")),
    ],
}
# These keep their lists away from the address that takes calls.
_MOVED = {
    "azure": (r"/deployments/[^/]+$", ""),
    "bedrock": (r"//bedrock-runtime\.", "//bedrock."),
    "vertex": (r"/v1(beta1)?/projects/[^/]+/locations/[^/]+/publishers/", "/v1beta1/publishers/"),
}


def list_models(endpoint: Endpoint) -> dict[str, date | None]:
    """Each model's name, with its retirement date where the vendor gives one. A list is whole, or an error."""
    provider = endpoint.candidate.provider
    if provider in _MOVED:
        endpoint = replace(endpoint, base_url=re.sub(*_MOVED[provider], endpoint.base_url))
    try:
        with httpx.Client(verify=tls_context(), timeout=TIMEOUT_S) as client:
            return {
                re.sub(r"^(publishers/[^/]+/)?models/", "", item[listing.name]): _retirement(item)
                for listing in _LISTINGS.get(provider, _PLAIN)
                for item in _items(client, endpoint, listing)
            }
    except (httpx.HTTPError, *UNREADABLE) as error:
        raise ModelListError(type(error).__name__) from None


def _items(client: httpx.Client, endpoint: Endpoint, listing: _Listing) -> Iterator[Json]:
    versioned = wire_request(endpoint.candidate, [Message.of("user", "")]).headers
    query = ""
    for _ in range(MOST_PAGES):
        url = endpoint.url(listing.path) + query
        reply = client.get(url, headers=versioned | endpoint.credentials.headers(url, b""))
        if reply.status_code != 200:
            raise ModelListError(f"HTTP {reply.status_code}")
        page = reply.json()
        if isinstance(page, list):  # Together sends the items bare
            page = {listing.items: page}
        yield from page[listing.items]
        if not (listing.cursor and page.get(listing.cursor[0]) and page.get("has_more", True)):
            return
        query = "?" + urlencode({listing.cursor[1]: page[listing.cursor[0]]})
    raise ModelListError(f"over {MOST_PAGES} pages")


def _retirement(item: Json) -> date | None:
    when: Any = next((item[key] for key in _RETIREMENT_KEYS if item.get(key)), None)
    if isinstance(when, dict):  # Azure's and Bedrock's
        when = when.get("inference") or when.get("endOfLifeTime")
    if isinstance(when, int | float):
        return datetime.fromtimestamp(when, UTC).date()
    return date.fromisoformat(when[:10]) if when else None
