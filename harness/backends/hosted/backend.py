"""One request to a model: sent, tried again as needed, and billed."""

from harness.backends.base import Receipt, Setup
from harness.backends.hosted.endpoint import Endpoint
from harness.backends.hosted.exchange import Exchange, ReplyTooLarge, install_client, recording
from harness.backends.hosted.faults import Rejection, brief, error_in, judge, server_words
from harness.backends.hosted.incoming import read_reply
from harness.backends.hosted.library import load_litellm
from harness.backends.hosted.outgoing import Translator
from harness.backends.hosted.receipts import dig, receipt_for
from harness.backends.hosted.waiting import Retrier
from harness.loop import Json, Reply, Request

# These do not go through OpenAI's SDK, so they are handed our client with each call.
OWN_CLIENT = ("anthropic", "gemini", "openrouter", "hosted_vllm")
CUT_SHORT = ("length", "max_tokens", "max_output_tokens")


class HostedBackend:
    def __init__(self, setup: Setup, endpoint: Endpoint, params: Json) -> None:
        self.config, self.secrets, self.endpoint = setup.config, setup.secrets, endpoint
        self.translator = Translator(endpoint, params)
        self.retrier = Retrier(setup)
        self.route: Json = {"model": endpoint.model, "api_base": endpoint.base, "api_key": endpoint.key}
        client = install_client()
        if endpoint.provider in OWN_CLIENT or endpoint.uses_responses:
            self.route["client"] = client

    def reply(self, request: Request) -> Reply:
        return self.retrier.persist(lambda: self.attempt(request))

    def attempt(self, request: Request) -> Reply:
        arguments = self.translator.arguments(request)
        exchange = Exchange(arguments["timeout"], self.translator.amendment(request))
        try:
            with recording(exchange):
                answer = load_litellm().completion(**self.route, **arguments, max_retries=0)
        except Exception as error:
            return self.failed(error, exchange)
        if error_in(exchange):
            return self.failed(None, exchange)
        reading = answer.model_dump(exclude_none=True, warnings=False)
        message = dig(reading, "choices", 0, "message") or {}
        reply = read_reply(self.endpoint, message, exchange.body, request.turn)
        receipt = receipt_for(self.config, exchange.body or reading)
        if not (reply.text.strip() or reply.calls):
            receipt["error"] = why_empty(receipt)
        reply.receipt = dict(receipt)
        return reply

    def failed(self, error: Exception | None, exchange: Exchange) -> Reply:
        """A failure that was, or may have been, billed comes back as an empty reply, to be counted."""
        if isinstance(exchange.broken, ReplyTooLarge):
            return Reply(receipt={"cost_usd": None, "error": str(exchange.broken)})
        if exchange.status == 200 and exchange.body is not None:
            receipt = receipt_for(self.config, exchange.body)
            if not error_in(exchange):
                return Reply(receipt={**receipt, "error": why_empty(receipt)})
            if receipt["input_tokens"]:
                return Reply(receipt={**receipt, "error": brief(server_words(exchange), self.secrets)})
        fault = judge(error, exchange, self.endpoint, self.secrets)
        if isinstance(fault, Rejection):
            return Reply(rejected=fault.kind, receipt={"cost_usd": 0.0, "error": fault.cause})
        raise fault from None


def why_empty(receipt: Receipt) -> str:
    finish = receipt.get("finish")
    if finish is None:
        return "The server sent no choices, or none that could be read."
    if finish.lower() in CUT_SHORT:
        return "The reply reached max_tokens before any text or tool call. Raise params.max_tokens."
    return f"The reply had no readable text or tool call, and ended with {finish!r}."
