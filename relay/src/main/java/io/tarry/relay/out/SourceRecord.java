package io.tarry.relay.out;

import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.topic.Partition;
import io.tarry.relay.kafka.DeadLetter;

/** A record of a relayed topic, copied out of the log. {@code weight} is {@link FoundRecord#weight}, kept so that it is computed only once. */
record SourceRecord(Partition source, FoundRecord content, long weight) {

    /** Identifies a record from one reading to the next. */
    record Place(Partition source, long offset) {}

    Place place() {
        return new Place(source, content.offset());
    }

    DeadLetter toDeadLetter(String reason) {
        return new DeadLetter(source.topic().name(), source.index(), content.offset(), reason);
    }
}
