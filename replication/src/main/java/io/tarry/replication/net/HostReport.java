package io.tarry.replication.net;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;

/**
 * What a node of a cluster with several shards reports about itself as a whole. New fields go at the end, where older builds ignore them.
 *
 * @param clusterId empty while it does not know its cluster
 * @param rack its rack, or the empty string
 * @param endpoints where clients reach it, as {@code host:port} by the name of the listener. It is empty while the node serves no clients.
 * @param replicas the report of each shard that it has open or is copying, by the shard's number
 */
public record HostReport(
        String clusterId,
        String rack,
        Map<String, String> endpoints,
        int maxFeatureLevel,
        Map<Integer, NodeReport> replicas) {
    static HostReport read(Decoder in) {
        var replicas = new TreeMap<Integer, NodeReport>();
        var report = new HostReport(in.getString(), in.getString(), in.getStrings(), in.getInt(), replicas);
        for (int left = in.getInt(); left > 0; left--) {
            replicas.put(in.getInt(), NodeReport.read(new Decoder(in.getBytes())));
        }
        return report;
    }

    ByteBuffer encode() {
        Encoder out = new Encoder()
                .putString(clusterId)
                .putString(rack)
                .putStrings(endpoints)
                .putInt(maxFeatureLevel)
                .putInt(replicas.size());
        replicas.forEach((shard, report) -> out.putInt(shard).putBytes(report.encode()));
        return out.toBuffer();
    }
}
