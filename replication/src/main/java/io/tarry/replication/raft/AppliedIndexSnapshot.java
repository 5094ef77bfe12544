package io.tarry.replication.raft;

import com.alipay.sofa.jraft.entity.RaftOutter.SnapshotMeta;
import com.alipay.sofa.jraft.option.SnapshotCopierOptions;
import com.alipay.sofa.jraft.storage.SnapshotStorage;
import com.alipay.sofa.jraft.storage.SnapshotThrottle;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotCopier;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotReader;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotWriter;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells the Raft engine at start-up how far the store has already applied the log. The engine only accepts that in the
 * form of a snapshot, so this class pretends to be one.
 */
final class AppliedIndexSnapshot extends SnapshotReader implements SnapshotStorage {
    private final SnapshotMeta meta;

    AppliedIndexSnapshot(long index, ConfigurationHistory configurations) {
        SnapshotMeta.Builder builder =
                SnapshotMeta.newBuilder().setLastIncludedIndex(index).setLastIncludedTerm(configurations.termAt(index));
        RaftConfiguration configuration = configurations.at(index);
        if (configuration != null) {
            RaftConfiguration.peersOf(configuration.members()).forEach(peer -> builder.addPeers(peer.toString()));
            RaftConfiguration.peersOf(configuration.former()).forEach(peer -> builder.addOldPeers(peer.toString()));
        }
        meta = builder.build();
    }

    @Override
    public @Nullable SnapshotReader open() {
        return meta.getLastIncludedIndex() == 0 ? null : this;
    }

    @Override
    public SnapshotMeta load() {
        return meta;
    }

    @Override
    public boolean init(Void options) {
        return true;
    }

    @Override
    public void shutdown() {}

    @Override
    public void close() {}

    @Override
    public String getPath() {
        return "the store's snapshot";
    }

    @Override
    public Set<String> listFiles() {
        return Set.of();
    }

    @Override
    public com.google.protobuf.Message getFileMeta(String name) {
        throw unused();
    }

    @Override
    public String generateURIForCopy() {
        throw unused();
    }

    @Override
    public boolean setFilterBeforeCopyRemote() {
        throw unused();
    }

    @Override
    public void setSnapshotThrottle(SnapshotThrottle throttle) {
        throw unused();
    }

    @Override
    public SnapshotWriter create() {
        throw unused();
    }

    @Override
    public SnapshotReader copyFrom(String uri, SnapshotCopierOptions options) {
        throw unused();
    }

    @Override
    public SnapshotCopier startToCopyFrom(String uri, SnapshotCopierOptions options) {
        throw unused();
    }

    private static UnsupportedOperationException unused() {
        return new UnsupportedOperationException("The engine neither takes nor sends snapshots");
    }
}
