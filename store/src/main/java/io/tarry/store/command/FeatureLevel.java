package io.tarry.store.command;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.FeatureUpdateFailedException;

/**
 * Says which features every node of the cluster understands. The level is stored in the log, and only ever rises.
 *
 * <p>Code that writes a new kind of entry, adds a section to the snapshot or sends a new call to another node must first
 * {@link #require} the level that introduced it. Otherwise it would stop a node that has not been upgraded yet. Any
 * thread may read the level.
 */
public final class FeatureLevel implements StateMachine {
    /** The level of a log that has never recorded one. */
    public static final int INITIAL = 1;

    /** Nodes read each other's entries and frames to repair damage, and forward HTTP requests. */
    public static final int PEER_SERVICES = 2;

    /** Series, tags, conditions, expiry, history, and progress of release for each topic. */
    public static final int SCHEDULES = 3;

    /** The relay's positions, and topics whose retention waits for it. */
    public static final int RELAY = 4;

    /** Several shards. A log reaches this level only when its cluster gets a second shard. */
    public static final int SHARDS = 5;

    /** The highest level that a log reaches by itself, as soon as every node supports it. */
    public static final int WITH_ONE_SHARD = RELAY;

    /** The highest level that this build supports. */
    public static final int LATEST = SHARDS;

    private volatile int level = INITIAL;

    public int current() {
        return level;
    }

    /**
     * Throws an {@code ApiException} unless the log has reached a level.
     *
     * @param feature names what needs the level, as the start of a sentence
     */
    public void require(int needed, String feature) {
        if (!hasReached(needed)) {
            throw new FeatureUpdateFailedException(feature + " " + needs(needed) + ".");
        }
    }

    public boolean hasReached(int needed) {
        return level >= needed;
    }

    /** Returns the rest of a sentence that starts with a feature's name, and says how to get that feature. */
    public static String needs(int needed) {
        return "needs feature level %d, which the cluster has not reached. Upgrade every node, and remove feature.level.max from its settings. 'tarry cluster status' shows which nodes hold the level back"
                .formatted(needed);
    }

    /** Records a higher level. The caller must have checked that every member supports it. */
    public CompletableFuture<?> raiseTo(int wanted, WriteQueue writes) {
        return FunctionCommand.submit(writes, Frame.entryBytes(Integer.BYTES), frame -> {
            addEntry(frame, wanted);
            return wanted;
        });
    }

    /** Like {@link #raiseTo}, within another command. */
    public static void addEntry(FrameBuilder frame, int wanted) {
        frame.requireFlush();
        frame.add(EntryKind.FEATURE_LEVEL, 0, 0, new Encoder().putInt(wanted).toBuffer());
    }

    @Override
    public String name() {
        return "feature-level";
    }

    @Override
    public void apply(Entry entry) {
        if (entry.kind() == EntryKind.FEATURE_LEVEL) {
            restore(entry.body());
        }
    }

    /** A build that knows no levels refuses a snapshot with this section, so it is left out at the initial level. */
    @Override
    public boolean hasSection() {
        return level > INITIAL;
    }

    @Override
    public void save(Encoder snapshot) {
        snapshot.putInt(level);
    }

    @Override
    public void restore(Decoder stored) {
        int recorded = stored.getInt();
        if (recorded > LATEST) {
            throw new StoreOpenException(
                    "The log is at feature level %d, but this Tarry supports levels up to %d. Upgrade Tarry to open it."
                            .formatted(recorded, LATEST));
        }
        level = Math.max(level, recorded);
    }
}
