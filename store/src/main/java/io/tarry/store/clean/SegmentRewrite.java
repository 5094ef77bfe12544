package io.tarry.store.clean;

import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryScan;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.StoredEntry;
import io.tarry.store.log.packed.PackedSegments;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A job that copies the live entries of some segments into a packed segment, which then replaces them. */
final class SegmentRewrite implements CleanerJob {
    /**
     * Entries are grouped by partition one window at a time. These limits bound the heap that a window takes, and keep
     * it small enough to stay in the page cache between the pass that selects entries and the pass that copies them.
     */
    private static final int WINDOW_ENTRIES = 64 * 1024;

    private static final long WINDOW_BYTES = 256L << 20;
    private static final Comparator<Entry> BY_PARTITION =
            Comparator.comparingInt(Entry::topic).thenComparingInt(Entry::partition);

    private final CleanableStore store;
    private final CleaningPolicy policy;
    private final EntryFilter filter;
    private final PackedSegments.Draft draft;
    private final Deque<EntryScan> inputs;
    private final List<StoredEntry> window = new ArrayList<>();
    private long windowBytes;
    private @Nullable Iterator<StoredEntry> toCopy;

    private boolean copied;

    SegmentRewrite(
            CleanableStore store,
            CleaningPolicy policy,
            EntryFilter filter,
            List<EntryScan> inputs,
            PackedSegments.Draft draft) {
        this.store = store;
        this.policy = policy;
        this.filter = filter;
        this.inputs = new ArrayDeque<>(inputs);
        this.draft = draft;
    }

    @Override
    public boolean step(CleanerThrottle throttle) throws IOException {
        if (copied) {
            draft.publish();
            store.metrics().rewrites().increment();
            return true;
        }
        while (!throttle.isStepOver()) {
            if (toCopy != null) {
                copyNext(toCopy, throttle);
            } else if (!inputs.isEmpty()) {
                selectNext(throttle);
            } else {
                // Wait for a checkpoint before dropping entries. The entries that made them dead must be durable first,
                // and so must a snapshot of the state that the dropped entries produced.
                throttle.await(policy.whenDeadEntriesAreUnused().thenCompose(unused -> store.checkpoint()));
                copied = true;
            }
        }
        return false;
    }

    private void selectNext(CleanerThrottle throttle) throws IOException {
        StoredEntry entry = inputs.element().next();
        if (entry == null) {
            inputs.remove();
        } else {
            throttle.charge(Frame.entryBytes(entry.bodyBytes()));
            if (policy.isLive(entry)) {
                window.add(entry);
                windowBytes += entry.bodyBytes();
            }
        }
        if (inputs.isEmpty() || window.size() == WINDOW_ENTRIES || windowBytes >= WINDOW_BYTES) {
            window.sort(BY_PARTITION);
            toCopy = window.iterator();
        }
    }

    private void copyNext(Iterator<StoredEntry> rest, CleanerThrottle throttle) throws IOException {
        if (rest.hasNext()) {
            StoredEntry entry = rest.next();
            throttle.charge(Frame.entryBytes(entry.bodyBytes()));
            ByteBuffer body = filter.apply(entry);
            if (body != null) {
                draft.add(entry, body, policy.isKeyed(entry));
            }
        } else {
            draft.endWindow();
            window.clear();
            windowBytes = 0;
            toCopy = null;
        }
    }

    @Override
    public void close() throws IOException {
        draft.close();
    }
}
