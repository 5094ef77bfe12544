package io.tarry.scheduler.index;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.PriorityQueue;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Reads timers in order without taking them. The index must not change until this is closed. */
public final class DueScan implements Closeable {
    private final PriorityQueue<Timer> loose;
    private final PriorityQueue<RunReader> readers = new PriorityQueue<>(RunReader.BY_HEAD);

    DueScan(List<Timer> loose) {
        this.loose = new PriorityQueue<>(loose);
    }

    void add(RunReader reader) throws IOException {
        if (reader.hasHead()) {
            readers.add(reader);
        } else {
            reader.close();
        }
    }

    /** Returns null at the end. */
    public @Nullable Timer next() throws IOException {
        if (readers.isEmpty()
                || (!loose.isEmpty()
                        && loose.element().compareTo(readers.element().head()) < 0)) {
            return loose.poll();
        }
        RunReader lowest = readers.remove();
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
