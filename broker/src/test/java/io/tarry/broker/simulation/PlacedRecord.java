package io.tarry.broker.simulation;

import io.tarry.store.testing.Received;

/**
 * A record at its offset, with what cleaning may judge it by.
 *
 * @param earliestTick it was not appended before this
 * @param firstShape how many changes its topic had been through by then
 * @param bytes the size of its batch if it is the last there, and otherwise 0
 */
record PlacedRecord(SentRecord record, long earliestTick, int firstShape, int bytes) {
    Received received() {
        return record.received();
    }
}
