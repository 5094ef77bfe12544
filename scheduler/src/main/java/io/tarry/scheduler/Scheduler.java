package io.tarry.scheduler;

import io.tarry.scheduler.index.DueIndex;
import io.tarry.store.Store;
import io.tarry.store.env.Environment;
import io.tarry.store.log.Entry;
import io.tarry.store.log.FrameBuilder;

/** Holds records in the schedule topic, and moves each to its own partition when it is due. */
public final class Scheduler implements AutoCloseable {
    /** RocketMQ's name for the topic of held records. No other topic may take it. */
    public static final String TOPIC_NAME = "SCHEDULE_TOPIC_XXXX";

    private static final int SEGMENT_BYTES_PER_HEAP_TIMER = 2048;

    private final Store store;
    private final ScheduleTopic scheduleTopic = new ScheduleTopic();
    private final DueIndex index;
    private final Releaser releaser;
    private final Destination.Directory directory;

    /** Registers with a store that has not started yet. */
    public Scheduler(Store store, Environment env, Destination.Directory directory) {
        this.store = store;
        this.directory = directory;
        // Less for small segments, so that a tiny store spills and merges as a large one does.
        int heapTimers =
                Math.min(DueIndex.HEAP_TIMERS, store.log().segments().fileBytes() / SEGMENT_BYTES_PER_HEAP_TIMER);
        index = new DueIndex(env.disk(), store.indexFolder(TimerFeed.NAME), heapTimers);
        releaser = new Releaser(store, env.clock(), directory, scheduleTopic, index);
        store.addStateMachine(scheduleTopic);
        store.addIndex(new TimerFeed(index, releaser, scheduleTopic));
    }

    /** Begins to release, first of all what fell due during an outage. The store must have started. */
    public void start() {
        store.run("scheduler", releaser);
    }

    /** Appends held records, as part of a command that reserved {@link HeldRecords#maxEntryBytes}. */
    public void hold(FrameBuilder frame, HeldRecords records) {
        scheduleTopic.append(frame, records);
    }

    /** Whether a timer entry has yet to be released, into a topic that still exists. Any thread may call this. */
    public boolean isPending(Entry timer) {
        var held = new TimerEntry(timer.buffer().slice(timer.bodyAt(), timer.bodyBytes()));
        return !scheduleTopic.progress().isDone(TimerEntry.timer(timer))
                && directory.find(held.topic(), held.partition()) != null;
    }

    /** The store must have closed. */
    @Override
    public void close() {
        index.close();
    }
}
