package io.tarry.embedded;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A record that the broker has accepted and not yet delivered. Its id, tags, key and value are decoded as UTF-8.
 *
 * @param due when it will be delivered. For a series, that is the next occurrence.
 * @param id its id, or null if it has none
 * @param tags its tags
 * @param repeats whether it is a series
 * @param key its key, or null if it has none
 * @param value its value, or null if it has none
 */
public record PendingRecord(
        Instant due,
        @Nullable String id,
        List<String> tags,
        boolean repeats,
        @Nullable String key,
        @Nullable String value) {

    /** Reads the fields as the server's class loader hands them over. */
    static PendingRecord of(Map<?, ?> fields) {
        return new PendingRecord(
                (Instant) requireNonNull(fields.get("due")),
                (String) fields.get("id"),
                ((List<?>) requireNonNull(fields.get("tags")))
                        .stream().map(String.class::cast).toList(),
                Boolean.TRUE.equals(fields.get("repeats")),
                (String) fields.get("key"),
                (String) fields.get("value"));
    }
}
