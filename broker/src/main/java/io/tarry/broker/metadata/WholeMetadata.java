package io.tarry.broker.metadata;

import io.tarry.broker.cluster.ShardLayout;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.broker.topic.Topics;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.command.LoggedMap;
import io.tarry.store.log.format.EntryKind;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Takes all the metadata of one log at once, and works out what another log lacks of it. It is for a shard that is new, or has missed more changes
 * than shard 0 remembers. Owned by the writer thread.
 *
 * <pre>
 * | version (8) | feature level (4) | layout | deleted topics | topics | { kind (1) | length (4) | rows } ... |
 * </pre>
 *
 * @param tables the tables that every shard has a copy of
 */
public record WholeMetadata(
        MetadataState state, FeatureLevel featureLevel, Topics topics, List<LoggedMap<?, ?>> tables) {
    Encoder write(Encoder out) {
        out.putLong(state.progress().version()).putInt(featureLevel.current());
        state.layout().write(out).putList(state.deletions().values(), Encoder::putInt);
        out.putList(topics.all(), (same, topic) -> topic.definition().write(out.putInt(topic.number())));
        for (LoggedMap<?, ?> table : tables) {
            var rows = new Encoder();
            table.save(rows);
            out.putByte(table.kind().code()).putBytes(rows.toBuffer());
        }
        return out;
    }

    /** Returns the changes that bring this log up to an image, all with its version. They are in an order in which each can be applied. */
    List<MetadataChange> changesToMatch(long version, Decoder image) {
        var changes = new ArrayList<MetadataChange>();
        changes.add(new MetadataChange(
                version,
                EntryKind.FEATURE_LEVEL,
                0,
                new Encoder().putInt(image.getInt()).toBuffer()));
        changes.add(new MetadataChange(
                version,
                EntryKind.SHARD_LAYOUT,
                0,
                ShardLayout.read(image).write(new Encoder()).toBuffer()));
        for (int deleted : image.getList(Decoder::getInt)) {
            changes.add(new MetadataChange(version, EntryKind.TOPIC_DELETED, deleted, ByteBuffer.allocate(0)));
        }
        for (TopicDefinition topic : image.getList(in -> TopicDefinition.read(in.getInt(), in))) {
            Topic known = topics.withNumber(topic.number());
            if (known == null || !known.definition().equals(topic)) {
                changes.add(new MetadataChange(
                        version,
                        EntryKind.TOPIC,
                        topic.number(),
                        topic.write(new Encoder()).toBuffer()));
            }
        }
        while (image.hasMore()) {
            EntryKind kind = EntryKind.of(image.getByte());
            var rows = new Decoder(image.getBytes());
            tables.stream()
                    .filter(table -> table.kind() == kind)
                    .flatMap(table -> table.entriesToMatch(rows).stream())
                    .forEach(body -> changes.add(new MetadataChange(version, kind, 0, body)));
        }
        return changes;
    }
}
