package io.tarry.scheduler.index;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.PriorityQueue;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Reads timers in order without removing them from the index. The index must not change until the scan is closed. */
public final class DueScan implements Closeable {
    private final PriorityQueue<Timer> inMemory;
    private final PriorityQueue<TimerRunReader> readers = new PriorityQueue<>(TimerRunReader.BY_HEAD);

    DueScan(List<Timer> inMemory) {
        this.inMemory = new PriorityQueue<>(inMemory);
    }

    void add(TimerRunReader reader) throws IOException {
        if (reader.hasHead()) {
            readers.add(reader);
        } else {
            reader.close();
        }
    }

    /** Returns the next timer, or null at the end. */
    public @Nullable Timer next() throws IOException {
        if (readers.isEmpty()
                || (!inMemory.isEmpty()
                        && inMemory.element().compareTo(readers.element().head()) < 0)) {
            return inMemory.poll();
        }
        TimerRunReader lowest = readers.remove();
        Timer timer = lowest.head();
        lowest.advance();
        add(lowest);
        return timer;
    }

    @Override
    public void close() throws IOException {
        Utils.closeAll(readers.toArray(Closeable[]::new));
    }
}
