package io.tarry.scheduler.index;

import io.tarry.store.file.DamagedFileException;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/** Merges some runs into one, topic by topic and a little at a time, while timers are still being taken from them. */
final class TimerRunMerge implements Closeable {
    private final List<TimerRun> inputs;
    private final TimerFilter filter;
    private final TimerRunWriter output;

    /** For each input, the index of its first slice that has not been started. */
    private final int[] nextSlice;

    /** The readers of the topic that is being copied. There are so few that searching them all is quicker than keeping them in a heap. */
    private final List<SliceReader> readers = new ArrayList<>();

    /** The due time of each reader's head. */
    private final long[] headsDueMs;

    TimerRunMerge(List<TimerRun> inputs, TimerFilter filter, TimerRunWriter output) {
        this.inputs = inputs;
        this.filter = filter;
        this.output = output;
        this.nextSlice = new int[inputs.size()];
        this.headsDueMs = new long[inputs.size()];
    }

    List<TimerRun> inputs() {
        return inputs;
    }

    TimerRunWriter output() {
        return output;
    }

    /** Copies up to this many timers, and returns whether all have been copied. After a failed write it can be called again. */
    boolean advance(int timers) throws IOException {
        for (int i = 0; i < timers; i++) {
            if (readers.isEmpty()) {
                if (!startNextTopic()) {
                    return true;
                }
                continue;
            }
            int lowest = lowestReader();
            SliceReader reader = readers.get(lowest);
            if (filter.keeps(reader.head())) {
                output.add(reader.head());
            }
            if (reader.advance()) {
                headsDueMs[lowest] = reader.head().dueMs();
            } else {
                readers.remove(lowest);
                System.arraycopy(headsDueMs, lowest + 1, headsDueMs, lowest, readers.size() - lowest);
            }
        }
        return false;
    }

    private int lowestReader() {
        int lowest = 0;
        for (int other = 1; other < readers.size(); other++) {
            if (headsDueMs[other] == headsDueMs[lowest]) {
                lowest = readers.get(other).compareTo(readers.get(lowest)) < 0 ? other : lowest;
            } else {
                lowest = headsDueMs[other] < headsDueMs[lowest] ? other : lowest;
            }
        }
        return lowest;
    }

    private boolean startNextTopic() throws DamagedFileException {
        OptionalInt topic = IntStream.range(0, nextSlice.length)
                .filter(this::hasSlice)
                .map(input -> sliceOf(input).topic())
                .min();
        for (int input = 0; input < nextSlice.length; input++) {
            if (hasSlice(input) && sliceOf(input).topic() == topic.orElseThrow()) {
                RunSlice slice = sliceOf(input);
                nextSlice[input]++;
                if (slice.hasHead()) {
                    headsDueMs[readers.size()] = slice.headDueMs();
                    readers.add(new SliceReader(slice, slice.headIndex()));
                }
            }
        }
        return topic.isPresent();
    }

    private boolean hasSlice(int input) {
        return nextSlice[input] < inputs.get(input).slices().size();
    }

    private RunSlice sliceOf(int input) {
        return inputs.get(input).slices().get(nextSlice[input]);
    }

    /**
     * Takes from the finished run the timers that were taken from the inputs during the merge. A topic's timers are taken lowest first, so the
     * run is still wanted from the lowest one that is left in the inputs.
     */
    void skipTaken(TimerRun merged) throws DamagedFileException {
        var firstByTopic = new HashMap<Integer, RunSlice>();
        inputs.stream()
                .flatMap(input -> input.slices().stream())
                .filter(RunSlice::hasHead)
                .forEach(slice ->
                        firstByTopic.merge(slice.topic(), slice, BinaryOperator.minBy(Comparator.naturalOrder())));
        for (RunSlice slice : merged.slices()) {
            RunSlice first = firstByTopic.get(slice.topic());
            slice.takeUpTo(first == null ? slice.end() : slice.indexOf(first.head()));
        }
    }

    @Override
    public void close() throws IOException {
        output.close();
    }
}
