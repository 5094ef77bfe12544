package io.tarry.server.http;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.server.ops.Sender;
import io.tarry.server.show.Json;
import java.util.List;

/** Produces records. */
record SendRoutes(Sender sender) {
    List<Route> routes() {
        return List.of(Route.post("/api/records", Need.IN_HANDLER, this::send, "dryRun")
                .withRecords());
    }

    private Reply send(Call call) {
        JsonNode body = call.json();
        List<JsonNode> records = body.isArray() ? body.valueStream().toList() : List.of(body);
        if (records.size() > Sender.MAX_RECORDS) {
            throw HttpError.badRequest("Send at most " + Sender.MAX_RECORDS + " records at once.");
        }
        Sender.Outcome outcome = sender.send(records, call.rights(), call.flag("dryRun"));
        ObjectNode json = Json.object();
        ArrayNode receipts = json.putArray("receipts");
        outcome.receipts()
                .forEach(receipt -> receipts.addObject()
                        .put("topic", receipt.topic())
                        .put("partition", receipt.partition())
                        .put("offset", receipt.offset() < 0 ? null : receipt.offset())
                        .put("replaced", receipt.replaced()));
        if (outcome.problems().isEmpty()) {
            return Reply.of(json);
        }
        ArrayNode problems =
                json.put("error", outcome.problems().get(0).message()).putArray("problems");
        outcome.problems()
                .forEach(problem ->
                        problems.addObject().put("index", problem.index()).put("error", problem.message()));
        return Reply.of(
                outcome.submitted() ? HttpResponseStatus.SERVICE_UNAVAILABLE : HttpResponseStatus.BAD_REQUEST, json);
    }
}
