package io.tarry.broker.balance;

import static java.util.Objects.requireNonNullElse;

import io.tarry.broker.cluster.ReplicaLimit;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.broker.metadata.MetadataState;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.log.format.EntryKind;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.errors.ApiException;
import org.jspecify.annotations.Nullable;

/** Writes changes to the {@link ShardLayout} into shard 0's log, each on top of the one before. Thread-safe. */
public final class LayoutWriter {
    /** Room for the most nodes, with long names, and the most shards. */
    private static final int MAX_BYTES = 112 * 1024;

    private final WriteQueue writes;
    private final MetadataState state;
    private final FeatureLevel featureLevel;
    private final ReplicaLimit replicaLimit;

    /** The last layout that this leader has appended. Owned by the writer thread. */
    private @Nullable ShardLayout appended;

    public LayoutWriter(WriteQueue writes, MetadataState state, FeatureLevel featureLevel, ReplicaLimit replicaLimit) {
        this.replicaLimit = replicaLimit;
        this.writes = writes;
        this.state = state;
        this.featureLevel = featureLevel;
    }

    ShardLayout committed() {
        return state.layout();
    }

    /**
     * Completes with the resulting layout once it has committed. The first one also raises the feature level.
     *
     * @param change runs on the writer thread, and may throw an {@link ApiException}
     */
    public CompletableFuture<ShardLayout> change(UnaryOperator<ShardLayout> change) {
        return FunctionCommand.submit(writes, MAX_BYTES, frame -> {
            ShardLayout before = requireNonNullElse(appended, state.layout());
            ShardLayout after = change.apply(before);
            if (after.equals(before)) {
                return before;
            }
            replicaLimit.checkChange(before, after);
            if (!featureLevel.hasReached(FeatureLevel.SHARDS)) {
                FeatureLevel.addEntry(frame, FeatureLevel.SHARDS);
            }
            appended = after.withVersion(Math.max(before.version(), after.version()) + 1);
            frame.add(
                    EntryKind.SHARD_LAYOUT, 0, 0, appended.write(new Encoder()).toBuffer());
            frame.requireFlush();
            return appended;
        });
    }
}
