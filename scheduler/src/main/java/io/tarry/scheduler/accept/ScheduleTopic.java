package io.tarry.scheduler.accept;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.CursorEntry;
import io.tarry.scheduler.entry.HistoryEntry;
import io.tarry.scheduler.entry.ProgressByTopic;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayRules;
import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.env.Clock;
import io.tarry.store.log.format.Entry;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The committed state of {@code SCHEDULE_TOPIC_XXXX}: the next offset in each of its queues, the last arrival, which of its timers have been
 * released, and how far the history of ids is complete. Owned by the writer thread, but any thread may read the {@link #progress}.
 */
public final class ScheduleTopic implements StateMachine {
    /** RocketMQ's name for the topic of delayed records. No other topic may take it. */
    public static final String NAME = "SCHEDULE_TOPIC_XXXX";

    /** The number of this topic in the log. */
    public static final int NUMBER = 0;

    private static final Pattern NAMES = Pattern.compile(NAME + "(?:\\.([1-9][0-9]{0,2}))?");

    /** No history is kept until the log reaches {@link FeatureLevel#SCHEDULES}. */
    private static final long NO_HISTORY = Long.MAX_VALUE;

    private final TopicDelayRules.Lookup topics;
    private final ScheduleWriter writer;
    private final long[] ends = new long[DelayRules.MAX_LEVELS + 1];
    private final ProgressByTopic progress = new ProgressByTopic();
    private long lastArrival;

    /** The history has the outcome of every timer and cancel up to this arrival. */
    private long outcomesThrough = NO_HISTORY;

    /** {@code onIgnored} runs for each timer whose {@code x-delay-if} does not hold. */
    public ScheduleTopic(TopicDelayRules.Lookup topics, Clock clock, Runnable onIgnored) {
        this.topics = topics;
        this.writer = new ScheduleWriter(topics, clock, onIgnored);
    }

    /** Returns the name of one shard's schedule topic. */
    public static String nameOn(int shard) {
        return shard == 0 ? NAME : NAME + "." + shard;
    }

    /** Returns the shard whose schedule topic has this name, or -1 if it is the name of an ordinary topic. */
    public static int shardOf(String name) {
        Matcher parts = name.startsWith(NAME) ? NAMES.matcher(name) : null;
        if (parts == null || !parts.matches()) {
            return -1;
        }
        return parts.group(1) == null ? 0 : Integer.parseInt(parts.group(1));
    }

    public ProgressByTopic progress() {
        return progress;
    }

    /** Returns the part that commands use to append. */
    public ScheduleWriter writer() {
        return writer;
    }

    /** Returns whether the outcome of a timer or a cancel still has to be added to the history. */
    public boolean awaitsOutcome(long arrival) {
        return arrival > outcomesThrough;
    }

    @Override
    public String name() {
        return "schedule";
    }

    @Override
    public void apply(Entry entry) {
        switch (entry.kind()) {
            case TIMER -> {
                TimerEntry timer = TimerEntry.of(entry);
                ends[entry.partition()] = timer.handle().offset() + 1;
                lastArrival = timer.arrival();
            }
            case CANCEL -> lastArrival = CancelEntry.of(entry).arrival();
            case CURSOR, TOPIC_CURSORS -> progress.advance(CursorEntry.of(entry));
            case HISTORY ->
                lastArrival = Math.max(lastArrival, HistoryEntry.of(entry).through());
            case OUTCOMES ->
                outcomesThrough =
                        Math.max(outcomesThrough, HistoryEntry.of(entry).through());
            case FEATURE_LEVEL -> {
                if (outcomesThrough == NO_HISTORY && entry.body().getInt() >= FeatureLevel.SCHEDULES) {
                    outcomesThrough = lastArrival;
                }
            }
            default -> {}
        }
    }

    @Override
    public void leadershipBegan() {
        // A repair can drop the last timers and keep a cursor or an outcome that covers their arrivals. A new timer
        // that reused such an arrival
        // would count as released or recorded, so numbering continues after those too.
        long coveredThrough = Math.max(progress.lastArrival(), outcomesThrough == NO_HISTORY ? 0 : outcomesThrough);
        writer.startFrom(ends, Math.max(lastArrival, coveredThrough), progress);
    }

    @Override
    public void save(Encoder snapshot) {
        snapshot.putLong(lastArrival).putInt(ends.length);
        Arrays.stream(ends).forEach(snapshot::putLong);
        IntPredicate exists = topic -> topics.rulesOf(topic) != null;
        progress.forgetDeleted(exists);
        writer.progress().forgetDeleted(exists);
        progress.write(snapshot);
        snapshot.putLong(outcomesThrough);
    }

    @Override
    public void restore(Decoder snapshot) {
        lastArrival = snapshot.getLong();
        int queues = snapshot.getInt();
        for (int queue = 0; queue < queues; queue++) {
            ends[queue] = snapshot.getLong();
        }
        progress.read(snapshot);
        outcomesThrough = snapshot.hasMore() ? snapshot.getLong() : NO_HISTORY;
    }
}
