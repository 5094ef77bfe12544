package io.tarry.server.http;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpMethod;
import io.tarry.broker.Broker;
import io.tarry.broker.find.KeyQuery;
import io.tarry.server.show.Json;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads topics' records. */
record RecordRoutes(Broker broker) {
    private static final int DEFAULT_LIMIT = 100;
    private static final Pattern CURSOR = Pattern.compile("([0-9]{1,18})-([0-9]{1,18})");

    List<Route> routes() {
        return List.of(new Route(
                HttpMethod.GET,
                Pattern.compile("/api/topics/([^/]+)/find"),
                List.of("key", "keyHex", "from", "until", "limit", "cursor"),
                this::find));
    }

    private CompletableFuture<JsonNode> find(Call call) {
        var query = new KeyQuery(
                call.pathParts().get(0),
                call.bytes("key").orElseThrow(() -> HttpError.badRequest("Give the key to find, as key or keyHex.")),
                call.timeMs("from").orElse(Long.MIN_VALUE),
                call.timeMs("until").orElse(Long.MAX_VALUE),
                call.count("limit", DEFAULT_LIMIT, KeyQuery.MAX_LIMIT),
                call.parse("cursor", "the next of an earlier answer", RecordRoutes::toCursor)
                        .orElse(KeyQuery.Cursor.START));
        return broker.keySearch().find(query).thenApply(page -> {
            ObjectNode json = Json.object();
            json.putArray("records")
                    .addAll(page.records().stream().map(Json::of).toList());
            KeyQuery.Cursor next = page.next();
            return json.put("next", next == null ? null : next.position() + "-" + next.offset());
        });
    }

    private static KeyQuery.Cursor toCursor(String text) {
        Matcher parts = CURSOR.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException();
        }
        return new KeyQuery.Cursor(Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)));
    }
}
