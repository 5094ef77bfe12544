package io.tarry.broker.simulation;

import io.tarry.store.testing.Received;

/**
 * A record in its partition, with the facts that decide whether cleaning may remove it.
 *
 * @param earliestTick the earliest tick at which it can have been appended
 * @param firstShape how many times its topic had been changed by then
 * @param bytes the size of its batch if it is that batch's last record, and otherwise 0
 */
record PlacedRecord(SentRecord record, long earliestTick, int firstShape, int bytes) {
    Received received() {
        return record.received();
    }
}
