package io.tarry.broker.topic;

import io.tarry.broker.config.TopicPolicy;
import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.header.TopicDelayRules;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** A committed topic. The writer thread changes it; any thread may read it. */
public final class Topic {
    private final Topics owner;
    private volatile TopicDefinition definition;
    private volatile TopicPolicy policy;
    private volatile TopicDelayRules shardDelayRules;
    private volatile Partition[] partitions = new Partition[0];
    private volatile boolean deleted;

    Topic(Topics owner, TopicDefinition definition, TopicPolicy policy) {
        this.owner = owner;
        this.definition = definition;
        this.policy = policy;
        shardDelayRules = delayRulesOfOneShard(definition, policy);
    }

    public TopicDefinition definition() {
        return definition;
    }

    public int number() {
        return definition.number();
    }

    public Uuid id() {
        return definition.id();
    }

    public String name() {
        return definition.name();
    }

    public TopicPolicy policy() {
        return policy;
    }

    /** The rules that each of the topic's shards applies. Its limits are divided among them. */
    TopicDelayRules shardDelayRules() {
        return shardDelayRules;
    }

    private static TopicDelayRules delayRulesOfOneShard(TopicDefinition definition, TopicPolicy policy) {
        return policy.delayRules().sharedAmong(Math.max(definition.shards().size(), 1));
    }

    public int partitionCount() {
        return partitions.length;
    }

    public @Nullable Partition partition(int index) {
        Partition[] all = partitions;
        return index >= 0 && index < all.length ? all[index] : null;
    }

    public List<Partition> partitions() {
        return Collections.unmodifiableList(Arrays.asList(partitions));
    }

    public boolean isDeleted() {
        return deleted;
    }

    /** Whether this is the read-only topic that exposes the scheduler's timers. */
    public boolean isScheduleTopic() {
        return number() == ScheduleTopic.NUMBER;
    }

    public Topics owner() {
        return owner;
    }

    void redefine(TopicDefinition newDefinition, TopicPolicy newPolicy) {
        definition = newDefinition;
        policy = newPolicy;
        shardDelayRules = delayRulesOfOneShard(newDefinition, newPolicy);
        Partition[] grown = Arrays.copyOf(partitions, newDefinition.partitionCount());
        for (int index = partitions.length; index < grown.length; index++) {
            grown[index] = new Partition(this, index);
        }
        partitions = grown;
    }

    void markDeleted() {
        deleted = true;
        partitions().forEach(Partition::deleted);
    }
}
