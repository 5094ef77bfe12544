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
final class Merge implements Closeable {
    private final List<RunReader> inputs;
    private final TimerFilter filter;
    private final PriorityQueue<RunReader> readers = new PriorityQueue<>(RunReader.BY_HEAD);
    private final RunWriter output;

    /** The inputs are the index's own readers, which this only watches. */
    Merge(Disk disk, List<RunReader> inputs, TimerFilter filter, RunWriter output) throws IOException {
        this.inputs = inputs;
        this.filter = filter;
        this.output = output;
        for (RunReader input : inputs) {
            readers.add(new RunReader(disk, input.run(), input.headIndex()));
        }
    }

    List<RunReader> inputs() {
        return inputs;
    }

    /** Copies up to this many timers. Returns the new run once it is whole. If a write fails, try again. */
    @Nullable
    TimerRun advance(int timers) throws IOException {
        for (int i = 0; i < timers && !readers.isEmpty(); i++) {
            if (filter.keeps(readers.element().head())) {
                output.add(readers.element().head());
            }
            RunReader lowest = readers.remove();
            if (lowest.advance()) {
                readers.add(lowest);
            } else {
                lowest.close();
            }
        }
        return readers.isEmpty() ? output.finish() : null;
    }

    /** Timers are taken lowest first, so all of the output from this one on is still there. */
    Optional<Timer> firstNotTaken() {
        return inputs.stream().filter(RunReader::hasHead).map(RunReader::head).min(Comparator.naturalOrder());
    }

    @Override
    public void close() throws IOException {
        try (output) {
            Utils.closeAll(readers.toArray(Closeable[]::new));
        }
    }
}
