package io.tarry.scheduler.index;

import io.tarry.store.env.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Merges some runs into one, a little at a time, while timers are still being taken from them. */
final class TimerRunMerge implements Closeable {
    private final List<TimerRunReader> inputs;
    private final TimerFilter filter;
    private final PriorityQueue<TimerRunReader> readers = new PriorityQueue<>(TimerRunReader.BY_HEAD);
    private final TimerRunWriter output;

    /**
     * Starts a merge. The inputs are the index's own readers. The merge reads the runs through readers of its own, and
     * uses the inputs only to learn which timers have been taken meanwhile.
     */
    TimerRunMerge(Disk disk, List<TimerRunReader> inputs, TimerFilter filter, TimerRunWriter output)
            throws IOException {
        this.inputs = inputs;
        this.filter = filter;
        this.output = output;
        for (TimerRunReader input : inputs) {
            readers.add(new TimerRunReader(disk, input.run(), input.headIndex()));
        }
    }

    List<TimerRunReader> inputs() {
        return inputs;
    }

    /**
     * Copies up to this many timers. Returns the new run once it is complete, and until then null. After a failed write
     * it can be called again.
     */
    @Nullable
    TimerRun advance(int timers) throws IOException {
        for (int i = 0; i < timers && !readers.isEmpty(); i++) {
            if (filter.keeps(readers.element().head())) {
                output.add(readers.element().head());
            }
            TimerRunReader lowest = readers.remove();
            if (lowest.advance()) {
                readers.add(lowest);
            } else {
                lowest.close();
            }
        }
        return readers.isEmpty() ? output.finish() : null;
    }

    /**
     * Returns the lowest timer of the inputs that has not been taken. Timers are taken lowest first, so the output is
     * still wanted from this timer on.
     */
    Optional<Timer> firstNotTaken() {
        return inputs.stream()
                .filter(TimerRunReader::hasHead)
                .map(TimerRunReader::head)
                .min(Comparator.naturalOrder());
    }

    @Override
    public void close() throws IOException {
        try (output) {
            Utils.closeAll(readers.toArray(Closeable[]::new));
        }
    }
}
