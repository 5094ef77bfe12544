package io.tarry.broker.config;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.server.config.ConfigSynonym;
import org.jspecify.annotations.Nullable;

/** The values that the broker's settings were given: while running, for this node or for all, and at the start. */
record SettingLayers(Map<String, String> ofNode, Map<String, String> ofCluster, Map<String, String> atStart) {
    /** Adds the values that one name has, the strongest first. */
    Setting.Builder addTo(Setting.Builder setting, String name) {
        return setting.from(Setting.Source.DYNAMIC_BROKER, name, ofNode.get(name))
                .from(Setting.Source.DYNAMIC_CLUSTER, name, ofCluster.get(name))
                .from(Setting.Source.STATIC_BROKER, name, atStart.get(name));
    }

    /** The value in force, or null if that is the default. */
    @Nullable
    String value(String name) {
        return ofNode.getOrDefault(name, ofCluster.getOrDefault(name, atStart.get(name)));
    }

    /** The defaults that these values make, by the names of the topic settings. */
    Map<String, String> topicDefaults() {
        var defaults = new HashMap<String, String>();
        for (String topicSetting : TopicDefaults.TOPIC_SETTINGS) {
            for (ConfigSynonym name : TopicDefaults.namesOf(topicSetting)) {
                String value = value(name.name());
                if (value != null) {
                    defaults.putIfAbsent(topicSetting, TopicDefaults.convert(name, value));
                }
            }
        }
        return defaults;
    }
}
