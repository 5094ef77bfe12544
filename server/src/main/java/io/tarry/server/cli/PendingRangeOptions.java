package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.server.show.Terminal;
import java.util.HashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that select pending records by topic and due time. It also pages through the selected records. */
final class PendingRangeOptions {
    @Option(names = "--topic", paramLabel = "T", description = "Only this topic's records.")
    @Nullable
    String topic;

    @Option(
            names = "--from",
            paramLabel = "TIME",
            description = "Only records due at or after TIME: epoch milliseconds, or 2027-01-05T09:00:00Z.")
    @Nullable
    String from;

    @Option(names = "--until", paramLabel = "TIME", description = "Only records due before TIME.")
    @Nullable
    String until;

    /**
     * Visits up to {@code limit} records in order of due time. Returns the cursor to continue from, or null if there
     * are no more.
     */
    @Nullable
    String walk(
            ApiClient api,
            @Nullable String firstCursor,
            long limit,
            Consumer<String> onDamaged,
            Consumer<JsonNode> visitor) {
        var query = new HashMap<String, @Nullable Object>();
        query.put("topic", topic);
        query.put("from", from);
        query.put("until", until);
        String cursor = firstCursor;
        long left = limit;
        do {
            query.put("cursor", cursor);
            query.put("limit", Math.min(left, TimerAdmin.MAX_PAGE_RECORDS));
            JsonNode page = api.get("/api/delayed", query);
            page.path("records").forEach(visitor);
            for (JsonNode damaged : page.path("damaged")) {
                onDamaged.accept(
                        "The record with the handle %s, due at %s, is damaged. 'tarry delayed damaged --drop --handle %1$s' drops it."
                                .formatted(
                                        Terminal.escape(damaged.path("handle").asText()),
                                        Terminal.time(damaged.path("due").asLong())));
            }
            left -= page.path("records").size();
            cursor = page.path("next").textValue();
        } while (cursor != null && left > 0);
        return cursor;
    }
}
