package io.tarry.store.hash;

import io.tarry.store.file.DamagedFileException;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/** Merges adjacent runs into one, in small steps. */
final class HashMerge implements Closeable {
    private static final long EXHAUSTED = Long.MAX_VALUE;

    private final List<HashRun> inputs;
    private final HashIndex.Liveness liveness;
    private final HashRunWriter output;
    private final int[] next;
    private final long[] heads;
    private final long[] payload;

    HashMerge(List<HashRun> inputs, HashIndex.Liveness liveness, HashRunWriter output) {
        this.inputs = inputs;
        this.liveness = liveness;
        this.output = output;
        this.next = new int[inputs.size()];
        this.heads = new long[inputs.size()];
        this.payload = new long[output.payloadWords()];
    }

    List<HashRun> inputs() {
        return inputs;
    }

    HashRunWriter output() {
        return output;
    }

    /** Processes up to this many pairs, and returns whether the merge is complete. */
    boolean advance(int pairs) throws IOException {
        for (int input = 0; input < heads.length; input++) {
            readHead(input);
        }
        for (int i = 0; i < pairs; i++) {
            int lowest = 0; // The older run wins a tie, which keeps a hash's values in order.
            for (int input = 1; input < heads.length; input++) {
                lowest = heads[input] < heads[lowest] ? input : lowest;
            }
            if (heads[lowest] == EXHAUSTED) {
                return true;
            }
            HashRun run = inputs.get(lowest);
            int pair = next[lowest]++;
            if (liveness.isLive(heads[lowest], run.value(pair))) {
                run.readPayload(pair, payload);
                output.add(heads[lowest], run.value(pair), payload);
            }
            readHead(lowest);
        }
        return false;
    }

    private void readHead(int input) throws DamagedFileException {
        HashRun run = inputs.get(input);
        heads[input] = next[input] == run.count() ? EXHAUSTED : run.hash(next[input]);
    }

    @Override
    public void close() throws IOException {
        output.close();
    }
}
