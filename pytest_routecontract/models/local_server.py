"""Asking a server on this machine which model it has. It can be given another one under the same URL."""

import http.client
import json

from .apis import Request
from .keys import digest

_SECONDS = 2
_MOST_BYTES = 2**22


def model_for(request: Request, known: dict[str, dict[str, str]]) -> str:
    """A digest of the model that would answer. Empty if the server is elsewhere, or does not say.

    `known` has the models of each server that was asked, and is added to.
    """
    if not request.is_local:
        return ""
    if request.server not in known:
        known[request.server] = _listed_models(request)
    models = known[request.server]
    if len(models) == 1:  # llama-server has one, and does not mind which one a request names
        return next(iter(models.values()))
    return models.get(str(request.model), "")


def _listed_models(request: Request) -> dict[str, str]:
    """By id, a digest of each one's file name and size. `created` is no help: it can be the time of asking."""
    address = request.address
    client = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    prefix = address.path.partition("/v1/")[0] if "/v1/" in address.path else ""
    try:
        connection = client(str(address.hostname), address.port, timeout=_SECONDS)
        try:
            connection.request("GET", f"{prefix}/v1/models", headers={"authorization": request.header("authorization")})
            listed = json.loads(connection.getresponse().read(_MOST_BYTES))["data"]
        finally:
            connection.close()
        sizes = {str(model["id"]): (model.get("meta") or {}).get("size") for model in listed}
        return {name: digest([name.rpartition("/")[2], size]).hex()[:8] for name, size in sizes.items()}
    except Exception:  # it is down, it is another kind of server, or a plugin forbids sockets
        return {}
