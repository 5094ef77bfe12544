package io.tarry.coordinator.group;

import io.tarry.broker.Broker;
import io.tarry.broker.txn.OffsetsMarker;
import io.tarry.broker.write.Decision;
import io.tarry.store.StateMachine;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;

/**
 * Passes the outcomes of transactions on to the coordinator. {@link GroupRecords} has them from the same entry, in the
 * outcome's own frame, so no crash can come between a transaction and its offsets. Owned by the writer thread, on which
 * it must see each entry before the records do.
 */
final class OutcomeWatcher implements StateMachine {
    private final Broker broker;
    private final GroupRecords records;
    private final Coordinator coordinator;
    private boolean leading;

    OutcomeWatcher(Broker broker, GroupRecords records, Coordinator coordinator) {
        this.broker = broker;
        this.records = records;
        this.coordinator = coordinator;
    }

    @Override
    public String name() {
        return "group-outcomes";
    }

    /** The coordinator loads the records as of now, so it hears of each outcome in exactly one way. */
    @Override
    public void lead() {
        leading = true;
        GroupRecords.Image image = records.image();
        coordinator.tell(embedded -> embedded.startFrom(image));
        image.serialByProducerId().keySet().forEach(this::abortIfStray);
    }

    /** A repair can drop the frame that began or ended a transaction. Its offsets must not stay unstable for ever. */
    private void abortIfStray(long producerId) {
        if (!broker.transactions().admission().decidesOffsetsOf(producerId)) {
            var unused = Decision.submit(broker.store(), OffsetsMarker.ENTRY_BYTES, frame -> {
                new OffsetsMarker(producerId, /* commits= */ false).appendTo(frame);
                return producerId;
            });
        }
    }

    @Override
    public void apply(Entry entry) {
        if (leading && entry.kind() == EntryKind.OFFSETS_MARKER) {
            OffsetsMarker marker = OffsetsMarker.of(entry);

            if (records.hasPendingOffsetsOf(marker.producerId())) {
                coordinator.tell(embedded -> embedded.transactionEnded(marker));
            }
        }
    }

    @Override
    public void save(Encoder snapshot) {}

    @Override
    public void restore(Decoder snapshot) {}
}
