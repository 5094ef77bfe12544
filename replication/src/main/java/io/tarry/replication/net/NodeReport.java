package io.tarry.replication.net;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.replica.ReplicaFolder;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/**
 * The state that a node reports about its replica of one shard when another polls it. New fields go at the end, where older builds ignore
 * them.
 *
 * @param committed the end of the last frame that it has dispatched
 * @param members the cluster's members as of that frame
 * @param rack its rack, or the empty string
 * @param endpoints where clients reach it, as {@code host:port} by the name of the listener. It is empty while the node
 *     serves no clients.
 * @param maxFeatureLevel the highest feature level that its build and its settings allow
 * @param canLead whether it has been healthy for long enough to take over from a sick leader
 * @param logBytes roughly how much disk its log takes, or 0 if that is not known
 * @param featureLevel the level that its log has reached, or 0 if that is not known
 */
public record NodeReport(
        ReplicaFolder.Content content,
        boolean leading,
        LogMark committed,
        List<Voter> members,
        String rack,
        Map<String, String> endpoints,
        int maxFeatureLevel,
        NodeHealth health,
        boolean canLead,
        long logBytes,
        int featureLevel) {

    /** Returns the report of a node whose store is not open. */
    public static NodeReport of(ReplicaFolder.Content content, int maxFeatureLevel) {
        return new NodeReport(
                content, false, LogMark.START, List.of(), "", Map.of(), maxFeatureLevel, NodeHealth.OK, false, 0, 0);
    }

    /** Reads a report. One from a build that knows no feature levels ends after the endpoints. */
    public static NodeReport read(Decoder in) {
        return new NodeReport(
                ReplicaFolder.Content.valueOf(in.getString()),
                in.getByte() != 0,
                new LogMark(in.getLong(), in.getLong(), in.getLong()),
                Voter.readAll(in),
                in.getString(),
                in.getStrings(),
                in.hasMore() ? in.getInt() : FeatureLevel.INITIAL,
                in.hasMore() ? NodeHealth.parse(in.getString()) : NodeHealth.OK,
                !in.hasMore() || in.getByte() != 0,
                in.hasMore() ? in.getLong() : 0,
                in.hasMore() ? in.getInt() : 0);
    }

    public ByteBuffer encode() {
        var out = new Encoder().putString(content.name()).putByte(leading ? 1 : 0);
        out.putLong(committed.position()).putLong(committed.frameIndex()).putLong(committed.term());
        Voter.writeAll(members, out);
        out.putString(rack).putStrings(endpoints);
        return out.putInt(maxFeatureLevel)
                .putString(health.name())
                .putByte(canLead ? 1 : 0)
                .putLong(logBytes)
                .putInt(featureLevel)
                .toBuffer();
    }

    /** Returns whether the node's store is open, so that it takes part in elections and replication. */
    public boolean isRunning() {
        return !members.isEmpty();
    }

    /** Returns the disk that a copy of this node's log needs, which includes room for the indexes and for new writes. */
    public long bytesForCopy() {
        return logBytes + logBytes / 4;
    }
}
