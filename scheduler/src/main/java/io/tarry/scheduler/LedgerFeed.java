package io.tarry.scheduler;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.Chore;
import io.tarry.store.LogIndex;
import io.tarry.store.codec.Decoder;
import io.tarry.store.log.Entry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.utils.Utils;

/** The writer's side of the {@link Ledger}: it passes committed entries on to the scheduler's thread, a frame at a time. */
final class LedgerFeed implements LogIndex {
    /** Looking an id up costs about this many times what a timer without one does. */
    private static final int ID_WEIGHT = 8;

    private final Ledger ledger;
    private final Releaser releaser;
    private final ScheduleTopic scheduleTopic;
    private List<Chore> ofThisFrame = new ArrayList<>();
    private int weight;
    private long earliestDueMs = Long.MAX_VALUE;

    LedgerFeed(Ledger ledger, Releaser releaser, ScheduleTopic scheduleTopic) {
        this.ledger = ledger;
        this.releaser = releaser;
        this.scheduleTopic = scheduleTopic;
    }

    @Override
    public String name() {
        return Ledger.NAME;
    }

    @Override
    public void load(Decoder manifest) throws IOException {
        ledger.load(manifest);
    }

    @Override
    public void clear() throws IOException {
        ledger.clear(scheduleTopic.progress());
    }

    @Override
    public void add(Entry entry) {
        switch (entry.kind()) {
            case TIMER -> {
                TimerEntry held = TimerEntry.of(entry);
                Timer timer = held.timer(entry.bodyPosition());
                ByteBuffer mappedId = held.id();
                ByteBuffer id = mappedId == null ? null : ByteBuffer.wrap(Utils.toArray(mappedId));
                post(id == null ? 1 : ID_WEIGHT, () -> ledger.arrived(timer, id));
                earliestDueMs = Math.min(earliestDueMs, timer.dueMs());
            }
            case CANCEL -> {
                CancelEntry cancel = CancelEntry.of(entry).copy();
                post(ID_WEIGHT, () -> ledger.cancelled(cancel));
            }
            case CURSOR -> {
                ByteBuffer body =
                        ByteBuffer.wrap(Utils.toArray(entry.buffer().slice(entry.bodyAt(), entry.bodyBytes())));
                post(1, () -> ledger.released(new Decoder(body)));
            }
            default -> {}
        }
    }

    private void post(int choreWeight, Chore chore) {
        ofThisFrame.add(chore);
        weight += choreWeight;
    }

    @Override
    public void frameEnded() {
        if (!ofThisFrame.isEmpty()) {
            releaser.frameCommitted(ofThisFrame, weight, earliestDueMs);
            ofThisFrame = new ArrayList<>();
            weight = 0;
            earliestDueMs = Long.MAX_VALUE;
        }
    }

    @Override
    public CompletableFuture<Image> capture() {
        return releaser.ask(() -> ledger.capture(releaser.timersInFlight()));
    }

    @Override
    public boolean isBehind() {
        return releaser.inbox().isFull();
    }

    @Override
    public void catchUp() throws IOException {
        releaser.inbox().drain();
    }
}
