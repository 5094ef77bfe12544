package io.tarry.replication.net;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.replica.ReplicaFolder;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/**
 * The state that a node reports about itself when another polls it.
 *
 * @param committed the end of the last frame that it has dispatched
 * @param members the cluster's members as of that frame
 * @param rack its rack, or the empty string
 * @param endpoints where clients reach it, as {@code host:port} by the name of the listener. It is empty while the node
 *     serves no clients.
 */
public record NodeReport(
        ReplicaFolder.Content content,
        boolean leading,
        LogMark committed,
        List<Voter> members,
        String rack,
        Map<String, String> endpoints) {

    /** Returns the report of a node whose store is not open. */
    public static NodeReport of(ReplicaFolder.Content content) {
        return new NodeReport(content, false, LogMark.START, List.of(), "", Map.of());
    }

    public static NodeReport read(Decoder in) {
        return new NodeReport(
                ReplicaFolder.Content.valueOf(in.getString()),
                in.getByte() != 0,
                new LogMark(in.getLong(), in.getLong(), in.getLong()),
                Voter.readAll(in),
                in.getString(),
                in.getStrings());
    }

    public ByteBuffer encode() {
        var out = new Encoder().putString(content.name()).putByte(leading ? 1 : 0);
        out.putLong(committed.position()).putLong(committed.frameIndex()).putLong(committed.term());
        Voter.writeAll(members, out);
        return out.putString(rack).putStrings(endpoints).toBuffer();
    }
}
