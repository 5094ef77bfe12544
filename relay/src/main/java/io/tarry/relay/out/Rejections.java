package io.tarry.relay.out;

import io.tarry.broker.positions.Transfer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The records that Kafka has refused for one target, and that have yet to reach the dead-letter topic. One thread at a time uses it. */
final class Rejections {

    /** {@code includesDeadLetter} means that Kafka has also refused the record's dead letter, so the next one has to be shortened. */
    record Rejection(String reason, boolean includesDeadLetter) {}

    private final Map<SourceRecord.Place, Rejection> byPlace = new HashMap<>();

    /** Returns false if Kafka has refused even the shortened dead letter, so that there is nothing else to try. */
    boolean add(SourceRecord record, String reason) {
        Rejection earlier = byPlace.get(record.place());
        byPlace.put(
                record.place(), earlier == null ? new Rejection(reason, false) : new Rejection(earlier.reason(), true));
        return earlier == null || !earlier.includesDeadLetter();
    }

    @Nullable
    Rejection of(SourceRecord record) {
        return byPlace.isEmpty() ? null : byPlace.get(record.place());
    }

    void forgetThoseIn(Transfer confirmed) {
        byPlace.keySet()
                .removeIf(place -> place.source().topic().isDeleted()
                        || place.offset()
                                < confirmed
                                        .endOffsets()
                                        .getOrDefault(place.source().id(), 0L));
    }
}
