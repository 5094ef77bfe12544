package io.tarry.scheduler;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.Chore;
import io.tarry.store.LeaderState;
import io.tarry.store.LogIndex;
import io.tarry.store.codec.Decoder;
import io.tarry.store.log.Entry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.utils.Utils;

/** Passes committed timers, cancels and cursors from the writer to the release thread. Owned by the writer thread. */
final class TimerFeed implements LogIndex {
    /** A large frame is passed on in parts of this many entries, so that it need not fit the heap whole. */
    private static final int PART_ENTRIES = 4096;

    private final LeaderState leadership;
    private final Path indexesFolder;
    private final PendingTimers pending;
    private final Releaser releaser;
    private final IdResolver resolver;
    private final IdBacklog backlog;
    private final ScheduleTopic scheduleTopic;
    private List<Chore> changes = new ArrayList<>();
    private long idBytes;
    private long earliestDueMs = Long.MAX_VALUE;
    private boolean sentPartOfFrame;

    TimerFeed(
            LeaderState leadership,
            Path indexesFolder,
            PendingTimers pending,
            Releaser releaser,
            IdResolver resolver,
            IdBacklog backlog,
            ScheduleTopic scheduleTopic) {
        this.leadership = leadership;
        this.indexesFolder = indexesFolder;
        this.pending = pending;
        this.releaser = releaser;
        this.resolver = resolver;
        this.backlog = backlog;
        this.scheduleTopic = scheduleTopic;
    }

    @Override
    public String name() {
        return PendingTimers.INDEX_NAME;
    }

    @Override
    public void load(Decoder manifest) throws IOException {
        pending.load(manifest);
    }

    @Override
    public void clear() throws IOException {
        pending.clear(scheduleTopic.progress());
    }

    @Override
    public void add(Entry entry) {
        switch (entry.kind()) {
            case TIMER -> {
                TimerEntry held = TimerEntry.of(entry);
                Timer timer = held.timer(entry.bodyPosition());
                ByteBuffer id = held.id();
                if (id == null) {
                    changes.add(() -> pending.arrived(timer));
                } else {
                    add(Withdrawal.of(timer, id));
                }
                earliestDueMs = Math.min(earliestDueMs, timer.dueMs());
            }
            case CANCEL -> add(Withdrawal.of(CancelEntry.of(entry), entry.bodyPosition()));
            case CURSOR -> {
                ByteBuffer body =
                        ByteBuffer.wrap(Utils.toArray(entry.buffer().slice(entry.bodyAt(), entry.bodyBytes())));
                changes.add(() -> pending.released(new Decoder(body)));
            }
            default -> {}
        }
        if (changes.size() == PART_ENTRIES) {
            send(/* endsFrame= */ false);
        }
    }

    private void add(Withdrawal withdrawal) {
        changes.add(() -> pending.arrived(withdrawal));
        idBytes += withdrawal.heapBytes();
    }

    @Override
    public void frameEnded() {
        if (!changes.isEmpty() || sentPartOfFrame) {
            send(/* endsFrame= */ true);
        }
    }

    private void send(boolean endsFrame) {
        backlog.committed(idBytes);
        releaser.committed(
                changes,
                endsFrame,
                earliestDueMs,
                /* isUrgent= */ sentPartOfFrame || (idBytes > 0 && backlog.isWorthWakingFor()));
        changes = new ArrayList<>();
        idBytes = 0;
        earliestDueMs = Long.MAX_VALUE;
        sentPartOfFrame = !endsFrame;
    }

    @Override
    public CompletableFuture<Image> capture() {
        var image = new CompletableFuture<Image>();
        releaser.post(() -> pending.capture(releaser.timersInFlight(), image));
        return image;
    }

    /** A leader refuses new timers while an index cannot be written. Any other node can only stop dispatching them. */
    @Override
    public boolean isBehind() {
        return releaser.inbox().isFull() || backlog.isOverfull() || (isOverloaded() && !leadership.isLeading());
    }

    /** Whether an index cannot be written, and has no heap left for more. Any thread may call this. */
    boolean isOverloaded() {
        return releaser.isOverloaded() || resolver.isOverloaded();
    }

    @Override
    public void catchUp() throws IOException {
        releaser.catchUp();
        resolver.catchUp();
        pending.exchangeWithResolver();
        if (isOverloaded() && !leadership.isLeading()) {
            throw new IOException("the timers' index files in " + indexesFolder + " cannot be written");
        }
    }
}
