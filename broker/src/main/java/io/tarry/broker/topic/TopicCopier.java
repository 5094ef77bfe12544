package io.tarry.broker.topic;

import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes shard 0's changes to topics into the log of another shard. Owned by the writer thread. */
public record TopicCopier(Topics topics) {
    private static final Logger LOG = LoggerFactory.getLogger(TopicCopier.class);

    /** The most that copying a definition adds to a frame, besides the definition's own entry. */
    public static final int EXTRA_BYTES = Frame.entryBytes(0);

    /**
     * Creates or changes a topic. What this shard has can contradict the definition only if shard 0 has lost changes, by being recovered from a
     * replica that was behind. No record is given up for that, unless its topic's name has been used again.
     */
    public void define(FrameBuilder frame, TopicDefinition topic) {
        AppendedTopics appended = topics.appended();
        TopicDefinition known = appended.withNumber(topic.number());
        if (known != null && !known.id().equals(topic.id())) {
            LOG.error(
                    "Shard {} cannot have the topic {}, because shard 0 has given it the number of {}. Delete the new topic, and create it again.",
                    topics.shard(),
                    topic.name(),
                    known.name());
            return;
        }
        TopicDefinition namesake = appended.similarTo(topic.name());
        if (namesake != null && namesake.number() != topic.number()) {
            LOG.warn(
                    "Shard {} deletes its topic {}, which shard 0 had forgotten and has now created anew.",
                    topics.shard(),
                    namesake.name());
            appended.delete(frame, namesake);
        }
        appended.define(
                frame,
                known != null && known.partitionCount() > topic.partitionCount()
                        ? known.withSettings(topic.settings())
                        : topic);
    }

    /** Deletes a topic, unless this shard has done so already or has never known it. */
    public void delete(FrameBuilder frame, int number) {
        TopicDefinition known = topics.appended().withNumber(number);
        if (known != null) {
            topics.appended().delete(frame, known);
        }
    }
}
