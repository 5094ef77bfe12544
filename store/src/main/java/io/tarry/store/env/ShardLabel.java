package io.tarry.store.env;

import org.slf4j.MDC;

/**
 * Marks the threads that work for one shard, so that the log can name the shard in each of their lines. Shard 0 has no label, because most nodes
 * have no other. The label is in SLF4J's diagnostic context, and {@link ThreadRunner} passes it on to the threads that it starts.
 */
public final class ShardLabel {
    public static final String KEY = "shard";

    private ShardLabel() {}

    /** Labels the calling thread. */
    public static void set(int shard) {
        MDC.put(KEY, shard == 0 ? null : Integer.toString(shard));
    }

    /** Returns the shard of the calling thread. */
    public static int current() {
        String label = MDC.get(KEY);
        return label == null ? 0 : Integer.parseInt(label);
    }

    /** Returns a task that first labels the thread which runs it. */
    public static Runnable labelled(int shard, Runnable task) {
        return () -> {
            set(shard);
            task.run();
        };
    }
}
