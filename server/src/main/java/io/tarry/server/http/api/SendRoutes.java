package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.RecordSender;
import io.tarry.server.show.Json;
import java.util.List;

/** The routes that produce records, and that show what would become of one. */
record SendRoutes(RecordSender sender) {
    private static final int DEFAULT_TIMES = 5;

    List<Route> routes() {
        return List.of(
                Route.post("/api/records", RoutePermission.IN_HANDLER, this::send, "dryRun")
                        .withRecords()
                        .onLeader(),
                Route.post("/api/records/preview", RoutePermission.IN_HANDLER, this::preview, "times")
                        .withRecords()
                        .onLeader());
    }

    private HttpReply preview(ApiCall call) {
        RecordSender.Preview preview = sender.preview(
                call.json(), call.permissions(), call.count("times", DEFAULT_TIMES, DelayedRoutes.MAX_TIMES));
        ObjectNode json = Json.object()
                .put(
                        "partition",
                        preview.partition().isPresent() ? preview.partition().getAsInt() : null)
                .put("idPending", preview.isIdPending())
                .put("createsTopic", preview.createsTopic());
        preview.dueTimesMs().forEach(json.putArray("times")::add);
        return HttpReply.of(json);
    }

    private HttpReply send(ApiCall call) {
        JsonNode body = call.json();
        List<JsonNode> records = body.isArray() ? body.valueStream().toList() : List.of(body);
        if (records.size() > RecordSender.MAX_RECORDS) {
            throw HttpError.badRequest("Send at most " + RecordSender.MAX_RECORDS + " records at once.");
        }
        RecordSender.Outcome outcome = sender.send(records, call.permissions(), call.flag("dryRun"));
        ObjectNode json = Json.object();
        ArrayNode receipts = json.putArray("receipts");
        outcome.receipts().forEach(receipt -> receipts.add(describe(receipt)));
        if (outcome.problems().isEmpty()) {
            return HttpReply.of(json);
        }
        ArrayNode problems =
                json.put("error", outcome.problems().get(0).message()).putArray("problems");
        outcome.problems()
                .forEach(problem ->
                        problems.addObject().put("index", problem.index()).put("error", problem.message()));
        return HttpReply.of(
                outcome.submitted() ? HttpResponseStatus.SERVICE_UNAVAILABLE : HttpResponseStatus.BAD_REQUEST, json);
    }

    private static ObjectNode describe(RecordSender.Receipt receipt) {
        ObjectNode json = Json.object()
                .put("topic", receipt.topic())
                .put("partition", receipt.partition())
                .put("offset", receipt.offset() < 0 ? null : receipt.offset())
                .put("replaced", receipt.replaced());
        return receipt.ignored() ? json.put("ignored", true) : json;
    }
}
