package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.server.show.Terminal;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that select pending records by topic, tag and due time. It also pages through the selected records. */
final class PendingRangeOptions {
    @Option(names = "--topic", paramLabel = "T", description = "Only this topic's records.")
    @Nullable
    String topic;

    @Option(names = "--tag", paramLabel = "G", description = "Only the records with this tag. Needs --topic.")
    @Nullable
    String tag;

    @Option(names = "--tag-hex", paramLabel = "HEX", description = "The tag, as hexadecimal bytes.")
    @Nullable
    String tagHex;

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
        Map<String, @Nullable Object> query = query();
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

    /** Counts the records, from a cursor on. */
    long count(ApiClient api, @Nullable String firstCursor) {
        Map<String, @Nullable Object> query = query();
        query.put("dryRun", true);
        query.put("cursor", firstCursor);
        var count = new AtomicLong();
        api.forEachPage(
                "GET",
                "/api/delayed",
                query,
                page -> count.addAndGet(page.path("count").asLong()));
        return count.get();
    }

    private Map<String, @Nullable Object> query() {
        var query = new HashMap<String, @Nullable Object>();
        query.put("topic", topic);
        query.put("tag", tag);
        query.put("tagHex", tagHex);
        query.put("from", from);
        query.put("until", until);
        return query;
    }
}
