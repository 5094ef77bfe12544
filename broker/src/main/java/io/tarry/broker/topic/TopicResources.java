package io.tarry.broker.topic;

import io.tarry.broker.config.ConfigurableResources;
import io.tarry.broker.config.Setting;
import io.tarry.broker.config.TopicSettings;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.protocol.Errors;

/** Describes and changes the settings of topics, as {@link ConfigurableResources}. */
public record TopicResources(Topics topics, TopicAdmin admin, TopicSettings settings) implements ConfigurableResources {
    @Override
    public ConfigResource.Type type() {
        return ConfigResource.Type.TOPIC;
    }

    @Override
    public List<String> names() {
        return topics.all().stream().map(Topic::name).toList();
    }

    @Override
    public List<Setting> describe(String name) {
        TopicNames.checkLegal(name);
        Topic topic = topics.named(name);
        if (topic == null) {
            throw Errors.UNKNOWN_TOPIC_OR_PARTITION.exception();
        }
        return settings.describe(topic.definition().settings());
    }

    @Override
    public ConfigDef definition() {
        return settings.definition();
    }

    @Override
    public CompletableFuture<?> alter(String name, UnaryOperator<Map<String, String>> change, boolean validateOnly) {
        TopicNames.checkLegal(name);
        return admin.alter(name, change, validateOnly);
    }
}
